//! The state machine that every manager runs, and the manager that runs it alone.

mod engine;
mod hooks;
mod lean;

pub(crate) use engine::Machine;
pub use engine::Next;
pub(crate) use hooks::Layers;
pub use lean::{Lean, LeanManager};
