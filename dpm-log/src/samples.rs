//! Tells a monitor's samples from requests.

use crate::counts::usual_step;
use crate::input::{Result, refuse};
use crate::table::{Kind, Number, Sample};
use crate::text::seconds;
use dpm_traits::{Duration, Instant};

/// Refuses to take what may be samples of some number for one request each. The `taken` columns
/// have jobs.
pub fn rule_out(times: &[Instant], sample: &Sample, taken: &[usize]) -> Result<()> {
    const COUNTS: &str = "count counts requests transfers rate tps iops";
    let options = sample.cx.options;
    let has_amounts = !(options.count_column.is_empty() && options.rate_column.is_empty());
    let is_picked = options.pattern.is_some() || sample.cx.is_console.get();
    // A dashboard writes `5 req/s`.
    let has_unit = |cell: &[u8]| {
        let words = Vec::from_iter(cell.split(|&byte| byte == b' '));
        words.len() == 2 && Number::either(words[0]).is_some()
    };
    let has_numbers = |column| match sample.kinds[column] {
        Kind::Text => sample.all(column, has_unit),
        kind => kind == Kind::Number,
    };
    let spare = sample.which(|column| !taken.contains(&column) && has_numbers(column));
    if spare.is_empty() || options.one_per_row || has_amounts || is_picked {
        return Ok(());
    }
    let titles = || spare.iter().map(|&column| &sample.titles[column]);
    // As `count`, `n_requests` or `transfers_per_s`, but not `byte_count`.
    let has_counts = titles().any(|title| title.is(COUNTS, "request n num number of per"));
    let step = regular_step(times).or_else(|| grid_step(times));
    let doubt = match step.map(|step| seconds(step.as_secs_f64())) {
        Some(step) => format!("the rows are evenly spaced, in steps of about {step}, and"),
        None if has_counts => "going by the titles, the rows".into(),
        None => return Ok(()),
    };
    if titles().any(|title| title.is_draw() || title.has("reading")) {
        refuse!(
            "this looks like a capture of current or power; `dpm measure` makes a device file and a log of it. If it is not, give --one-per-row, --count-column or --rate-column"
        );
    }
    let names = sample.names(spare);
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

/// The step between samples, if they are evenly spaced.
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
    usual_step(steps)
}
