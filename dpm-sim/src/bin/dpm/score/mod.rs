//! `dpm score`: one policy against hindsight, on any number of logs.

mod args;
mod study;
mod text;

pub use args::Args;

use anyhow::Result;
use std::io::Write;
use study::Study;

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let study = Study::new(args)?;
    if args.json {
        Ok(writeln!(out, "{:#}", serde_json::to_value(&study)?)?)
    } else {
        Ok(text::print(&study, out)?)
    }
}
