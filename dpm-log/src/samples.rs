//! Tells a monitor's samples from requests.

use super::Problem;
use super::counts::median;
use super::table::Table;
use crate::Trace;
use crate::text::seconds;
use dpm_traits::{Duration, Instant};

/// Refuses to take what may be samples of some number for one request each.
pub(super) fn rule_out(
    trace: &Trace,
    table: &Table,
    spare_numbers: &[usize],
) -> Result<(), Problem> {
    if spare_numbers.is_empty() {
        return Ok(());
    }
    let is_count = |&column: &usize| table.title(column).is_count();
    let doubt = match regular_step(trace.arrivals()).or_else(|| grid_step(trace)) {
        Some(step) => format!(
            "the rows are evenly spaced, in steps of about {}, and",
            seconds(step.as_secs_f64())
        ),
        None if spare_numbers.iter().any(is_count) => "going by the titles, the rows".into(),
        None => return Ok(()),
    };
    Err(Problem::new(format!(
        "{doubt} may be samples rather than requests; name the column of requests with \
         --count-column or --rate-column, or give --one-per-row. There are numbers in {}",
        table.names_with_examples(spare_numbers.iter().copied()),
    )))
}

/// The step of samples that leave out their empty intervals. Requests timed by so coarse a clock
/// would sometimes share a tick.
fn grid_step(trace: &Trace) -> Option<Duration> {
    let step = trace
        .gaps()
        .min()
        .filter(|step| !step.is_zero() && trace.len() >= 20)?;
    let on_grid = trace
        .gaps()
        .all(|gap| gap.as_micros() % step.as_micros() == 0);
    (on_grid && 4 * trace.gaps().filter(|&gap| gap == step).count() >= trace.len()).then_some(step)
}

/// The step between samples, if three quarters of the steps are within a quarter of it.
fn regular_step(times: &[Instant]) -> Option<Duration> {
    // A sample may take several rows, one for each lane or disk.
    let rows_per_sample = times.iter().take_while(|&&time| time == times[0]).count();
    let samples = times.chunks_exact(rows_per_sample);
    let steps = samples.clone().zip(samples.skip(1)).map(|(this, next)| {
        match this.first() == this.last() {
            true => next[0] - this[0],
            false => Duration::ZERO,
        }
    });
    let usual = median(steps.clone()).filter(|usual| !usual.is_zero() && steps.len() >= 2)?;
    let near = steps
        .clone()
        .filter(|step| step.as_micros().abs_diff(usual.as_micros()) <= usual.as_micros() / 4);
    (4 * near.count() >= 3 * steps.len()).then_some(usual)
}
