//! Judges a journal by the documented rules, with none of the manager's code.

mod auditor;
mod commands;
mod duties;
mod journal;

pub(crate) use journal::audit;
