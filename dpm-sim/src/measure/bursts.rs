//! Tells the bursts of a capture from its floor.

use super::floor::{self, MINOR_SHARE};
use super::profile::{Profile, Recording, length};
use dpm_log::text::{counted, seconds, si, watts};
use std::ops::Range;

/// Below this, a level that is never seen again is a device that was not yet switched on.
const OFF_WATTS: f64 = 1e-6;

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

/// The user's choices, in SI units of power.
pub(super) struct Rules {
    pub threshold_w: Option<f64>,
    pub min_gap_s: Option<f64>,
    pub min_burst_j: Option<f64>,
    pub is_marked: bool,
}

pub(super) struct Activity {
    /// The capture, without any burst that its start or end cuts.
    pub span: Range<f64>,
    /// The mean power between the bursts.
    pub floor_w: f64,
    pub bursts: Vec<Burst>,
}

/// The items of `sorted` that overlap `span`.
pub(super) fn overlapping<'a>(sorted: &'a [Range<f64>], span: &Range<f64>) -> &'a [Range<f64>] {
    let later = &sorted[sorted.partition_point(|item| item.end <= span.start)..];
    &later[..later.partition_point(|item| item.start < span.end)]
}

/// The mean power in `span` outside the `rises`.
fn level_between(profile: &Profile, span: &Range<f64>, rises: &[Range<f64>]) -> f64 {
    let joules = profile.joules(span) - rises.iter().map(|rise| profile.joules(rise)).sum::<f64>();
    joules / (length(span) - rises.iter().map(length).sum::<f64>())
}

pub(super) fn find(
    recording: &Recording,
    rules: &Rules,
    warnings: &mut Vec<String>,
) -> Result<Activity, String> {
    let profile = &recording.profile;
    let (mut span, mut rises) = rises_when_on(profile, rules, warnings);
    let quiet_w = level_between(profile, &span, &rises);
    let extra = |rise: &Range<f64>| profile.joules(rise) - quiet_w * length(rise);
    // A switching regulator feeds a sleeping device in spikes of a sample or two.
    let is_spike =
        |rise: &Range<f64>| length(rise) <= (2.5 * recording.step_s).clamp(0.5e-3, 2.5e-3);
    let is_noise = rises.iter().all(is_spike)
        && rises.iter().map(extra).sum::<f64>() < 0.01 * quiet_w * length(&span);
    if rises.is_empty() || rises == [span.clone()] || (is_noise && rules.threshold_w.is_none()) {
        let mean = watts(profile.joules(&span) / length(&span));
        return Err(format!(
            "the power stays near {mean}, so the capture has no sleep, or nothing else; record the device asleep and at work, or part the two with --threshold"
        ));
    }

    // A supply also swings about the floor for a while after a burst.
    let largest = rises.iter().map(extra).fold(0.0, f64::max);
    let least = rules
        .min_burst_j
        .unwrap_or(f64::MAX)
        .min(MINOR_SHARE * largest);
    rises.retain(|rise| {
        extra(rise) >= least || !(is_spike(rise) || extra(rise) < quiet_w * length(rise))
    });
    join(&mut rises, &span, rules, extra, warnings);
    trim(&mut rises, &mut span, rules, extra, warnings);

    let (count, mut sizes) = (rises.len(), Vec::from_iter(rises.iter().map(extra)));
    let least = rules
        .min_burst_j
        .unwrap_or_else(|| MINOR_SHARE * weighted_median(&mut sizes));
    let flag = if rules.is_marked {
        "--marker"
    } else {
        "--min-burst"
    };
    rises.retain(|rise| match rules.is_marked {
        true => !overlapping(&recording.marks, rise).is_empty(),
        false => extra(rise) >= least,
    });
    let floor_w = level_between(profile, &span, &rises);
    if rises.is_empty() || !floor_w.is_finite() {
        return Err(format!(
            "no burst is left with sleep beside it; check {flag} and --min-gap"
        ));
    } else if floor_w - quiet_w > 0.02 * quiet_w.abs() {
        let minor = match count - rises.len() {
            0 => "spikes".into(),
            minor => counted(minor, "small burst"),
        };
        warnings.push(format!(
            "counted {minor} towards the floor, which is {} without them (see {flag})",
            watts(quiet_w)
        ));
    }
    let burst = |span: Range<f64>| Burst {
        extra_j: profile.joules(&span) - floor_w * length(&span),
        span,
        services: Vec::new(),
    };
    Ok(Activity {
        span,
        floor_w,
        bursts: rises.into_iter().map(burst).collect(),
    })
}

/// The part of the capture in which the device is switched on, and the rises in it.
fn rises_when_on(
    profile: &Profile,
    rules: &Rules,
    warnings: &mut Vec<String>,
) -> (Range<f64>, Vec<Range<f64>>) {
    let whole = profile.span();
    let rises = floor::rises(profile, &whole, rules.threshold_w);
    match &rises[..] {
        [.., on]
            if on.end == whole.end
                && length(on) > length(&whole) / 2.0
                && level_between(profile, &whole, &rises) < OFF_WATTS =>
        {
            warnings.push(format!(
                "left out the first {}, in which the device seems to be switched off",
                seconds(on.start)
            ));
            (on.clone(), floor::rises(profile, on, rules.threshold_w))
        }
        _ => (whole, rises),
    }
}

/// Joins the rises that belong to one burst.
fn join(
    rises: &mut Vec<Range<f64>>,
    span: &Range<f64>,
    rules: &Rules,
    extra: impl Fn(&Range<f64>) -> f64,
    warnings: &mut Vec<String>,
) {
    let min_gap_s = rules
        .min_gap_s
        .unwrap_or_else(|| shortest_sleep(rises, span, extra));
    if rules.min_gap_s.is_none() && min_gap_s > 0.0 {
        warnings.push(format!(
            "took rises less than {} apart for one burst (see --min-gap)",
            seconds(min_gap_s)
        ));
    }
    rises.dedup_by(|next, kept| {
        let dip_s = 0.05 * length(kept).max(length(next)).min(1.0);
        let joins = next.start - kept.end < rules.min_gap_s.unwrap_or(min_gap_s.max(dip_s));
        kept.end = if joins { next.end } else { kept.end };
        joins
    });
}

/// Leaves out a boot, and a burst that the capture cuts, unless nothing else is there to fit.
fn trim(
    rises: &mut Vec<Range<f64>>,
    span: &mut Range<f64>,
    rules: &Rules,
    extra: impl Fn(&Range<f64>) -> f64,
    warnings: &mut Vec<String>,
) {
    let (Some(first), Some(last)) = (rises.first().cloned(), rises.last().cloned()) else {
        return;
    };
    // A boot comes first and dwarfs the bursts, which then go on to the end.
    let is_boot = rules.min_burst_j.is_none()
        && !rules.is_marked
        && rises.len() > 3
        && rises[1..]
            .iter()
            .all(|rise| extra(rise) < MINOR_SHARE * extra(&first))
        && span.end - last.end < length(span) / 4.0;
    let [starts_early, ends_late] = [first.start <= span.start, last.end >= span.end];
    if rises.len() <= usize::from(starts_early) + usize::from(ends_late) {
        warnings.push("the capture cuts its only bursts, so the device's figures are too low; record a whole one".into());
        return;
    }
    let mut say = |what: &str, rise: &Range<f64>| {
        warnings.push(format!(
            "left out {what} ({}, {} above the floor)",
            seconds(length(rise)),
            si(extra(rise), "J")
        ));
    };
    if starts_early || is_boot {
        say(
            if starts_early {
                "the burst that the capture's start cuts"
            } else {
                "the first burst, which seems to be a boot; --min-burst keeps it"
            },
            &first,
        );
        span.start = rises.remove(0).end;
    }
    if ends_late {
        say("the burst that the capture's end cuts", &last);
        span.end = last.start;
        rises.pop();
    }
}

/// The size at which half of the sum is in smaller ones.
fn weighted_median(sizes: &mut [f64]) -> f64 {
    sizes.sort_unstable_by(f64::total_cmp);
    let mut rest = sizes.iter().sum::<f64>() / 2.0;
    let half = sizes.iter().find(|&&size| {
        rest -= size;
        rest <= 0.0
    });
    half.copied().unwrap_or(0.0)
}

/// A gap that parts the pauses within bursts from the sleeps between them, or else zero.
///
/// A radio may doze between sending and listening. Such pauses are far shorter than the sleeps,
/// most bursts have them, and the rises that they part differ in size, as separate requests do not.
fn shortest_sleep(
    rises: &[Range<f64>],
    span: &Range<f64>,
    extra: impl Fn(&Range<f64>) -> f64,
) -> f64 {
    let mut sizes = Vec::from_iter(rises.iter().map(extra));
    sizes.sort_unstable_by(f64::total_cmp);
    let (Some(first), Some(last)) = (rises.first(), rises.last()) else {
        return 0.0;
    };
    let usual = weighted_median(&mut sizes).max(sizes[sizes.len() - 1] / 2.0);
    let majors = sizes.iter().filter(|&&size| size > usual / 2.0).count();
    let mut gaps = Vec::from_iter(rises.windows(2).map(|pair| pair[1].start - pair[0].end));
    gaps.sort_unstable_by(f64::total_cmp);
    gaps.push((first.start - span.start).max(span.end - last.end));
    let parts = |&pauses: &usize| {
        let bursts = rises.len() - pauses;
        gaps[pauses] >= 3.0 * gaps[pauses - 1]
            && 5 * pauses >= 4 * bursts
            && majors <= 2 * bursts
            && 3 * majors <= 2 * rises.len()
    };
    // The more bursts have one main rise each, the better.
    let best = (1..gaps.len())
        .rev()
        .filter(parts)
        .min_by_key(|pauses| (rises.len() - pauses).abs_diff(majors));
    best.map_or(0.0, |pauses| 1.5 * gaps[pauses - 1])
}
