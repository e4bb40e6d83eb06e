//! Divides a capture into its floors, its whole bursts, and what cannot be fitted.

use super::bursts::{self, Group, Rules, between};
use super::levels::{self, Level, SLEEP_RATIO};
use super::profile::{Profile, length, median};
use dpm_log::text::{counted, seconds, si, watts};
use std::ops::Range;

/// Below this, a level that is never seen again is a device that was not yet switched on.
const OFF_WATTS: f64 = 3e-6;

/// A regulator's refill takes no more.
const SPIKE_JOULES: f64 = 1e-4;

pub(super) const ADVICE: &str =
    "record the device asleep, then at its usual work a few times, then asleep again";

pub(super) struct Survey {
    /// The capture, without a boot or a burst that its start or end cuts.
    pub span: Range<f64>,
    /// The whole bursts; at least one.
    pub groups: Vec<Group>,
    /// The mean power between them.
    pub floor_w: f64,
    /// The time spent on a lower floor, and its power.
    pub deep: Option<(f64, f64)>,
    /// The burst with which the capture starts, if it was left out.
    pub boot: Option<Range<f64>>,
}

impl Survey {
    pub fn of(
        profile: &Profile,
        step_s: f64,
        rules: &Rules,
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        let mut span = profile.span();
        let (lowest, _) = Level::find(profile, &span, rules.threshold_w);
        if let [on] = &lowest.rises(profile, &span)[..]
            && on.span.end == span.end
            && lowest.watts.abs() < OFF_WATTS
        {
            warnings.push(format!(
                "left out the first {}, in which the device seems to be switched off",
                seconds(on.span.start - span.start)
            ));
            span.start = on.span.start;
        }
        let (level, mut groups) = resting_level(profile, &span, rules);
        if groups.iter().all(|group| group.span == span) {
            let mean = watts(profile.watts(&span));
            return Err(format!(
                "the power stays near {mean}, so the capture has no sleep, or nothing else; {ADVICE}, or part the two with --threshold"
            ));
        }

        let joules = |span: &Range<f64>| profile.joules(span) - level.watts * length(span);
        let describe = |span: &Range<f64>| {
            format!(
                "{}, {} above the floor",
                seconds(length(span)),
                si(joules(span), "J")
            )
        };
        let is_free = rules.min_burst_j.is_none() && rules.marks.is_none();
        let dwarfs = |other: &Group| joules(&groups[0].span) > 4.0 * joules(&other.span);
        let is_boot = is_free && groups.len() > 2 && groups[1..].iter().all(dwarfs);
        let (mut boot, mut cuts) = (None, Vec::new());
        if is_boot || groups[0].span.start <= span.start {
            let first = groups.remove(0).span;
            cuts.push(match first.start <= span.start {
                true => format!(
                    "the burst that the capture's start cuts ({})",
                    describe(&first)
                ),
                false => format!(
                    "the first burst, which seems to be a boot ({}); --min-burst keeps it",
                    describe(&first)
                ),
            });
            // Beside a boot, the bursts that follow it may have looked like part of the floor.
            if groups.is_empty() {
                let mut rises = level.rises(profile, &span);
                rises.retain(|rise| rise.span.start > first.end);
                groups = bursts::gather(&rises, &(first.end..span.end), rules);
            }
            (span.start, boot) = (first.end, Some(first));
        }
        // A burst with pauses may be cut within one.
        let has_pauses = groups.iter().any(|group| group.span != group.lead.span);
        let usual_s = if has_pauses {
            median(groups.iter().map(|group| length(&group.span)))
        } else {
            0.0
        };
        if let Some(last) =
            groups.pop_if(|last| last.span.end.max(last.span.start + usual_s) >= span.end)
        {
            cuts.push(format!(
                "the burst that the capture's end cuts ({})",
                describe(&last.span)
            ));
            span.end = last.span.start;
        }

        let sleeps = between(&span, groups.iter().map(|group| &group.span));
        let [upper, lower] = levels::floors(profile, &sleeps);
        let [(upper_s, upper_j), (lower_s, lower_j)] =
            [&upper, &lower].map(|spans| profile.total(spans.iter().cloned()));
        let (floor_w, asleep_s) = (upper_j / upper_s, sleeps.iter().map(length).sum::<f64>());
        let deep =
            (lower_s > 0.0).then(|| (asleep_s * lower_s / (lower_s + upper_s), lower_j / lower_s));
        let (awake_s, awake_j) = profile.total(groups.iter().map(|group| group.span.clone()));
        let share = (awake_j - floor_w * awake_s) / profile.joules(&span);
        let lead_s = median(groups.iter().map(|group| length(&group.lead.span)));
        let lead_j = median(groups.iter().map(|group| group.lead.joules));
        let is_noise = (lead_s < (2.5 * step_s).max(0.5e-3)
            && (share < 0.5 || lead_j < SPIKE_JOULES))
            || (awake_j / awake_s < 2.0 * floor_w && share < 0.1);
        if groups.is_empty()
            || !floor_w.is_finite()
            || (is_noise && is_free && rules.threshold_w.is_none())
        {
            let noise = if groups.is_empty() {
                "no whole burst"
            } else {
                "only its noise (see --threshold)"
            };
            let floor = watts(if floor_w.is_finite() {
                floor_w
            } else {
                level.watts
            });
            let cuts = String::from_iter(cuts.iter().map(|cut| format!(", besides {cut}")));
            return Err(format!(
                "the capture has a floor of {floor} and {noise}{cuts}; {ADVICE}"
            ));
        }
        warnings.extend(cuts.iter().map(|cut| format!("left out {cut}")));
        warnings.extend(has_pauses.then(|| "took paging, receive windows and short pauses for parts of their bursts (see --min-gap)".into()));
        let small = level.rises(profile, &span).into_iter();
        let small = small.filter(|rise| {
            groups
                .binary_search_by(|group| order(&group.span, rise.span.start))
                .is_err()
        });
        let (count, small_j) = small.fold((0, 0.0), |(count, sum), rise| {
            (count + 1, sum + rise.joules)
        });
        if small_j > 0.02 * floor_w * asleep_s {
            let (small, without) = (
                counted(count, "small burst"),
                watts(floor_w - small_j / asleep_s),
            );
            warnings.push(format!("counted {small} towards the floor, which is {without} without them (see --min-burst and --min-gap)"));
        }
        Ok(Self {
            span,
            groups,
            floor_w,
            deep,
            boot,
        })
    }
}

fn order(span: &Range<f64>, time: f64) -> std::cmp::Ordering {
    time.clamp(span.start, span.end).total_cmp(&time)
}

/// The level from which the bursts rise, and those bursts. It is the upper of two if they keep
/// coming back to that: an idle level gives way to the lower after each.
fn resting_level(profile: &Profile, span: &Range<f64>, rules: &Rules) -> (Level, Vec<Group>) {
    let with_bursts = |level: Level| {
        let groups = bursts::gather(&level.rises(profile, span), span, rules);
        (level, groups)
    };
    let (lowest, next) = Level::find(profile, span, rules.threshold_w);
    let lowest = with_bursts(lowest);
    let is_whole = |group: &Group| span.start < group.span.start && group.span.end < span.end;
    let has_whole = lowest.1.iter().any(is_whole);
    let is_floor = |(level, groups): &(Level, Vec<Group>)| {
        let stays_up = |sleep: &Range<f64>| {
            levels::split(sleep, 8).all(|part| profile.watts(&part) > level.watts / 2.0)
        };
        let sleeps = between(span, groups.iter().map(|group| &group.span));
        let inner = sleeps[1..]
            .iter()
            .rev()
            .skip(1)
            .filter(|sleep| stays_up(sleep))
            .count();
        let (up, down): (Vec<_>, Vec<_>) = sleeps
            .into_iter()
            .filter(|sleep| !sleep.is_empty())
            .partition(stays_up);
        let (awake_s, _) = profile.total(groups.iter().map(|group| group.lead.span.clone()));
        (!has_whole || inner >= 2 * down.len().max(1))
            && (up.iter().map(length).sum::<f64>() > awake_s / 2.0 && groups.iter().any(is_whole))
            && level.watts < SLEEP_RATIO * median(groups.iter().map(|group| group.lead.watts()))
    };
    let next = next.filter(|_| !has_whole || rules.marks.is_none());
    next.map(with_bursts).filter(is_floor).unwrap_or(lowest)
}
