//! The power manager: events in, commands and one deadline out.

mod commands;
mod locking;
mod orders;
mod power_manager;
mod reports;
mod requests;
mod saving;
mod settings;
mod supply;

pub use power_manager::PowerManager;
