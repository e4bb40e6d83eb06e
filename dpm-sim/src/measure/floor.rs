//! Finds the lowest level at which the power stays, and the stretches that rise clear of it.

use super::profile::{Profile, length};
use std::ops::Range;

/// A level must last this share of the capture, so that the dip after a burst is not one.
const LEAST_SHARE: f64 = 0.01;

/// A rise with less than this share of a typical burst's energy is part of the floor.
pub(super) const MINOR_SHARE: f64 = 0.02;

/// The stretches of `span` that are above `threshold_w`, or else clear of the floor's noise.
pub(super) fn rises(
    profile: &Profile,
    span: &Range<f64>,
    threshold_w: Option<f64>,
) -> Vec<Range<f64>> {
    if let Some(watts) = threshold_w {
        return Thresholds::at(watts).rises(profile, span);
    }
    let rises = Thresholds::find(profile, span).rises(profile, span);
    // Hum and a coarse converter are far from normal noise, and leave a carpet of small rises.
    let largest = rises
        .iter()
        .map(|rise| profile.joules(rise))
        .fold(0.0, f64::max);
    let (minor, major): (Vec<_>, Vec<_>) = rises
        .iter()
        .partition(|rise| profile.joules(rise) < MINOR_SHARE * largest);
    let time = |rises: &[&Range<f64>]| rises.iter().copied().map(length).sum::<f64>();
    if minor.len() < 50 || time(&minor) < 0.15 * (length(span) - time(&major)) {
        return rises;
    }
    let mut tops = Vec::from_iter(minor.iter().map(|rise| {
        profile
            .bins(rise)
            .fold(0.0, |top, (_, watts)| watts.max(top))
    }));
    tops.sort_unstable_by(f64::total_cmp);
    Thresholds::at(1.2 * tops[tops.len() * 9 / 10]).rises(profile, span)
}

/// The bounds of the floor's noise, in watts.
struct Thresholds {
    /// A rise is over once the power is back down at this.
    rest: f64,
    /// Its first and last bins are above this.
    edge: f64,
    /// It must reach this, or last.
    peak: f64,
}

impl Thresholds {
    fn at(watts: f64) -> Self {
        Self {
            rest: watts,
            edge: watts,
            peak: watts,
        }
    }

    fn find(profile: &Profile, span: &Range<f64>) -> Self {
        // Steps of the golden ratio cover the span evenly, and keep in step with no period.
        let instants = (0..50_000).map(|index| (f64::from(index) * 0.618_033_988_749_895).fract());
        let pairs = instants.filter_map(|share| {
            let mut bins = profile.bins(&(span.start + share * (span.end - span.start)..span.end));
            let (_, watts) = bins.next()?;
            Some((
                watts,
                bins.next().map_or(0.0, |(_, next)| (next - watts).abs()),
            ))
        });
        let mut pairs = Vec::from_iter(pairs);
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let Some(last) = pairs.len().checked_sub(1) else {
            return Self::at(f64::MAX);
        };

        // The lowest samples may be the foot of the noise, so take in all that are near them,
        // until there are no more.
        let mut count = 1 + (2.0 * LEAST_SHARE * last as f64) as usize;
        let mut steps = Vec::from_iter(pairs[..count].iter().map(|pair| pair.1));
        steps.sort_unstable_by(f64::total_cmp);
        let mut noise = steps[count / 4];
        loop {
            let level = pairs[count / 2].0;
            let above = |spreads: f64, share: f64| {
                level + (spreads * noise).max(share * level.abs()).max(1e-9)
            };
            let near = pairs.partition_point(|pair| pair.0 <= above(3.0, 0.15));
            if near <= count {
                // A floor may wander, but not far beside the height of the bursts.
                let height = pairs[last - last / 1_000].0 - level;
                let wander = (0.02 * height / level.abs().max(1e-12)).clamp(0.15, 1.0);
                return Self {
                    rest: above(1.5, 0.7 * wander),
                    edge: above(4.0, wander),
                    peak: above(8.0, 0.15 + wander),
                };
            }
            count = near;
            // The standard deviation, if the noise is normal.
            noise = (pairs[count * 3 / 4].0 - pairs[count / 4].0) / 1.35;
        }
    }

    fn rises(&self, profile: &Profile, span: &Range<f64>) -> Vec<Range<f64>> {
        const LASTING_BINS: u32 = 8;
        let (mut rises, mut open, mut weight) = (Vec::new(), None::<Range<f64>>, 0);
        for (bin, watts) in profile.bins(span).chain([(span.end..span.end, f64::MIN)]) {
            if watts > self.edge {
                open.get_or_insert(bin.clone()).end = bin.end;
                weight += if watts > self.peak { LASTING_BINS } else { 1 };
            } else if watts <= self.rest {
                rises.extend(open.take().filter(|_| weight >= LASTING_BINS));
                weight = 0;
            }
        }
        rises
    }
}
