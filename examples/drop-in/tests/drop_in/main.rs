//! The examples, on their simulated chips.

mod flash;
mod sensors;
