//! Opens the learners of snapshots in formats 1 and 2.
//!
//! Both followed the cheapest of some fixed rules, and kept no counts. So counts are made up, under
//! which the rule that was in force goes on. Fields that start with an underscore only keep their
//! place.

mod format_1;
mod format_2;
mod legacy;

pub use format_1::Format1;
pub use format_2::Format2;
