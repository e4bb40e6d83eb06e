//! A study as text, as JSON and as a page.

mod bars;
mod blocks;
mod classes;
mod figures;
mod gap_plot;
mod json;
mod page;
mod ranking;
mod ranking_json;
mod recommendation;
mod stretch;
mod summary;
mod time_plots;
mod tradeoff;
pub mod words;

pub use page::{page, plot};

use crate::study::Study;
use std::io::{self, Write};

pub fn print(study: &Study, as_json: bool, out: &mut impl Write) -> io::Result<()> {
    if as_json {
        writeln!(out, "{:#}", json::object(study))?;
    } else {
        writeln!(out, "{}", summary::title(study))?;
        (summary::blocks(study).iter()).try_for_each(|block| write!(out, "\n{block}"))?;
    }
    out.flush()
}
