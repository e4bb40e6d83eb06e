//! When the next arrival may come.

use super::followers::{BINS, Followers};
use super::interval::ONCE;
use super::moment::{LONG, Moment};
use super::stream::Stream;

/// A chance of one.
pub(super) const CERTAIN: u32 = 1 << 12;

/// `amount` times `chance`.
pub(super) fn share(amount: u32, chance: u32) -> u32 {
    (u64::from(amount) * u64::from(chance) / u64::from(CERTAIN)) as u32
}

/// Only the nearest beats are planned for: an arrival nearly always comes first, and brings a new
/// plan.
const BEATS: usize = 4;
const WINDOWS: usize = BEATS + BINS;

/// A span after the last arrival in which the next may come, at any moment alike.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub from: u32,
    pub until: u32,
    /// Where the window would have to end for an arrival to be certain. Unlike its chance, this
    /// stays the same as the window goes by.
    certain_by: u32,
}

impl Window {
    /// The chance of an arrival between two times within the window, if none came before.
    pub fn chance(&self, from: u32, until: u32) -> u32 {
        (until - from) * CERTAIN / (self.certain_by - from).max(1)
    }
}

/// The windows of the nearest beats and of the last arrival's followers, by their start.
pub(super) struct Outlook(heapless::Vec<Window, WINDOWS>);

impl Outlook {
    pub const fn new() -> Self {
        Self(heapless::Vec::new())
    }

    pub fn windows(&self) -> &[Window] {
        &self.0
    }

    /// Looks at each stream that may have a window soon enough to matter.
    pub fn add_beats(&mut self, streams: &mut [Stream], at: &Moment) {
        // Nothing after a beat that is sure to come needs a plan.
        let mut horizon = LONG;
        for stream in streams {
            if (stream.wait_until.wrapping_sub(at.now) as i32) < horizon as i32 {
                let soonest = self.add_stream(stream, &mut horizon, at);
                stream.wait_until = at.now.wrapping_add(soonest);
                stream.overhear(at);
            }
        }
    }

    /// Returns when the first of the stream's windows opens.
    fn add_stream(&mut self, stream: &Stream, horizon: &mut u32, at: &Moment) -> u32 {
        let elapsed = stream.phase.elapsed(&Moment { quiet: 0, ..*at });
        let mut soonest = LONG;
        for interval in stream.intervals.iter().take_while(|it| it.hits >= ONCE) {
            // An arrival just before a window may find the wake under way, and lose little. One just
            // after it loses a whole wake. So the window reaches further on that side, unless
            // waiting is dear.
            let jitter = u32::from(interval.jitter);
            let width = 4 * jitter + at.grace + at.lead.min(2 * jitter);
            let until = (interval.length + 3 * jitter + at.grace).saturating_sub(elapsed);
            if until == 0 || !interval.is_likely() {
                continue;
            }
            let from = until.saturating_sub(width);
            soonest = soonest.min(from);
            if from < *horizon {
                if interval.is_sure() {
                    *horizon = until.min(*horizon);
                }
                while self.0.last().is_some_and(|last| last.from >= *horizon) {
                    self.0.pop();
                }
                self.insert(until, width, interval.hits.into(), interval.out_of());
                self.0.truncate(BEATS);
            }
        }
        soonest
    }

    pub fn add_followers(&mut self, followers: &Followers, break_even: u32) {
        followers.each_bin(break_even, |bin| {
            self.insert(bin.until, bin.until - bin.from, bin.hits, bin.out_of);
        });
    }

    /// Adds what is left of a window that ends at `until`, and had a chance of `hits` in `out_of`.
    fn insert(&mut self, until: u32, width: u32, hits: u32, out_of: u32) {
        let window = Window {
            from: until.saturating_sub(width),
            until,
            certain_by: until + width * (out_of - hits) / hits.max(1),
        };
        // There is room for all the beats that are kept, and for every bin.
        let _ = self.0.push(window);
        let mut windows = self.0.as_mut_slice();
        while let [.., before, last] = windows
            && before.from > window.from
        {
            (*last, *before) = (*before, window);
            windows = windows.split_last_mut().map_or(&mut [], |(_, rest)| rest);
        }
    }
}
