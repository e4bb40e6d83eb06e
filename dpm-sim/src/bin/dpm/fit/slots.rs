//! Chooses the slot and the levels that suit a log.

use super::args::Args;
use crate::log_args::Input;
use anyhow::{Result, ensure};
use dpm_hmm::Levels;
use dpm_sim::controller::{default_slot, requests_per_slot, rows_as_slots};
use dpm_traits::Duration;

/// The requests in each slot, the slot's length, and the levels to quantise them into.
pub fn cut(args: &Args, input: &Input) -> Result<(Vec<f64>, Duration, Levels)> {
    let for_device = match &args.device {
        Some(device) => Some(default_slot(&device.load()?.device)),
        None => None,
    };
    let slot = args.slot.or(for_device);
    ensure!(
        slot != Some(Duration::ZERO),
        "--slot must be at least a microsecond"
    );
    let levels = |usual: Vec<f64>| {
        Levels::new(if args.levels.is_empty() {
            usual
        } else {
            args.levels.clone()
        })
    };

    if slot.is_none() && !input.intervals.is_empty() {
        let (counts, slot) = rows_as_slots(&input.intervals)?;
        let per_slot = |per_second: &f64| per_second * slot.as_secs_f64();
        let edges = Levels::paper().edges().iter().map(per_slot).collect();
        return Ok((counts, slot, levels(edges)?));
    }
    let slot = slot.unwrap_or_else(|| {
        eprintln!("note: using slots of 1 s; give --device for slots that suit a device");
        Duration::from_secs(1)
    });
    let counts = requests_per_slot(&input.trace, slot)?;
    Ok((counts, slot, levels(Levels::arrivals().edges().to_vec())?))
}
