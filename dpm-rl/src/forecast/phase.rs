//! Where a stream stands in its cycle, and what starts the cycle again.

use super::interval::{Interval, LONG, approach, rescaled};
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

/// All as of the last arrival from any source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Phase {
    /// The time since the stream's last burst began.
    pub age: u32,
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
        age: 0,
        burst: 0,
        usual_burst: 0,
        late: 0,
        anchor: Anchor::Start,
        votes: [0; 4],
    };

    pub fn rescale(&mut self, doublings: i32) {
        self.age = rescaled(self.age, doublings, LONG);
        self.usual_burst = rescaled(self.usual_burst.into(), doublings, u16::MAX.into()) as u16;
        (self.burst, self.late) = (0, 0);
    }

    pub fn pass(&mut self, gap: u32) {
        self.age = (self.age + gap).min(LONG);
    }

    /// The time since the stream's last arrival.
    pub fn silence(&self) -> u32 {
        self.age.saturating_sub(self.burst.into())
    }

    /// How far into its cycle the stream is, if nothing at all has arrived for `quiet`.
    pub fn elapsed(&self, quiet: u32) -> u32 {
        self.since(self.anchor, quiet)
    }

    pub fn restarts_on_activity(&self) -> bool {
        matches!(self.anchor, Anchor::End | Anchor::AnyArrival)
    }

    fn since(&self, anchor: Anchor, quiet: u32) -> u32 {
        match anchor {
            Anchor::Start => self.age,
            Anchor::Due => (self.age as i32 + i32::from(self.late)).max(0) as u32,
            Anchor::End => self.silence() + u32::from(self.usual_burst),
            Anchor::AnyArrival => quiet + u32::from(self.usual_burst),
        }
    }

    /// Takes in one more arrival of the burst. One too long to count is taken to have begun later.
    pub fn extend_burst(&mut self) {
        self.age = self.age.min(u16::MAX.into());
        self.burst = self.age as u16;
    }

    /// Compares how well each anchor foretold a burst that begins now, by the stream's `period`.
    pub fn vote(&mut self, period: &Interval, quiet: u32, slack: u32) {
        let tolerance = period.tolerance(slack);
        let error = |phase: &Self, anchor| {
            (phase.since(anchor, quiet).abs_diff(period.length)).min(tolerance)
        };
        let to_beat = error(self, self.anchor);
        for (index, anchor) in ANCHORS.into_iter().enumerate() {
            let error = error(self, anchor);
            // A hit against a miss says more than a closer hit.
            let weight = if error.max(to_beat) < tolerance { 1 } else { 3 };
            let votes = self.votes[index].saturating_add(weight * to_beat.cmp(&error) as i8);
            self.votes[index] = votes.max(-LEAD);
            if votes >= LEAD {
                (self.anchor, self.votes) = (anchor, [0; 4]);
                return;
            }
        }
    }

    /// Begins a burst, in a stream of that `period`.
    pub fn begin_burst(&mut self, period: u32) {
        let margin = period / 8;
        let error = (self.since(Anchor::Due, 0) + margin).checked_rem(period);
        let mut late = 0;
        if let Some(error) = error.filter(|&error| error < 2 * margin) {
            // A quarter of the error is put down to the phase itself, which thus follows drift.
            late = (error as i32 - margin as i32) * 3 / 4;
            if !self.restarts_on_activity() {
                self.usual_burst = approach(self.usual_burst.into(), self.burst.into(), 4) as u16;
            }
        }
        (self.age, self.burst, self.late) = (0, 0, late.try_into().unwrap_or(0));
    }
}
