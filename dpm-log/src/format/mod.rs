//! From the bytes of a file to rows.

pub mod console;
mod delimited;
mod header;
mod json;
mod lines;
mod matching;
pub mod open;
mod records;
mod separator;
