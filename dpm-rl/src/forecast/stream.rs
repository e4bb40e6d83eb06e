//! What is known of one source, or of one timer within a source.

use super::followers::Followers;
use super::interval::{Interval, LONG, ONCE, rescaled};
use super::phase::{Anchor, Phase};
use dpm_traits::Source;
use serde::{Deserialize, Serialize};

/// The counts fade when they cover this many bursts, so a timer that stops is soon forgotten.
const MEMORY: u8 = 24;

const INTERVALS: usize = 4;

/// What a burst that was foretold adds to a stream's worth.
pub(super) const REWARD: u8 = 4;

/// Which of its source's arrivals a stream takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    /// None: the place is free.
    Free,
    /// Those on the beat of its period.
    Timer,
    /// Those that no timer takes.
    Rest,
}

/// Bursts of arrivals, and the gaps that recur between them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Stream {
    pub phase: Phase,
    pub source: Option<Source>,
    pub role: Role,
    /// A faded count of its bursts.
    bursts: u8,
    /// What it has foretold while places were short.
    pub worth: u8,
    /// What follows the first arrival of a burst, and what follows the others.
    pub followers: [Followers; 2],
    /// Those that have held most often come first.
    pub intervals: [Interval; INTERVALS],
}

/// The interval that foretold a burst, as it was beforehand.
#[derive(Clone, Copy)]
pub(super) struct Match {
    index: usize,
    pub interval: Interval,
    pub error: u32,
}

impl Match {
    pub const NONE: Self = Self {
        index: INTERVALS,
        interval: Interval::NONE,
        error: LONG,
    };

    /// Lower is better: the closer beat, but one that has held twice before any that has not.
    pub fn rank(&self) -> u32 {
        self.error
            + if self.interval.hits < 2 * ONCE {
                LONG
            } else {
                0
            }
    }
}

impl Stream {
    pub const FREE: Self = Self {
        phase: Phase::NEW,
        source: None,
        role: Role::Free,
        bursts: 0,
        worth: 0,
        followers: [Followers::NONE; 2],
        intervals: [Interval::NONE; INTERVALS],
    };

    pub fn rescale(&mut self, doublings: i32) {
        self.phase.rescale(doublings);
        for interval in &mut self.intervals {
            interval.length = rescaled(interval.length, doublings, LONG);
            interval.jitter = rescaled(interval.jitter.into(), doublings, u16::MAX.into()) as u16;
        }
    }

    /// The interval that has held most often.
    pub fn period(&self) -> &Interval {
        &self.intervals[0]
    }

    /// Whether its period is sharp and common enough to be called a timer's.
    pub fn is_regular(&self) -> bool {
        let period = self.period();
        // A timer was picked from many that might have been, and so has more to prove.
        period.holds(if self.role == Role::Timer { 7 } else { 4 }, 2)
            && period.hits / ONCE >= self.bursts / 3
            && u32::from(period.jitter) <= period.length / 16
            && self.phase.age / 8 <= period.length
    }

    /// Whether a timer has stopped, or never was one. It may miss up to three beats in a row, once
    /// it has kept enough.
    pub fn has_lapsed(&self) -> bool {
        let period = self.period();
        let beats = u32::from(period.hits / (2 * ONCE)).min(3) + 1;
        self.phase.age > period.length / 8 * (8 * beats + 1) || !period.is_likely()
    }

    /// The interval that a burst beginning now would end, after `quiet` without any arrival. Of
    /// several, it is the one that has held most often.
    pub fn matching(&self, quiet: u32, slack: u32) -> Match {
        let gap = self.phase.elapsed(quiet);
        for (index, &interval) in self.intervals.iter().enumerate() {
            let error = gap.abs_diff(interval.length);
            if error < interval.tolerance(slack) {
                return Match {
                    index,
                    interval,
                    error,
                };
            }
        }
        Match::NONE
    }

    /// Whether a burst beginning now could be this timer's, put off by other work. The timer then
    /// takes the new phase, where it would otherwise be lost and have to be found again.
    pub fn may_have_slipped(&self, slack: u32) -> bool {
        let (period, age) = (self.period(), self.phase.age);
        let most = (period.length / 8).min(2 * slack);
        // After a missed beat it may also be early: the last burst taken may have been another's.
        period.holds(3, 4)
            && age >= period.length
            && (age + most).checked_rem(period.length) <= Some(2 * most)
    }

    /// Whether a burst beginning now would fall half way to the next beat. A timer that was found
    /// while it missed every other beat learns its true period from those.
    pub fn is_half_way(&self, slack: u32) -> bool {
        let period = self.period();
        period.is_usual() && self.phase.age.abs_diff(period.length / 2) < slack / 16
    }

    /// Notes an arrival that begins none of its bursts, after `quiet` without any.
    pub fn overhear(&mut self, quiet: u32) {
        if self.phase.anchor == Anchor::AnyArrival {
            let gap = self.phase.elapsed(quiet);
            self.intervals.iter_mut().for_each(|it| it.wait(gap));
        }
    }

    /// Learns from a burst that begins after `quiet` without any arrival.
    pub fn begin_burst(&mut self, matched: &Match, quiet: u32, slack: u32) {
        let gap = self.phase.elapsed(quiet);
        let period = *self.period();
        // Against so small an error, no other anchor has anything to gain.
        if matched.error > slack / 16 && period.hits >= 2 * ONCE {
            self.phase.vote(&period, quiet, slack);
        }
        self.phase.begin_burst(period.length);
        if matched.interval.is_likely() {
            self.worth = self.worth.saturating_add(REWARD);
        }

        self.bursts = self.bursts.saturating_add(1);
        let fade = self.bursts >= MEMORY;
        if fade {
            self.bursts -= MEMORY / 4;
        }
        for (index, interval) in self.intervals.iter_mut().enumerate() {
            if interval.length == 0 {
                break;
            } else if index == matched.index {
                interval.hit(gap);
            } else {
                interval.wait(gap);
            }
            // An interval that has not held fades at each burst, so the oldest makes way first.
            if fade || interval.hits < ONCE {
                interval.fade();
            }
        }

        let mut changed = matched.index;
        if changed == INTERVALS && gap < LONG {
            changed -= 1;
            self.intervals[changed] = Interval::new(gap, (gap / 64).min(slack / 4), ONCE - 1);
        }
        while let Some([before, interval]) =
            self.intervals.get_mut(changed.wrapping_sub(1)..=changed)
            && interval.hits > before.hits
        {
            core::mem::swap(before, interval);
            changed -= 1;
        }
    }
}
