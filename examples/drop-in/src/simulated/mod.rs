//! What a board and its HAL would provide. Each chip panics if it is used while it cannot answer.

pub mod flash;
pub mod radio;
pub mod sensors;
pub mod time;
