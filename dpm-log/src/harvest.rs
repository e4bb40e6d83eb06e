//! Reads a harvest: the power that a solar cell or the like gives over time.
//!
//! ```
//! let text = "time,Power (mW)\n2025-06-01 04:00,-0.1\n2025-06-01 10:00,8\n2025-06-01 22:00,0\n";
//! let harvest = dpm_log::harvest::read(text.as_bytes(), "sun.csv", None)?;
//! assert_eq!(Vec::from_iter(harvest.steps.iter().map(|step| step.1)), [0.0, 0.008]);
//! assert_eq!(harvest.duration.as_secs_f64(), 18.0 * 3_600.0);
//! # Ok::<(), dpm_log::InputError>(())
//! ```

use crate::capture;
use crate::counts::usual_step;
use crate::input::{InputError, Result, refuse};
use crate::limits::MAX_REQUESTS;
use crate::text::{counted, seconds, watts};
use dpm_traits::{Duration, Instant};
use std::io::Read;

const PLAIN_FORM: &str =
    "title the columns like time_s,power_mw, and write dates like 2025-06-01 14:00";

/// A harvest that has been read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Harvest {
    /// From time zero, each time and the watts until the next. None is negative.
    pub steps: Vec<(Instant, f64)>,
    /// When the last step ends.
    pub duration: Duration,
    /// How it was read, a sentence for each finding.
    pub reading: Vec<String>,
    /// What was assumed or skipped. Show these to the user.
    pub warnings: Vec<String>,
}

/// Reads a table of times and powers, or of currents at so many `volts`. Errors call it `name`.
///
/// Each reading holds until the next, and the last row ends the harvest. Evenly spaced rows are a
/// logger's: the last lasts one step, and a gap of over three steps and over an hour gives nothing.
///
/// # Errors
///
/// As for [`capture::read`], or if a reading is far below zero, or most of the time has no rows.
pub fn read(mut input: impl Read, name: &str, volts: Option<f64>) -> Result<Harvest, InputError> {
    read_text(&mut input, volts).map_err(|mut problem| {
        // A board file has none of the flags that would settle a capture.
        if let Some((cause, _)) = problem
            .cause
            .rsplit_once("; ")
            .filter(|(_, fix)| fix.contains("--"))
        {
            problem.cause = format!("{cause}; {PLAIN_FORM}");
        }
        problem.in_file(name)
    })
}

fn read_text(input: &mut dyn Read, volts: Option<f64>) -> Result<Harvest> {
    let (mut options, mut rows) = (capture::Options::default(), Vec::new());
    options.supply = volts;
    let mut file = capture::stream(input, &options, true, &mut |sample, line| {
        if rows.len() == MAX_REQUESTS {
            refuse!(line => "the harvest is too long: the limit is {MAX_REQUESTS} rows");
        }
        rows.push((sample.time_s, sample.watts, line));
        Ok(())
    })?;
    if rows.is_sorted_by(|a, b| a.0 >= b.0) {
        rows.reverse();
    }
    // Blank rows at the start still set the time of day.
    if let Some(&(.., line)) = rows.first().filter(|row| row.0 > 0.0) {
        rows.insert(0, (0.0, 0.0, line));
    }
    let peak_w = rows.iter().fold(0.0, |peak, row| row.1.max(peak));
    let (mut steps, mut lines, mut latest_s) = (Vec::new(), Vec::new(), 0.0);
    for &(time_s, power_w, line) in &rows {
        // The end of summer time repeats an hour, and a meter's offset is small beside its peak.
        let time_s = time_s - rows[0].0;
        if time_s < latest_s - if latest_s < 7_200.0 { 0.0 } else { 3_600.0 } {
            refuse!(line => "the time goes back by {}", seconds(latest_s - time_s));
        } else if power_w < -peak_w / 4.0 {
            refuse!(line => "a harvest cannot be {}; leave the cell blank if there was no reading", watts(power_w));
        } else if steps.is_empty() || time_s > latest_s + 1e-6 {
            let time = Instant::from_micros((time_s * 1e6).round() as u64);
            steps.push((time, power_w.max(0.0)));
            lines.push(line);
            latest_s = time_s;
        }
    }
    let mut warn = |count, what| {
        file.warnings
            .extend((count > 0).then(|| format!("{what} {}", counted(count, "row"))))
    };
    warn(
        rows.iter().filter(|row| row.1 < 0.0).count(),
        "took zero for the negative reading of",
    );
    warn(rows.len() - steps.len(), "skipped a repeated time in");
    let [_, .., (mut end, _)] = steps[..] else {
        refuse!(lines.first().map_or(1, |&line| line) => "a harvest needs readings at two times or more");
    };

    let gaps = || steps.windows(2).map(|pair| pair[1].0 - pair[0].0);
    if let Some(step) = usual_step(gaps()).filter(|_| steps.len() > 3) {
        let longest_held = (step * 3).max(Duration::from_secs(3_600));
        let long = Vec::from_iter(gaps().zip(0..).filter(|gap| gap.0 > longest_held));
        if let Some(&(gap, row)) = long.iter().max() {
            let (count, line) = (counted(long.len(), "gap"), lines[row + 1]);
            let longest = seconds(gap.as_secs_f64());
            if gap > Duration::DAY * 7 && gap * 2 > end - Instant::ZERO {
                refuse!(line => "the time leaps by {longest}, which is most of the harvest");
            }
            file.warnings.push(format!("counted no harvest in {count} between the rows (up to {longest}, before line {line})"));
        }
        for (_, row) in long {
            steps.push((steps[row].0 + step, 0.0));
        }
        steps.sort_by_key(|step| step.0);
        end += step;
    }
    steps.retain(|step| step.0 < end);
    Ok(Harvest {
        steps,
        duration: end - Instant::ZERO,
        reading: file.reading,
        warnings: file.warnings,
    })
}
