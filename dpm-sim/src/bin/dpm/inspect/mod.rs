//! `dpm inspect`: describes a log or a snapshot.

mod log;
mod snapshot;

use crate::log_args::{self, LogArgs, synthetic_day};
use anyhow::{Context, Result, ensure};
use std::io::{Read, Write};

/// A snapshot may come with the rest of its page of flash.
const MOST_SNAPSHOT_BYTES: u64 = 1 << 24;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    log: LogArgs,
    /// Print one JSON object
    #[arg(long, help_heading = None)]
    json: bool,
    #[command(flatten)]
    snapshot: snapshot::Args,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let Some(path) = &args.log.path else {
        return log::describe(synthetic_day(), args.json, out);
    };
    let ((name, mut file), mut bytes) = (log_args::open(path)?, Vec::new());
    let start = file.by_ref().take(4).read_to_end(&mut bytes);
    start.with_context(|| format!("cannot read {name}"))?;
    // No text has the number of a format after these letters.
    if let [b'd', b'p', b'm', ..b'\t'] = bytes[..] {
        file.take(MOST_SNAPSHOT_BYTES).read_to_end(&mut bytes)?;
        return snapshot::describe(&name, &bytes, &args.snapshot, args.json, out);
    }
    ensure!(
        args.snapshot.device.is_none(),
        "{name} is not a snapshot, so it takes no --device"
    );
    let input = args.log.read_from(name, bytes.chain(file), Vec::new())?;
    log::describe(input, args.json, out)
}
