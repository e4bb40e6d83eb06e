//! What is known of one source, or of one timer within a source.

use super::followers::Followers;
use super::interval::{Interval, ONCE};
use super::moment::{LONG, Moment, rescaled};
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
    /// None of its windows opens before this, so until then it need not be looked at.
    pub wait_until: u32,
    /// Its source, in two parts, since an `Option` would make each place four bytes larger.
    number: u16,
    has_source: bool,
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
        self.error + LONG * u32::from(self.interval.hits < 2 * ONCE)
    }
}

impl Stream {
    pub const FREE: Self = Self {
        phase: Phase::NEW,
        wait_until: 0,
        number: 0,
        has_source: false,
        role: Role::Free,
        bursts: 0,
        worth: 0,
        followers: [Followers::NONE; 2],
        intervals: [Interval::NONE; INTERVALS],
    };

    /// Starts afresh at a burst from `source`: as a timer, if it has a `period`.
    pub fn start(&mut self, source: Option<Source>, period: Option<Interval>, now: u32) {
        *self = Self::FREE;
        (self.phase.began, self.wait_until) = (now, now);
        (self.number, self.has_source) = (source.map_or(0, Source::number), source.is_some());
        self.role = Role::Rest;
        if let Some(period) = period {
            (self.role, self.intervals[0]) = (Role::Timer, period);
        }
    }

    pub fn source(&self) -> Option<Source> {
        self.has_source.then_some(Source::new(self.number))
    }

    pub fn is_for(&self, source: Option<Source>) -> bool {
        self.number == source.map_or(0, Source::number) && self.has_source == source.is_some()
    }

    pub fn rescale(&mut self, now: u32, doublings: i32) {
        self.phase.rescale(now, doublings);
        self.wait_until = now;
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
    pub fn is_regular(&self, now: u32) -> bool {
        let period = self.period();
        // A timer was picked from many that might have been, and so has more to prove.
        period.holds(if self.role == Role::Timer { 7 } else { 4 }, 2)
            && period.hits / ONCE >= self.bursts / 3
            && u32::from(period.jitter) <= period.length / 16
            && self.phase.age(now) / 8 <= period.length
    }

    /// Whether the place is in use. A timer's is not once it has stopped, or has proved to be none.
    /// It may miss up to three beats in a row, once it has kept enough.
    pub fn is_live(&self, now: u32) -> bool {
        let period = self.period();
        let beats = u32::from(period.hits / (2 * ONCE)).min(3) + 1;
        match self.role {
            Role::Free => false,
            Role::Rest => true,
            Role::Timer => {
                self.phase.age(now) <= period.length / 8 * (8 * beats + 1) && period.is_likely()
            }
        }
    }

    /// The interval that a burst beginning now would end. Of several, it is the one that has held
    /// most often.
    pub fn matching(&self, at: &Moment) -> Match {
        let gap = self.phase.elapsed(at);
        for (index, &interval) in self.intervals.iter().enumerate() {
            let error = gap.abs_diff(interval.length);
            if error < interval.tolerance(at.slack) {
                return Match {
                    index,
                    interval,
                    error,
                };
            }
        }
        Match::NONE
    }

    /// Whether a burst that begins now is one of its beats, though no interval foretold it. A timer
    /// then takes the new phase, where it would otherwise be lost and have to be found again.
    pub fn adopts(&self, at: &Moment) -> bool {
        let (period, age) = (self.period(), self.phase.age(at.now));
        // It is a little early, or other work has put it off. After a missed beat it may seem as
        // early as that, since the last burst that it took may have been another's.
        let most = (period.length / 8).min(2 * at.slack);
        period.hits >= 3 * ONCE
            && age + at.slack / 4 >= period.length
            && (age + most).checked_rem(period.length) <= Some(2 * most)
    }

    /// Notes an arrival. If that restarts its cycle, and began none of its bursts, the intervals that
    /// had run out were missed.
    pub fn overhear(&mut self, at: &Moment) {
        if self.phase.anchor == Anchor::AnyArrival {
            self.wait_until = at.now;
            if self.phase.began != at.now {
                let gap = self.phase.elapsed(at);
                self.intervals.iter_mut().for_each(|it| it.wait(gap));
            }
        }
    }

    /// Learns from a burst that begins now.
    pub fn begin_burst(&mut self, matched: &Match, at: &Moment) {
        let gap = self.phase.elapsed(at);
        let period = *self.period();
        // Against so small an error, no other anchor has anything to gain.
        if matched.error > at.slack / 16 && period.hits >= 2 * ONCE {
            self.phase.vote(&period, at);
        }
        self.phase.begin_burst(period.length, at);
        self.wait_until = at.now;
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
            self.intervals[changed] = Interval::new(gap, (gap / 64).min(at.slack / 4), ONCE - 1);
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
