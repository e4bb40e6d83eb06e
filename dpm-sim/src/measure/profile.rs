//! Power over time, in bounded memory.

use dpm_log::capture::Sample;
use dpm_log::text::seconds;
use std::ops::Range;

/// 64 MiB of them. Past this, neighbours are merged, which loses detail but no energy.
const MAX_BINS: usize = 1 << 22;

/// The samples from which the usual step is found.
const FIRST_SAMPLES: usize = 1_000;

/// A channel that switches more often than this is a bus, not a marker.
const MAX_MARKS: usize = 1_000_000;

pub fn length(span: &Range<f64>) -> f64 {
    span.end - span.start
}

/// The items of `sorted` that overlap `span`.
pub fn overlapping<'a>(sorted: &'a [Range<f64>], span: &Range<f64>) -> &'a [Range<f64>] {
    let later = &sorted[sorted.partition_point(|item| item.end <= span.start)..];
    &later[..later.partition_point(|item| item.start < span.end)]
}

/// The value at which half of the `weight` is in smaller ones, or zero if there are none.
fn middle(values: impl Iterator<Item = f64>, weight: fn(&f64) -> f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    let mut rest = values.iter().map(weight).sum::<f64>() / 2.0;
    let is_past = |value: &f64| {
        rest -= weight(value);
        rest <= 0.0
    };
    values.into_iter().find(is_past).unwrap_or(0.0)
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    middle(values, |_| 1.0)
}

pub fn weighted_median(values: impl Iterator<Item = f64>) -> f64 {
    middle(values, |&value| value)
}

/// Power over time, as a row of bins that each have one power. Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Each bin's start and the last one's end, with the joules used until then.
    edges: Vec<(f64, f64)>,
}

impl Profile {
    /// From each time at which the power changes, and the new power. The last only ends it.
    pub(super) fn from_steps(steps: &[(f64, f64)]) -> Self {
        let mut edges = Vec::from_iter(steps.first().map(|&(start, _)| (start, 0.0)));
        let mut joules = 0.0;
        for pair in steps.windows(2).filter(|pair| pair[0].0 < pair[1].0) {
            joules += pair[0].1 * (pair[1].0 - pair[0].0);
            edges.push((pair[1].0, joules));
        }
        Self { edges }
    }

    /// From its start to its end.
    pub fn span(&self) -> Range<f64> {
        self.edges[0].0..self.edges[self.edges.len() - 1].0
    }

    /// The energy used during `span`.
    pub fn joules(&self, span: &Range<f64>) -> f64 {
        let until = |time: f64| {
            let [(start, before), (end, after)] =
                [0, 1].map(|side| self.edges[self.bin_at(time) + side]);
            before + (after - before) * ((time - start) / (end - start)).clamp(0.0, 1.0)
        };
        until(span.end) - until(span.start)
    }

    pub(super) fn watts(&self, span: &Range<f64>) -> f64 {
        self.joules(span) / length(span)
    }

    /// The time and the energy of `spans`.
    pub(super) fn total(&self, spans: impl Iterator<Item = Range<f64>>) -> (f64, f64) {
        spans.fold((0.0, 0.0), |sum, span| {
            (sum.0 + length(&span), sum.1 + self.joules(&span))
        })
    }

    /// The span and the watts of each bin that overlaps `span`.
    pub fn bins(
        &self,
        span: &Range<f64>,
    ) -> impl Iterator<Item = (Range<f64>, f64)> + Clone + use<'_> {
        let end = span.end;
        let pairs = self.edges[self.bin_at(span.start)..].windows(2);
        pairs.take_while(move |pair| pair[0].0 < end).map(|pair| {
            let [(start, before), (end, after)] = [pair[0], pair[1]];
            (start..end, (after - before) / (end - start))
        })
    }

    fn bin_at(&self, time: f64) -> usize {
        let next = self.edges.partition_point(|edge| edge.0 <= time);
        next.clamp(1, self.edges.len() - 1) - 1
    }
}

/// A capture, reduced as it is read. Each sample lasts until the next.
#[derive(Default)]
pub struct Recording {
    pub profile: Profile,
    pub samples: u64,
    /// The usual time between samples.
    pub step_s: f64,
    /// The stretches with no rows, as far as there is room for them, and their whole length.
    pub holes: Vec<Range<f64>>,
    pub missing_s: f64,
    /// When the marker was high.
    pub marks: Vec<Range<f64>>,
    /// The first samples wait until the usual step is known.
    waiting: Vec<Sample>,
    longest_step_s: Option<f64>,
    /// The latest sample, and how many rows of the same time it is the mean of.
    latest: Option<(Sample, f64)>,
    joules: f64,
    steps: u64,
    /// Each bin has 2 to this power of steps.
    halvings: u32,
}

impl Recording {
    #[inline]
    pub fn add(&mut self, sample: Sample) {
        self.samples += 1;
        if self.longest_step_s.is_some() {
            return self.integrate(sample);
        }
        self.waiting.push(sample);
        let has_steps = self.waiting[0].time_s < sample.time_s;
        if self.waiting.len() >= FIRST_SAMPLES * if has_steps { 1 } else { 1_000 } {
            self.start();
        }
    }

    fn start(&mut self) {
        let waiting = std::mem::take(&mut self.waiting);
        let steps = waiting
            .windows(2)
            .map(|pair| pair[1].time_s - pair[0].time_s);
        let mut steps = Vec::from_iter(steps.filter(|&step| step > 0.0));
        steps.sort_unstable_by(f64::total_cmp);
        let quantile = |tenths: usize| steps.get(steps.len() * tenths / 10).copied();
        self.step_s = quantile(5).unwrap_or(1.0);
        self.longest_step_s = Some(1.75 * quantile(9).unwrap_or(1.0));
        waiting
            .into_iter()
            .for_each(|sample| self.integrate(sample));
    }

    #[inline]
    fn integrate(&mut self, next: Sample) {
        let Some((latest, rows)) = &mut self.latest else {
            self.profile.edges.push((next.time_s, 0.0));
            self.latest = Some((next, 1.0));
            return;
        };
        let (span, step) = (latest.time_s..next.time_s, next.time_s - latest.time_s);
        if step <= 0.0 {
            *rows += 1.0;
            latest.watts += (next.watts - latest.watts) / *rows;
            return;
        }
        self.joules += latest.watts * step;
        if Some(step) > self.longest_step_s {
            // A peak must not be stretched across the rows that are missing after it.
            let missing_s = step - self.step_s;
            self.joules -= (latest.watts - next.watts).max(0.0) * missing_s;
            self.missing_s += missing_s;
            if self.holes.len() < MAX_MARKS {
                self.holes.push(span.end - missing_s..span.end);
            }
        }
        let has_room = self.marks.len() <= MAX_MARKS;
        match self.marks.last_mut() {
            _ if !latest.is_marked => {}
            Some(mark) if mark.end == span.start => mark.end = span.end,
            _ => self.marks.extend(has_room.then_some(span)),
        }
        self.latest = Some((next, 1.0));
        self.steps += 1;
        if self.steps.trailing_zeros() >= self.halvings {
            self.push_edge(next.time_s);
        }
    }

    fn push_edge(&mut self, time: f64) {
        let edges = &mut self.profile.edges;
        if edges.len() == MAX_BINS {
            let mut is_kept = false;
            edges.retain(|_| {
                is_kept = !is_kept;
                is_kept
            });
            self.halvings += 1;
        }
        edges.push((time, self.joules));
    }

    /// Gives the last sample its step, and says what was missing or wrong.
    pub fn finish(mut self, warnings: &mut Vec<String>) -> Result<Self, String> {
        if self.longest_step_s.is_none() {
            self.start();
        }
        let last = self.latest.filter(|_| self.steps > 0);
        let (mut end, _) = last.ok_or("the capture needs two samples at different times")?;
        (end.time_s, self.halvings) = (end.time_s + self.step_s, 0);
        self.integrate(end);
        if self.marks.len() > MAX_MARKS {
            return Err(format!(
                "--marker has too many pulses: the limit is {MAX_MARKS}"
            ));
        } else if self.joules < 0.0 {
            warnings.push("the readings are negative; took the leads for swapped".into());
            (self.profile.edges.iter_mut()).for_each(|edge| edge.1 = -edge.1);
        }
        let by_length = |a: &&Range<f64>, b: &&Range<f64>| length(a).total_cmp(&length(b));
        if let Some(hole) = self.holes.iter().max_by(by_length) {
            let all_s = length(&self.profile.span());
            let times = [self.missing_s, all_s, length(hole), hole.start];
            let [missing, all, hole, start] = times.map(seconds);
            warnings.push(format!("rows are missing for {missing} of its {all} (at most {hole} at a time, from {start}); assumed the lower of the readings on either side"));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_capture_keeps_its_energy_in_bounded_memory() {
        let mut recording = Recording::default();
        for index in 0..5_000_000u32 {
            let (time_s, watts) = (f64::from(index) / 1e3, f64::from(index % 5));
            recording.add(Sample {
                time_s,
                watts,
                is_marked: false,
            });
        }
        let profile = recording.finish(&mut Vec::new()).unwrap().profile;
        assert!(profile.edges.capacity() <= MAX_BINS);
        assert!((profile.joules(&profile.span()) - 10_000.0).abs() < 1e-3);
        assert!((profile.joules(&(1_000.0..4_900.0)) - 7_800.0).abs() < 1e-2);
    }
}
