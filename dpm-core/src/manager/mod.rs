//! The power manager: events in, commands and one deadline out.

mod commands;
mod format_1;
mod locking;
mod power_manager;
mod reports;
mod requests;
mod saving;
mod settings;

pub use power_manager::PowerManager;
