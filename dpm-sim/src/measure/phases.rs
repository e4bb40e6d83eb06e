//! Splits bursts into wake, service and tail, and averages them into a device's figures.

use super::bursts::{Burst, overlapping};
use super::options::Options;
use super::profile::{Profile, length};
use dpm_log::text::seconds;
use std::ops::Range;

/// A service stands out if it draws this many times the rest of its burst.
const LEAST_CONTRAST: f64 = 1.2;

/// One part of the mean burst.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Phase {
    /// How long it lasts.
    pub time_s: f64,
    /// Its mean power.
    pub power_w: f64,
}

/// The mean burst, and the floor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The power while asleep.
    pub floor_w: f64,
    /// From the floor to the first service.
    pub wake: Phase,
    /// One request's service.
    pub service: Phase,
    /// From the last service to the floor.
    pub idle: Phase,
    /// How much of `idle` the device enforces.
    pub tail_s: f64,
}

/// Gives each burst the `marks` within it as its services.
pub(super) fn split_by_marks(bursts: &mut [Burst], marks: &[Range<f64>]) {
    for Burst { span, services, .. } in bursts {
        let clipped = |mark: &Range<f64>| mark.start.max(span.start)..mark.end.min(span.end);
        *services = overlapping(marks, span).iter().map(clipped).collect();
    }
}

/// Gives all bursts the same wake and tail, as the device will have, and the rest as their service.
pub(super) fn split_by_power(
    bursts: &mut [Burst],
    profile: &Profile,
    options: &Options,
) -> Result<(), String> {
    let some = bursts.iter().step_by(bursts.len().div_ceil(51));
    let peaks =
        Vec::from_iter(some.map(|burst| (&burst.span, likely_service(profile, &burst.span))));
    let median = |of: fn(&Range<f64>, &Range<f64>) -> f64| {
        let mut times = Vec::from_iter(peaks.iter().map(|(burst, peak)| of(burst, peak)));
        times.sort_unstable_by(f64::total_cmp);
        times[(times.len() - 1) / 2]
    };
    let (before, after) = (
        median(|burst, peak| peak.start - burst.start),
        median(|burst, peak| burst.end - peak.end),
    );
    let shortest = bursts
        .iter()
        .map(|burst| length(&burst.span))
        .fold(f64::MAX, f64::min);
    let [wake, service] =
        [options.wake, options.service].map(|time| time.map(|time| time.as_secs_f64()));
    let room = shortest - wake.unwrap_or(0.0) - service.unwrap_or(0.0);
    if room < -1e-6 {
        return Err(format!(
            "--wake and --service must fit in the shortest burst, which lasts {}",
            seconds(shortest)
        ));
    }
    let (before, after) = (
        if wake.is_some() { 0.0 } else { before },
        if service.is_some() { 0.0 } else { after },
    );
    let peak = if service.is_some() {
        0.0
    } else {
        median(|_, peak| length(peak)).min(room / 2.0)
    };
    let shrink = ((room - 0.05 * peak).max(0.0) / (before + after)).min(1.0);
    for Burst { span, services, .. } in bursts {
        let start = span.start + wake.unwrap_or(before * shrink);
        let end = service.map_or(span.end - after * shrink, |service| start + service);
        *services = Vec::from([start..end.max(start)]);
    }
    Ok(())
}

fn likely_service(profile: &Profile, burst: &Range<f64>) -> Range<f64> {
    let edge_s = 0.01 * length(burst);
    let mut service = highest_stretch(profile, burst);
    // A costly wake stands out from a long tail together with the service.
    if service.start - burst.start < edge_s {
        let within = highest_stretch(profile, &service);
        service = if within.start - burst.start < edge_s {
            service
        } else {
            within
        };
    }
    // A falling edge is no tail, and says nothing of the idle power.
    let is_last = burst.end - service.end < edge_s;
    service.start..if is_last { burst.end } else { service.end }
}

/// The stretch of `burst` that, with one power inside it and another outside, fits it best by least
/// squares. It is the whole burst if none stands out.
fn highest_stretch(profile: &Profile, burst: &Range<f64>) -> Range<f64> {
    const CELLS: u32 = 256;
    let (time, joules) = (length(burst), profile.joules(burst));
    let at = |cell: u32| burst.start + time * f64::from(cell) / f64::from(CELLS);
    let until = Vec::from_iter((0..=CELLS).map(|cell| profile.joules(&(burst.start..at(cell)))));
    let stretches = (0..CELLS).flat_map(|start| (start + 1..=CELLS).map(move |end| (start, end)));
    let fits = stretches
        .filter(|&stretch| stretch != (0, CELLS))
        .map(|(start, end)| {
            let (share, inside) = (
                f64::from(end - start) / f64::from(CELLS),
                until[end as usize] - until[start as usize],
            );
            let gain = (inside - share * joules) / (share * (1.0 - share)).sqrt();
            (
                gain,
                inside / share / time,
                (joules - inside) / (1.0 - share) / time,
            )
        });
    let (_, high, low) = fits.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();

    // With both powers known, the best edges bound the greatest sum above their middle (Kadane).
    let (mut best, mut open) = ((0.0, burst.clone()), (0.0, burst.start));
    for (bin, watts) in profile.bins(burst).filter(|_| high > LEAST_CONTRAST * low) {
        open.0 += (watts - (high + low) / 2.0) * length(&bin);
        if open.0 <= 0.0 {
            open = (0.0, bin.end);
        } else if open.0 > best.0 {
            best = (open.0, open.1..bin.end);
        }
    }
    best.1
}

impl Fit {
    /// Averages `bursts`, so that the mean one costs on the device what it did in the capture.
    pub(super) fn of(
        bursts: &[&Burst],
        profile: &Profile,
        floor_w: f64,
        options: &Options,
    ) -> Result<Self, String> {
        let total = |spans: &mut dyn Iterator<Item = Range<f64>>| {
            spans.fold((0.0, 0.0), |(time, joules), span| {
                (time + length(&span), joules + profile.joules(&span))
            })
        };
        let services = || {
            bursts
                .iter()
                .flat_map(|burst| burst.services.iter().cloned())
        };
        let all = total(&mut bursts.iter().map(|burst| burst.span.clone()));
        let wake = total(
            &mut bursts
                .iter()
                .map(|burst| burst.span.start..burst.services[0].start),
        );
        let after = total(
            &mut bursts
                .iter()
                .map(|burst| burst.services[burst.services.len() - 1].end..burst.span.end),
        );
        let busy = total(&mut services());
        let idle = (all.0 - wake.0 - busy.0, all.1 - wake.1 - busy.1);
        let power = |(time, joules): (f64, f64)| (time > 1e-9 * all.0).then_some(joules / time);

        // A device cannot serve on less than it idles on, nor idle on less than it sleeps on.
        let awake_w = power((busy.0 + idle.0, busy.1 + idle.1)).unwrap_or(all.1 / all.0);
        let (busy_w, idle_w) = match (power(busy), power(idle)) {
            (Some(busy_w), Some(idle_w)) if busy_w > idle_w => (busy_w, idle_w),
            (Some(busy_w), None) => (
                busy_w,
                power(wake).map_or(busy_w, |wake_w| wake_w.min(busy_w)),
            ),
            _ => (awake_w, awake_w),
        };
        let idle_w = idle_w.max(1.001 * floor_w + 1e-11);
        let count = bursts.len() as f64;
        let (idle_s, tail_s) = (after.0 / count, options.tail.map(|tail| tail.as_secs_f64()));
        if tail_s > Some(1.05 * idle_s) {
            return Err(format!(
                "--tail is longer than the {} for which the device stays awake after a service",
                seconds(idle_s)
            ));
        }
        Ok(Self {
            floor_w,
            wake: Phase {
                time_s: wake.0 / count,
                power_w: power(wake).unwrap_or(0.0).max(0.0),
            },
            service: Phase {
                time_s: busy.0 / services().count() as f64,
                power_w: busy_w.max(idle_w),
            },
            idle: Phase {
                time_s: idle_s,
                power_w: idle_w,
            },
            tail_s: tail_s.unwrap_or(idle_s),
        })
    }
}
