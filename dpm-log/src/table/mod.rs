//! Rows of cells, which every format of file becomes.

pub mod kind;
pub mod number;
pub mod preview;
pub mod row;
pub mod title;
