//! Rows of cells, which every format of file becomes.

mod kind;
mod number;
mod row;
mod sample;
mod title;

pub use kind::Kind;
pub use number::{Number, leading_digits, why_not};
pub use row::{Row, Rows};
pub use sample::{SAMPLED_ROWS, Sample};
pub use title::{Timelike, Title};
