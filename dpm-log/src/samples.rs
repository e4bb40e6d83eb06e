//! Tells a monitor's samples from requests.

use crate::counts::median;
use crate::input::{Problem, refuse};
use crate::table::preview::Preview;
use crate::text::seconds;
use dpm_traits::{Duration, Instant};

/// Refuses to take what may be samples of the `spare` columns for one request each.
pub fn rule_out(times: &[Instant], preview: &Preview, spare: &[usize]) -> Result<(), Problem> {
    const COUNTS: &str = "count counts requests transfers rate tps iops";
    let titles = || spare.iter().map(|&column| &preview.titles[column]);
    let doubt = match regular_step(times).or_else(|| grid_step(times)) {
        _ if spare.is_empty() => return Ok(()),
        Some(step) => format!(
            "the rows are evenly spaced, in steps of about {}, and",
            seconds(step.as_secs_f64())
        ),
        // As `count`, `n_requests` or `transfers_per_s`, but not `byte_count`.
        None if titles().any(|title| title.is(COUNTS, "request n num number of per")) => {
            "going by the titles, the rows".into()
        }
        None => return Ok(()),
    };
    if titles().any(|title| title.has("current power reading ua µa ma mw amps")) {
        refuse!(
            "this looks like a capture of current or power; `dpm measure` makes a device file and a log of it. If it is not, give --one-per-row, --count-column or --rate-column"
        );
    }
    let names = preview.names(spare.iter().copied());
    refuse!(
        "{doubt} may be samples rather than requests; name the column of requests with --count-column or --rate-column, give --one-per-row, or for a capture of current or power use `dpm measure`. There are numbers in {names}"
    )
}

/// The step of samples that leave out their empty intervals. Requests timed by so coarse a clock
/// would sometimes share a tick.
fn grid_step(times: &[Instant]) -> Option<Duration> {
    let gaps = || times.windows(2).map(|pair| pair[1] - pair[0]);
    let step = (gaps().min()).filter(|step| !step.is_zero() && times.len() >= 20)?;
    let on_grid = gaps().all(|gap| gap.as_micros() % step.as_micros() == 0);
    (on_grid && 4 * gaps().filter(|&gap| gap == step).count() >= times.len()).then_some(step)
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
