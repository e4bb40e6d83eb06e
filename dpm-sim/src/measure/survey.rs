//! Divides a capture into its floors, its whole bursts, and what cannot be fitted.

use super::bursts::{Group, Rules, between, gather};
use super::levels::{self, Level, Rise, SLEEP_RATIO, split};
use super::profile::{Profile, length, median, overlapping};
use dpm_log::text::{counted, seconds, si, watts};
use std::ops::Range;

/// Below this, a level that is never seen again is a device that was not yet switched on.
const OFF_WATTS: f64 = 3e-6;

/// A regulator's refill takes no more.
const SPIKE_JOULES: f64 = 1e-4;

pub const ADVICE: &str =
    "record the device asleep, then at its usual work a few times, then asleep again";

#[derive(Default)]
pub struct Survey {
    /// The capture, without a boot or a burst that its start or end cuts.
    pub span: Range<f64>,
    /// The level between the bursts, without its spikes, and all that rises above that.
    level_w: f64,
    rises: Vec<Rise>,
    /// The whole bursts; at least one.
    pub groups: Vec<Group>,
    /// The mean power between them.
    pub floor_w: f64,
    /// The time spent on a lower floor, and its power.
    pub deep: Option<(f64, f64)>,
    /// The burst with which the capture starts, if it was left out.
    pub boot: Option<Range<f64>>,
    /// What was left out, and what was assumed.
    pub notes: Vec<String>,
}

impl Survey {
    pub fn of(profile: &Profile, step_s: f64, rules: &Rules) -> Result<Self, String> {
        let mut it = Self::on_resting_level(profile, profile.span(), rules);
        if it.groups.iter().all(|group| group.span == it.span) {
            let mean = watts(profile.watts(&it.span));
            return Err(format!(
                "the power stays near {mean}, so the capture has no sleep, or nothing else; {ADVICE}, or part the two with --threshold"
            ));
        }
        it.trim(profile, rules);
        let awake = Vec::from_iter(it.groups.iter().map(|group| group.span.clone()));
        let sleeps = between(&it.span, awake.iter());
        let floors = levels::floors(profile, &sleeps).map(|spans| profile.total(spans.into_iter()));
        let ([upper, lower], asleep_s) = (floors, sleeps.iter().map(length).sum::<f64>());
        it.floor_w = if upper.0 > 0.0 {
            upper.1 / upper.0
        } else {
            it.level_w
        };
        let deep_s = asleep_s * lower.0 / (lower.0 + upper.0);
        it.deep = (lower.0 > 0.0).then_some((deep_s, lower.1 / lower.0));

        let (awake_s, awake_j) = profile.total(awake.iter().cloned());
        let share = (awake_j - it.floor_w * awake_s) / profile.joules(&it.span);
        let leads = || it.groups.iter().map(|group| &group.lead);
        let are_brief = median(leads().map(|it| length(&it.span))) < (2.5 * step_s).max(0.5e-3);
        let are_small = share < 0.5 || median(leads().map(|it| it.joules)) < SPIKE_JOULES;
        let are_low = share < 0.1 && awake_j / awake_s < 2.0 * it.floor_w;
        let is_noise = ((are_brief && are_small) || are_low) && rules.are_open();
        if awake.is_empty() || asleep_s <= 0.0 || is_noise {
            let found = if is_noise && !awake.is_empty() {
                "only its noise (see --threshold)"
            } else {
                "no whole burst"
            };
            return Err(it.refusal(found, rules));
        }

        let is_small = |rise: &&Rise| {
            overlapping(&awake, &rise.span).is_empty() && it.span.contains(&rise.span.start)
        };
        let small = Vec::from_iter(it.rises.iter().filter(is_small).map(|rise| rise.joules));
        let small_w = small.iter().sum::<f64>() / asleep_s;
        if small_w > 0.02 * it.floor_w {
            let (small, rest) = (counted(small.len(), "small burst"), watts(it.level_w));
            it.notes.push(format!("counted {small} towards the floor, which is {rest} without them (see --min-burst and --min-gap)"));
        }
        Ok(it)
    }

    /// Says that only this was `found`, and what to record instead.
    pub fn refusal(&self, found: &str, rules: &Rules) -> String {
        let amps = rules.supply_v.map(|volts| si(self.floor_w / volts, "A"));
        let (floor, start) = (amps.unwrap_or(watts(self.floor_w)), self.span.start.ceil());
        let notes = String::from_iter(self.notes.iter().map(|note| format!("; {note}")));
        let may_skip = self.boot.is_some() && !self.groups.is_empty();
        let skip = may_skip.then(|| format!(", or skip the start with --from {start}"));
        format!(
            "the capture has a floor of {floor} and {found}{notes}; {ADVICE}{}",
            skip.unwrap_or_default()
        )
    }

    /// The bursts rise from the upper of two levels if they keep coming back to that. An idle level
    /// gives way to the lower after each.
    fn on_resting_level(profile: &Profile, span: Range<f64>, rules: &Rules) -> Self {
        let on = |level: Level| {
            let mut it = Self::default();
            (it.span, it.level_w, it.rises) =
                (span.clone(), level.watts, level.rises(profile, &span));
            it.groups = gather(&it.rises, it.level_w, &span, rules);
            it
        };
        let (lowest, next) = Level::find(profile, &span, rules.threshold_w);
        let lowest = on(lowest);
        if let [Rise { span: rest, .. }] = &lowest.rises[..]
            && (rest.start > span.start && rest.end == span.end && span == profile.span())
            && lowest.level_w.abs() < OFF_WATTS
        {
            let (mut it, off) = (
                Self::on_resting_level(profile, rest.clone(), rules),
                seconds(rest.start - span.start),
            );
            it.notes.push(format!(
                "left out the first {off}, in which the device seems to be switched off"
            ));
            return it;
        }
        let is_whole = |group: &Group| span.start < group.span.start && group.span.end < span.end;
        let has_whole = lowest.groups.iter().any(is_whole);
        let is_floor = |it: &Self| {
            let is_up = |part: Range<f64>| profile.watts(&part) > it.level_w / 2.0;
            let mut sleeps = between(&span, it.groups.iter().map(|group| &group.span));
            sleeps.retain(|sleep| !sleep.is_empty());
            let (up, down): (Vec<_>, Vec<_>) =
                sleeps.iter().partition(|it| split(it, 8).all(is_up));
            let inner = up
                .iter()
                .filter(|it| span.start < it.start && it.end < span.end);
            let leads = || it.groups.iter().map(|group| &group.lead);
            let busy_s = leads().map(|lead| length(&lead.span)).sum::<f64>();
            (!has_whole || inner.count() >= 2 * down.len().max(1))
                && up.into_iter().map(length).sum::<f64>() > busy_s / 2.0
                && it.groups.iter().any(is_whole)
                && it.level_w < SLEEP_RATIO * median(leads().map(Rise::watts))
        };
        let next = next.filter(|_| !has_whole || rules.marks.is_none());
        next.map(on).filter(is_floor).unwrap_or(lowest)
    }

    /// Leaves out a boot, and any burst that the capture cuts.
    fn trim(&mut self, profile: &Profile, rules: &Rules) {
        let Self {
            span,
            groups,
            notes,
            ..
        } = self;
        let mut leave_out = |what: &str, span: &Range<f64>| {
            let joules = si(profile.joules(span) - self.level_w * length(span), "J");
            let time = seconds(length(span));
            notes.push(format!(
                "left out {what} ({time}, {joules} above the floor)"
            ));
        };
        let is_dwarfed = |other: &Group| groups[0].joules > 4.0 * other.joules;
        let is_boot = rules.are_open() && groups.len() > 2 && groups[1..].iter().all(is_dwarfed);
        let is_cut = groups[0].span.start <= span.start;
        if is_boot || is_cut {
            let first = groups.remove(0).span;
            match is_cut {
                true => leave_out("the burst that the capture's start cuts", &first),
                false => leave_out("a boot, which --min-burst keeps", &first),
            }
            (span.start, self.boot) = (first.end, Some(first));
            // Beside a boot, the bursts that follow it may have looked like part of the floor.
            if groups.is_empty() {
                self.rises.retain(|rise| rise.span.start > span.start);
                *groups = gather(&self.rises, self.level_w, span, rules);
            }
        }
        // A burst that has pauses may be cut within one.
        let has_pauses = groups.iter().any(|group| group.span != group.lead.span);
        let usual_s = median(groups.iter().map(|group| length(&group.span)));
        let is_cut = |last: &mut Group| {
            last.span.end >= span.end || (has_pauses && last.span.start + usual_s > span.end)
        };
        if let Some(last) = groups.pop_if(is_cut) {
            leave_out("the burst that the capture's end cuts", &last.span);
            span.end = last.span.start;
        }
    }
}
