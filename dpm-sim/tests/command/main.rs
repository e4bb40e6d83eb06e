//! The `dpm` command on one device, run as a user runs it.
#![cfg(feature = "cli")]

#[path = "../support/command.rs"]
mod command;
mod compare;
mod controller;
mod folder;
mod logs;
mod outputs;
mod replay;
mod run;
mod score;
