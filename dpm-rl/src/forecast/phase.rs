//! Where a stream stands in its cycle, and what starts the cycle again.

use super::interval::{Interval, approach};
use super::moment::{LONG, Moment, rescaled};
use serde::{Deserialize, Serialize};

/// Another anchor takes over once it has done this much better than the one in use.
const LEAD: i8 = 8;

/// What a stream's intervals count from. Firmware has timers of all four kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Anchor {
    /// The start of its last burst: a task that sleeps for a fixed time.
    Start,
    /// When that burst was due: a timer of fixed rate, whose lateness does not add up.
    Due,
    /// The end of that burst: a keep-alive.
    End,
    /// The last arrival from any source: a keep-alive for the whole link.
    AnyArrival,
}

const ANCHORS: [Anchor; 4] = [Anchor::Start, Anchor::Due, Anchor::End, Anchor::AnyArrival];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Phase {
    /// When the stream's last burst began.
    pub began: u32,
    /// How long that burst has lasted.
    burst: u16,
    /// How long its bursts usually last. Adding this to the anchors that come after the start makes
    /// them all agree on an ordinary cycle, so that one set of intervals serves for any.
    pub usual_burst: u16,
    /// By how much that burst is taken to have been late.
    late: i16,
    pub anchor: Anchor,
    /// How much better each anchor has done than the one in use.
    votes: [i8; 4],
}

impl Phase {
    pub const NEW: Self = Self {
        began: 0,
        burst: 0,
        usual_burst: 0,
        late: 0,
        anchor: Anchor::Start,
        votes: [0; 4],
    };

    pub fn rescale(&mut self, now: u32, doublings: i32) {
        self.began = now.wrapping_sub(rescaled(self.age(now), doublings, LONG));
        self.usual_burst = rescaled(self.usual_burst.into(), doublings, u16::MAX.into()) as u16;
        (self.burst, self.late) = (0, 0);
    }

    /// The time since the stream's last burst began.
    pub fn age(&self, now: u32) -> u32 {
        now.wrapping_sub(self.began).min(LONG)
    }

    /// The time since the stream's last arrival.
    pub fn silence(&self, now: u32) -> u32 {
        self.age(now).saturating_sub(self.burst.into())
    }

    /// How far into its cycle the stream is.
    pub fn elapsed(&self, at: &Moment) -> u32 {
        self.since(self.anchor, at)
    }

    pub fn restarts_on_activity(&self) -> bool {
        matches!(self.anchor, Anchor::End | Anchor::AnyArrival)
    }

    fn since(&self, anchor: Anchor, at: &Moment) -> u32 {
        let (age, usual) = (self.age(at.now), i32::from(self.usual_burst));
        let (span, shift) = match anchor {
            Anchor::Start => return age,
            Anchor::Due => (age, self.late.into()),
            Anchor::End => (age, usual - i32::from(self.burst)),
            Anchor::AnyArrival => (at.quiet, usual),
        };
        (span as i32 + shift).max(0) as u32
    }

    /// Takes in one more arrival of the burst. One too long to count is taken to have begun later.
    pub fn extend_burst(&mut self, now: u32) {
        self.burst = self.age(now).min(u16::MAX.into()) as u16;
        self.began = now.wrapping_sub(self.burst.into());
    }

    /// Compares how well each anchor foretold a burst that begins now, by the stream's `period`.
    pub fn vote(&mut self, period: &Interval, at: &Moment) {
        let tolerance = period.tolerance(at.slack);
        let error = |since: u32| since.abs_diff(period.length).min(tolerance);
        let to_beat = error(self.elapsed(at));
        for (index, anchor) in ANCHORS.into_iter().enumerate() {
            let error = error(self.since(anchor, at));
            // A hit against a miss says more than a closer hit.
            let weight = if error.max(to_beat) < tolerance { 1 } else { 3 };
            let votes = self.votes[index].wrapping_add(weight * to_beat.cmp(&error) as i8);
            self.votes[index] = votes.max(-LEAD);
            if votes >= LEAD {
                (self.anchor, self.votes) = (anchor, [0; 4]);
                return;
            }
        }
    }

    /// Begins a burst, in a stream of that `period`.
    pub fn begin_burst(&mut self, period: u32, at: &Moment) {
        let margin = period / 8;
        let error = (self.since(Anchor::Due, at) + margin).checked_rem(period);
        let mut late = 0;
        if let Some(error) = error.filter(|&error| error < 2 * margin) {
            // A quarter of the error is put down to the phase itself, which thus follows drift.
            late = (error as i32 - margin as i32) * 3 / 4;
            if !self.restarts_on_activity() {
                self.usual_burst = approach(self.usual_burst.into(), self.burst.into(), 4) as u16;
            }
        }
        (self.began, self.burst, self.late) = (at.now, 0, late.try_into().unwrap_or(0));
    }
}
