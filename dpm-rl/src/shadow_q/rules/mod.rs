//! The families of rules, and their shadows.

pub mod batching;
pub mod forecast;
pub mod period;
pub mod periodic;
pub mod scores;
pub mod shadow;
pub mod timeouts;
