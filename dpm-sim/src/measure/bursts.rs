//! Gathers rises into bursts, each with its paging and its receive windows.
//!
//! A large or long rise *leads* a burst. A small one belongs to the burst before it if rises of its
//! size die out before the next; those that go on through the sleep are part of the floor.

use super::levels::Rise;
use super::profile::{length, median, overlapping, weighted_median};
use std::collections::HashMap;
use std::ops::Range;

/// No paging occasion or receive window lasts longer.
const WINDOW_S: f64 = 0.75;

/// LoRaWAN's latest receive window opens so long after its uplink.
const LONE_WINDOW_S: f64 = 6.0;

/// The longest pauses between the pulses of one transmission, and in one connection (LTE's 2.56 s).
const PAUSES_S: [f64; 2] = [0.02, 3.0];

/// What tells the bursts from the floor, in SI units of power.
pub struct Rules<'a> {
    pub supply_v: Option<f64>,
    pub threshold_w: Option<f64>,
    pub min_gap_s: Option<f64>,
    pub min_burst_j: Option<f64>,
    /// When the marker was high, if there is one.
    pub marks: Option<&'a [Range<f64>]>,
}

impl Rules<'_> {
    /// Whether the user has left it to us what a burst is.
    pub fn are_open(&self) -> bool {
        self.threshold_w.or(self.min_burst_j).is_none() && self.marks.is_none()
    }
}

/// The rises of one burst.
#[derive(Clone)]
pub struct Group {
    pub span: Range<f64>,
    /// The energy of its rises.
    pub joules: f64,
    pub lead: Rise,
}

impl From<&Rise> for Group {
    fn from(rise: &Rise) -> Self {
        let (span, joules, lead) = (rise.span.clone(), rise.joules, rise.clone());
        Self { span, joules, lead }
    }
}

/// The gaps that `spans` leave in `whole`: one before each, and one after the last.
pub fn between<'a>(
    whole: &Range<f64>,
    spans: impl Iterator<Item = &'a Range<f64>>,
) -> Vec<Range<f64>> {
    let (mut start, mut gaps) = (whole.start, Vec::new());
    gaps.extend(spans.map(|span| std::mem::replace(&mut start, span.end)..span.start));
    gaps.push(start..whole.end);
    gaps
}

/// The bursts that `rises` make. One that the capture cuts reaches the edge of `span`.
pub fn gather(rises: &[Rise], floor_w: f64, span: &Range<f64>, rules: &Rules) -> Vec<Group> {
    let Some(usual) = typical(rises) else {
        return Vec::new();
    };
    let least_j = rules.min_burst_j.unwrap_or(0.02 * usual.joules);
    let is_window = |rise: &Rise| {
        let is_small = rise.joules < usual.joules / 5.0;
        let is_low = rise.joules < usual.joules && rise.watts() < usual.watts() / 2.0;
        length(&rise.span) < WINDOW_S && (is_small || is_low) && rules.min_gap_s.is_none()
    };
    let (leads, small): (Vec<_>, Vec<_>) = rises.iter().partition(|rise| match rules.marks {
        Some(marks) => !overlapping(marks, &rise.span).is_empty(),
        None => rise.joules >= least_j && !is_window(rise),
    });
    let sleeps = between(span, leads.iter().map(|lead| &lead.span));
    let within = |sleep: &Range<f64>| {
        let [start, end] = [sleep.start, sleep.end]
            .map(|time| small.partition_point(|rise| rise.span.start < time));
        &small[start..end]
    };
    // From here on, a rise may be the start of the next burst.
    let late = |sleep: &Range<f64>| match sleep.end < span.end {
        true => sleep.end - (0.15 * length(sleep)).min(PAUSES_S[1]),
        false => sleep.end,
    };
    let longest_s = sleeps.iter().map(length).fold(0.0, f64::max);
    let is_long = |sleep: &&Range<f64>| length(sleep) >= longest_s * 2.0 / 3.0;
    let long = Vec::from_iter(sleeps.iter().filter(is_long).take(15));
    let mut known = HashMap::new();
    let is_faint = |rise: &Rise| rise.watts() < 0.2 * usual.watts();
    let mut reach_s = |rise: &Rise| {
        let (octave, is_faint) = (rise.joules.log2().round(), is_faint(rise));
        let reach = |&it: &&Range<f64>| reach(it.start..late(it), within(it), octave, is_faint);
        // A faint rise may be a regulator's spike, so no long sleep may speak against it.
        let find = || match is_faint {
            true => long.iter().map(reach).fold(f64::MAX, f64::min),
            false => -median(long.iter().map(|sleep| -reach(sleep))),
        };
        let class = known.entry((octave as i32, is_faint));
        // Nor is it worth a pause in which the floor draws more.
        let worth_s = if is_faint {
            rise.joules / floor_w.abs()
        } else {
            f64::MAX
        };
        (rules.min_gap_s).unwrap_or_else(|| class.or_insert_with(find).min(worth_s))
    };

    // A small rise that belongs to no burst is one of its own, if it has `own_j`.
    let mut with_windows = |own_j: f64| {
        // The capture may start among the windows of a burst that it does not show.
        let mut groups = vec![Group::from(&Rise {
            span: span.start..span.start,
            joules: 0.0,
        })];
        for (sleep, lead) in sleeps.iter().zip(leads.iter().map(Some).chain([None])) {
            let (mut next, mut rest) = (lead.map(|&lead| Group::from(lead)), within(sleep));
            while let (Some(next), [earlier @ .., rise]) = (&mut next, rest)
                && let pause_s = next.span.start - rise.span.end
                && pause_s < PAUSES_S[1] / 3.0
                && rise.span.start > late(sleep)
                && pause_s < reach_s(rise) / if is_faint(rise) { 6.0 } else { 1.0 }
                // A spike that came by chance would add the whole pause to the wake.
                && pause_s < (rules.min_gap_s).unwrap_or(rise.joules / floor_w.abs() / 6.0)
            {
                (next.span.start, next.joules, rest) =
                    (rise.span.start, next.joules + rise.joules, earlier);
            }
            for &rise in rest {
                match groups.last_mut() {
                    Some(last) if rise.span.start - last.span.end <= reach_s(rise) => {
                        (last.span.end, last.joules) = (rise.span.end, last.joules + rise.joules);
                    }
                    _ => groups.extend((rise.joules >= own_j).then(|| rise.into())),
                }
            }
            groups.extend(next);
        }
        groups.retain(|group| !group.span.is_empty());
        PAUSES_S
            .iter()
            .for_each(|&longest_s| join(&mut groups, span, longest_s, rules));
        groups
    };
    let groups = with_windows(f64::MAX);
    let own_j = 0.1 * median(groups.iter().map(|group| group.joules));
    match rules.marks {
        Some(_) => groups,
        None => with_windows(rules.min_burst_j.unwrap_or(own_j)),
    }
}

/// The lead at which half of the leads' energy is in smaller ones. No single one decides that.
fn typical(rises: &[Rise]) -> Option<&Rise> {
    let largest_j = rises.iter().map(|rise| rise.joules).fold(0.0, f64::max);
    let may_lead = |rise: &&Rise| length(&rise.span) >= WINDOW_S || rise.joules > largest_j / 3.0;
    let mut leads = Vec::from_iter(rises.iter().filter(may_lead));
    leads.sort_unstable_by(|a, b| a.joules.total_cmp(&b.joules));
    leads.truncate(leads.len() - usize::from(leads.len() > 3));
    let usual_j = weighted_median(leads.iter().map(|rise| rise.joules));
    leads.into_iter().find(|rise| rise.joules >= usual_j)
}

/// The longest pause after which a rise of about 2 to the `octave` joules is still part of a burst,
/// going by how those among `rises` are spread over `sleep`.
fn reach(sleep: Range<f64>, rises: &[&Rise], octave: f64, is_faint: bool) -> f64 {
    let is_like = |rise: &&&Rise| (rise.joules.log2() - octave).abs() < 1.5;
    let like = rises.iter().filter(is_like).map(|rise| &rise.span);
    let gaps = between(&sleep, like.filter(|span| span.end < sleep.end));
    let mut latest = gaps.iter().rev().map(length);
    let silence_s = latest.next().unwrap_or(0.0);
    let pause_s = latest.take(8).fold(0.0, f64::max);
    let margin = if is_faint { 2.5 } else { 1.5 };
    match silence_s / margin {
        // They go on, so only a train that is far denser is a tail.
        reach_s if reach_s < pause_s => silence_s.max(pause_s) / margin.powi(3),
        reach_s if gaps.len() <= 3 => reach_s.min(LONE_WINDOW_S),
        reach_s => reach_s.min(silence_s / 2.5 + pause_s),
    }
}

/// Joins the groups that are under `longest_s` apart, if the sleeps are far longer, most bursts have
/// such pauses, and what they part is not one request after another.
fn join(groups: &mut Vec<Group>, span: &Range<f64>, longest_s: f64, rules: &Rules) {
    let gaps = between(span, groups.iter().map(|group| &group.span));
    let limit_s = longest_s.min(weighted_median(gaps.iter().map(length)) / 3.0);
    let pause = |pair: &[Group]| pair[1].span.start - pair[0].span.end;
    let close = Vec::from_iter(groups.windows(2).filter(|pair| pause(pair) < limit_s));
    let leads = || {
        close
            .iter()
            .flat_map(|pair| pair.iter().map(|group| &group.lead))
    };
    let [pause_s, lead_s] = [
        median(close.iter().map(|pair| pause(pair))),
        median(leads().map(|lead| length(&lead.span))),
    ];
    let sizes = || leads().map(|lead| lead.joules);
    let differs = |pair: &&&[Group]| (pair[0].lead.joules / pair[1].lead.joules).log2().abs() > 0.6;
    let are_alike = weighted_median(sizes()) < 1.5 * median(sizes())
        && 4 * close.iter().filter(differs).count() <= close.len();
    let is_between = |pair: &[Group]| (limit_s..3.0 * limit_s).contains(&pause(pair));
    let recurs = groups.len() > close.len() + 1 && !groups.windows(2).any(is_between);
    let are_requests =
        pause_s > lead_s.max(PAUSES_S[0]) && (are_alike || (lead_s >= WINDOW_S && !recurs));
    let are_pauses = 3 * close.len() >= groups.len() && !are_requests && rules.marks.is_none();
    groups.dedup_by(|next, kept| {
        let dip_s = 0.05 * length(&kept.span).max(length(&next.span)).min(1.0);
        let least_s = dip_s.max(if are_pauses { limit_s } else { 0.0 });
        let joins = next.span.start - kept.span.end < rules.min_gap_s.unwrap_or(least_s);
        if joins && next.lead.span.start - kept.lead.span.end < dip_s.max(PAUSES_S[0]) {
            (kept.lead.span.end, kept.lead.joules) =
                (next.lead.span.end, kept.lead.joules + next.lead.joules);
        } else if joins && next.lead.joules > kept.lead.joules {
            kept.lead = next.lead.clone();
        }
        if joins {
            (kept.span.end, kept.joules) = (next.span.end, kept.joules + next.joules);
        }
        joins
    });
}
