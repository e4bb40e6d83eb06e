//! From the bytes of a file to rows.

mod console;
mod delimited;
mod header;
mod json;
mod lines;
mod matching;
mod open;
mod scan;
mod separator;
mod uses;

pub use console::plain;
pub use open::open;
