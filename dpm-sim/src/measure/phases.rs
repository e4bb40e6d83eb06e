//! Splits bursts into wake, service and tail, and takes a device's figures from the typical ones.

use super::bursts::{Group, Rules};
use super::options::Options;
use super::profile::{Profile, length, median, overlapping};
use super::survey::Survey;
use dpm_log::text::seconds;
use std::ops::Range;

/// A service stands out if it draws this many times the rest of its burst.
const LEAST_CONTRAST: f64 = 1.2;

/// One stay awake. Times are in seconds from the capture's first row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Burst {
    /// From the start of its wake to the end of its tail.
    pub span: Range<f64>,
    /// Its services in order: one, unless a marker shows more.
    pub services: Vec<Range<f64>>,
    /// Its energy above the floor.
    pub extra_j: f64,
}

impl Burst {
    fn wake(&self) -> Range<f64> {
        self.span.start..self.services[0].start
    }

    fn tail(&self) -> Range<f64> {
        self.services[self.services.len() - 1].end..self.span.end
    }
}

/// One part of the typical burst, or a sleep.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Phase {
    /// How long it lasts.
    pub time_s: f64,
    /// Its mean power.
    pub power_w: f64,
}

/// The typical burst, and the floor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The power while asleep.
    pub floor_w: f64,
    /// A lower floor, if the capture has two, and the time spent on it.
    pub deep: Option<Phase>,
    /// From the floor to the first service.
    pub wake: Phase,
    /// One request's service.
    pub service: Phase,
    /// From the last service to the floor.
    pub idle: Phase,
    /// How much of `idle` the device enforces.
    pub tail_s: f64,
}

/// Finds each group's services, by the marker, the flags or the power.
pub fn split(
    survey: &Survey,
    profile: &Profile,
    rules: &Rules,
    options: &Options,
) -> Result<Vec<Burst>, String> {
    let [wake_s, service_s] = [options.wake, options.service].map(|time| Some(time?.as_secs_f64()));
    let groups = &survey.groups;
    let usual_s = median(groups.iter().map(|group| length(&group.span)));
    if wake_s.unwrap_or(0.0) + service_s.unwrap_or(0.0) > usual_s + 1e-6 {
        let usual = seconds(usual_s);
        return Err(format!(
            "--wake and --service must fit in a burst of {usual}"
        ));
    }
    let some = || groups.iter().step_by(groups.len().div_ceil(51));
    let busy_w = median(some().map(|group| service_threshold(profile, &group.lead.span)));
    let found = |group: &Group| highest_stretch(profile, &group.lead.span, busy_w);
    let offset = |group: &Group| Some(found(group)?.start - group.span.start);
    let usual_wake_s = median(some().filter_map(offset));
    let burst = |group: &Group| {
        let span = group.span.clone();
        let clip = |part: &Range<f64>| {
            part.start.clamp(span.start, span.end)..part.end.clamp(span.start, span.end)
        };
        let service = || {
            // One that never draws as much is taken to have ended early.
            let mut own = found(group).unwrap_or(span.start + usual_wake_s..span.start);
            // A falling edge is no tail, and says nothing of the idle power.
            if span.end - own.end < 0.01 * length(&span) {
                own.end = span.end;
            }
            let start = wake_s.map_or(own.start, |wake_s| span.start + wake_s);
            start..service_s.map_or(own.end.max(start), |service_s| start + service_s)
        };
        let services = match rules.marks {
            Some(marks) => overlapping(marks, &span).iter().map(clip).collect(),
            None => vec![clip(&service())],
        };
        let extra_j = profile.joules(&span) - survey.floor_w * length(&span);
        Burst {
            span,
            services,
            extra_j,
        }
    };
    let mut bursts = Vec::from_iter(groups.iter().map(burst));
    bursts.retain(|burst| !burst.services.is_empty());
    let bursts = (!bursts.is_empty()).then_some(bursts);
    bursts.ok_or("--marker is high in no whole burst".into())
}

/// The power that parts the service in `lead` from the rest, or zero if all of it is the service.
fn service_threshold(profile: &Profile, lead: &Range<f64>) -> f64 {
    let is_late = |stretch: &Range<f64>| stretch.start - lead.start >= 0.01 * length(lead);
    let part = |span: &Range<f64>| {
        let watts = contrast(profile, span)?;
        Some((watts, highest_stretch(profile, span, watts)?))
    };
    match part(lead) {
        // A costly wake stands out from a long tail together with the service.
        Some((watts, first)) if !is_late(&first) => part(&first)
            .filter(|within| is_late(&within.1))
            .map_or(watts, |within| within.0),
        found => found.map_or(0.0, |found| found.0),
    }
}

/// Fits `span` by least squares with one power in a stretch and a lower one around it, and gives the
/// middle of the two if they differ enough.
fn contrast(profile: &Profile, span: &Range<f64>) -> Option<f64> {
    const CELLS: usize = 256;
    let (time, joules) = (length(span), profile.joules(span));
    let at = |cell: usize| span.start + time * cell as f64 / CELLS as f64;
    let until = Vec::from_iter((0..=CELLS).map(|cell| profile.joules(&(span.start..at(cell)))));
    let stretches = (0..CELLS).flat_map(|start| (start + 1..=CELLS).map(move |end| (start, end)));
    let fits = stretches
        .filter(|&all| all != (0, CELLS))
        .map(|(from, to)| {
            let (share, inside) = ((to - from) as f64 / CELLS as f64, until[to] - until[from]);
            let gain = (inside - share * joules) / (share * (1.0 - share)).sqrt();
            (gain, inside / share, (joules - inside) / (1.0 - share))
        });
    let (gain, high, low) = fits.max_by(|a, b| a.0.total_cmp(&b.0))?;
    // The best stretch of mere noise accounts for little of the variance.
    let variance = until
        .windows(2)
        .map(|cell| (cell[1] - cell[0] - joules / CELLS as f64).powi(2));
    let is_clear = gain * gain > 0.1 * CELLS as f64 * variance.sum::<f64>();
    (is_clear && high > LEAST_CONTRAST * low).then_some((high + low) / 2.0 / time)
}

/// The stretch of `span` with the greatest energy above `least_w` (Kadane).
fn highest_stretch(profile: &Profile, span: &Range<f64>, least_w: f64) -> Option<Range<f64>> {
    let (mut best, mut open) = ((0.0, None), (0.0, span.start));
    for (bin, watts) in profile.bins(span) {
        open.0 += (watts - least_w) * length(&bin);
        if open.0 <= 0.0 {
            open = (0.0, bin.end);
        } else if open.0 > best.0 {
            best = (open.0, Some(open.1..bin.end));
        }
    }
    best.1
}

impl Fit {
    /// Averages `bursts`, so that the mean one costs on the device what it did in the capture.
    pub(super) fn of(
        bursts: &[&Burst],
        profile: &Profile,
        survey: &Survey,
        tail_s: Option<f64>,
    ) -> Result<Self, String> {
        let total = |part: fn(&Burst) -> _| profile.total(bursts.iter().map(|burst| part(burst)));
        let services = || bursts.iter().flat_map(|burst| &burst.services).cloned();
        let (all, wake) = (total(|burst| burst.span.clone()), total(Burst::wake));
        let (busy, floor_w) = (profile.total(services()), survey.floor_w.max(0.0));
        let idle = (all.0 - wake.0 - busy.0, all.1 - wake.1 - busy.1);
        let power = |(time, joules): (f64, f64)| (time > 1e-9 * all.0).then_some(joules / time);

        // A device cannot serve on less than it idles on, nor idle on less than it sleeps on.
        let awake_w = power((busy.0 + idle.0, busy.1 + idle.1)).unwrap_or(all.1 / all.0);
        let (busy_w, idle_w) = match (power(busy), power(idle)) {
            (Some(busy_w), Some(idle_w)) if busy_w > idle_w => (busy_w, idle_w),
            (Some(busy_w), None) => (busy_w, power(wake).unwrap_or(busy_w).min(busy_w)),
            _ => (awake_w, awake_w),
        };
        let (idle_w, count) = (idle_w.max(1.001 * floor_w + 1e-11), bursts.len() as f64);
        let idle_s = total(Burst::tail).0 / count;
        if tail_s > Some(1.05 * idle_s) {
            let idle = seconds(idle_s);
            return Err(format!(
                "--tail is longer than the {idle} for which the device stays awake after a service"
            ));
        }
        let phase = |time_s, power_w| Phase { time_s, power_w };
        Ok(Self {
            floor_w,
            deep: survey.deep.map(|deep| phase(deep.0, deep.1.max(0.0))),
            wake: phase(wake.0 / count, power(wake).unwrap_or(0.0).max(0.0)),
            service: phase(busy.0 / services().count() as f64, busy_w.max(idle_w)),
            idle: phase(idle_s, idle_w),
            tail_s: tail_s.unwrap_or(idle_s),
        })
    }

    /// What `burst` costs above the floor on this device, given its service times.
    pub(super) fn extra_j(&self, burst: &Burst) -> f64 {
        let busy_s = burst.services.iter().map(length).sum::<f64>();
        let idle_s = length(&(burst.wake().end..burst.tail().start)) - busy_s + self.idle.time_s;
        let above = |phase: Phase| phase.power_w - self.floor_w;
        let serving_j = busy_s * above(self.service) + idle_s * above(self.idle);
        self.wake.time_s * above(self.wake) + serving_j
    }
}
