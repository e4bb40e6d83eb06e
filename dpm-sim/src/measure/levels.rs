//! Finds the levels at which the power rests, and the stretches that rise clear of them.

use super::profile::{Profile, length, median};
use std::ops::Range;

/// A level must last this share of the capture, so that the dip after a burst is not one.
const LEAST_SHARE: f64 = 0.02;

/// A device that rests on more than this share of its bursts' power is only idling.
pub const SLEEP_RATIO: f64 = 0.2;

/// A stretch above a level.
#[derive(Clone)]
pub struct Rise {
    pub span: Range<f64>,
    /// Its energy above the level.
    pub joules: f64,
}

impl Rise {
    pub fn watts(&self) -> f64 {
        self.joules / length(&self.span)
    }
}

/// A level and the bounds of its noise, in watts.
pub struct Level {
    pub watts: f64,
    /// A rise is over once the power is back down at this.
    rest: f64,
    /// Its first and last bins are above this.
    edge: f64,
    /// It must reach this, or last.
    peak: f64,
}

impl Level {
    /// The lowest level in `span`, and the next one if it is low enough to be a sleep too.
    /// A `threshold_w` stands for all the bounds of the lowest.
    pub fn find(
        profile: &Profile,
        span: &Range<f64>,
        threshold_w: Option<f64>,
    ) -> (Self, Option<Self>) {
        const PROBES: usize = 50_000;
        // Steps of the golden ratio cover the span evenly, and keep in step with no period.
        let probe = |index: usize| {
            let start = span.start + (index as f64 * 0.618_033_988_749_895).fract() * length(span);
            let mut powers = profile.bins(&(start..f64::MAX)).map(|(_, watts)| watts);
            let watts = powers.next().unwrap_or(0.0);
            (watts, (powers.next().unwrap_or(watts) - watts).abs())
        };
        let mut probes = Vec::from_iter((0..PROBES).map(probe));
        probes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let below = |watts: f64| probes.partition_point(|probe| probe.0 <= watts);
        let top = probes[PROBES - 1 - PROBES / 1_000].0;
        // The standard deviation, if the noise is normal.
        let spread =
            |some: &[(f64, f64)]| (some[some.len() * 3 / 4].0 - some[some.len() / 4].0) / 1.35;

        // The lowest samples may be the foot of the noise, so take in all that are near them,
        // until there are no more.
        let least = (LEAST_SHARE * PROBES as f64) as usize;
        let (mut count, mut noise) = (least, median(probes[..least].iter().map(|it| it.1)) / 2.0);
        loop {
            let level = probes[count / 2].0;
            match below(level + (3.0 * noise).max(0.15 * level.abs()).max(1e-9)) {
                near if near > count => (count, noise) = (near, spread(&probes[..near])),
                _ => break,
            }
        }
        let mut lowest = Self::new(probes[count / 2].0, noise, top);
        let between = probes.get(below(lowest.edge)..below(SLEEP_RATIO * top));
        let between = between.filter(|some| some.len() > least && threshold_w.is_none());
        if let Some(watts) = threshold_w {
            [lowest.rest, lowest.edge, lowest.peak] = [watts; 3];
        }
        let next = between.map(|some| Self::new(some[some.len() / 2].0, spread(some), top));
        (lowest, next)
    }

    fn new(watts: f64, noise: f64, top: f64) -> Self {
        let above =
            |spreads: f64, share: f64| watts + (spreads * noise).max(share * watts.abs()).max(1e-9);
        // A floor may wander, but not far beside the height of the bursts.
        let wander = (0.02 * (top - watts) / watts.abs().max(1e-12)).clamp(0.15, 1.0);
        Self {
            watts,
            rest: above(1.5, 0.7 * wander),
            edge: above(4.0, wander),
            peak: above(8.0, 0.15 + wander),
        }
    }

    /// The rises in `span`, but for those that are mere noise beside the largest.
    pub fn rises(&self, profile: &Profile, span: &Range<f64>) -> Vec<Rise> {
        const LASTING_BINS: u32 = 8;
        let (mut rises, mut open, mut weight) = (Vec::new(), None::<Range<f64>>, 0);
        for (bin, watts) in profile.bins(span).chain([(span.end..span.end, f64::MIN)]) {
            if watts > self.edge {
                open.get_or_insert(bin.clone()).end = bin.end;
                weight += if watts > self.peak { LASTING_BINS } else { 1 };
            } else if watts <= self.rest {
                if let Some(span) = open.take().filter(|_| weight >= LASTING_BINS) {
                    let joules = profile.joules(&span) - self.watts * length(&span);
                    rises.push(Rise { span, joules });
                }
                weight = 0;
            }
        }
        let largest = rises.iter().max_by(|a, b| a.joules.total_cmp(&b.joules));
        let (most_j, its_w) = largest.map_or((0.0, 0.0), |rise| (rise.joules, rise.watts()));
        rises.retain(|rise| rise.watts() > 0.01 * its_w.max(0.0) && rise.joules > 1e-4 * most_j);
        rises
    }
}

/// The spans of `sleeps` on the upper of two floors, and those on the lower. With one floor, all
/// are on the first.
pub fn floors(profile: &Profile, sleeps: &[Range<f64>]) -> [Vec<Range<f64>>; 2] {
    const BLOCKS: f64 = 256.0;
    let width = sleeps.iter().map(length).sum::<f64>() / BLOCKS;
    let parts = |sleep| split(sleep, (length(sleep) / width).ceil() as usize);
    let blocks = Vec::from_iter(sleeps.iter().flat_map(parts));
    let powers = Vec::from_iter(blocks.iter().map(|block| profile.watts(block)));
    // A median of its neighbours takes a spike out of a block.
    let near = |index: usize| index.saturating_sub(3)..blocks.len().min(index + 4);
    let steady =
        Vec::from_iter((0..blocks.len()).map(|index| median(powers[near(index)].iter().copied())));
    let mut sorted = steady.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let high = sorted.get(sorted.len() * 19 / 20).copied().unwrap_or(0.0);
    let is_low = |index: usize| steady[index] < high / 3.0;
    let changes = (1..blocks.len()).filter(|&index| is_low(index) != is_low(index - 1));
    // The blocks around a change are on neither floor.
    let on = |low: bool| {
        let is_on = |index: &usize| near(*index).all(|index| is_low(index) == low);
        let indices = (0..blocks.len()).filter(is_on);
        Vec::from_iter(indices.map(|index| blocks[index].clone()))
    };
    match [on(false), on(true)] {
        both if changes.count() <= 4 && both.iter().all(|floor| floor.len() > 5) => both,
        _ => [sleeps.to_vec(), Vec::new()],
    }
}

/// `span` in so many equal parts.
pub fn split(span: &Range<f64>, parts: usize) -> impl Iterator<Item = Range<f64>> + use<> {
    let (start, width) = (span.start, length(span) / parts as f64);
    (0..parts).map(move |part| start + width * part as f64..start + width * (part + 1) as f64)
}
