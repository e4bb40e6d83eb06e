//! Whole boards, through the library and the command.

mod budget;
mod changes;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
#[path = "../support/command.rs"]
#[expect(dead_code, reason = "these tests all need a folder")]
mod command;
mod files;
#[cfg(feature = "cli")]
#[path = "../command/folder.rs"]
mod folder;
mod harvest;
mod long_run;
mod printed_rust;
mod rails;
mod setup;
mod work;
