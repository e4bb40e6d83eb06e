//! What the real device does, in the shadows' terms.

use super::callers::Callers;
use super::model::{Model, Usage};
use super::ticks::{Tick, Ticks};
use dpm_traits::{Context, Duration, Instant, State};
use serde::{Deserialize, Serialize};

/// All as of the last event that it was shown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Meter {
    /// The start of that event's tick.
    pub clock: Instant,
    /// The time since the last arrival, or since the start.
    pub age: Ticks,
    /// The age at which the queue became empty.
    pub emptied: Ticks,
    pub lag: Ticks,
    /// The sum of the pending requests' waits for this wake.
    pub waited: Ticks,
    /// What it has used since the guard last asked.
    pub unsettled: Usage,
    /// The mean measured service time, in microseconds, since it may be far shorter than a tick.
    pub service: u32,
    pub pending: u32,
    pub state: State,
    pub callers: Callers,
}

/// Service counts for at most this, which is 36 minutes.
const MOST_SERVICE: u64 = i32::MAX as u64;

impl Meter {
    pub const fn new(service: Duration) -> Self {
        Self {
            clock: Instant::ZERO,
            age: Ticks::ZERO,
            emptied: Ticks::ZERO,
            lag: Ticks::ZERO,
            waited: Ticks::ZERO,
            unsettled: Usage::NONE,
            service: if service.as_micros() < MOST_SERVICE {
                service.as_micros()
            } else {
                MOST_SERVICE
            } as u32,
            pending: 0,
            state: State::Idle,
            callers: Callers::NEW,
        }
    }

    /// Counts the time up to an event.
    #[inline(never)] // Called for each kind of event.
    pub fn catch_up(&mut self, cx: &Context<'_>, tick: Tick) {
        let time = tick.advance(&mut self.clock, cx.now());
        self.age = (self.age + time).min(Ticks::LONG);
        if self.pending == 0 {
            if self.state.is_awake() {
                self.unsettled.energy += time;
            }
        } else if !self.state.is_awake() {
            let waiting = Ticks(time.0.saturating_mul(self.pending)).min(Ticks::LONG);
            self.lag += time;
            self.waited += waiting;
            self.unsettled.waiting += waiting;
        }
        (self.pending, self.state) = (cx.pending(), cx.state());
    }

    /// When the last arrival is `age` old, or the last event's tick if it already was then.
    #[inline(never)] // Each copy of the 64-bit sums takes 60 bytes.
    pub fn when(&self, age: Ticks, tick: Tick) -> Instant {
        self.clock + tick.span(age - self.age)
    }

    /// How old the last arrival is, or was, at `instant`; zero if it came later.
    #[inline(never)] // Each copy takes 80 bytes.
    pub fn age_at(&self, instant: Instant, model: &Model) -> Ticks {
        let arrival = (self.clock.as_micros()).wrapping_sub(model.tick.span(self.age).as_micros());
        model.count(instant - Instant::from_micros(arrival))
    }

    /// The age is kept short of its limit, or the idle time could not be seen to pass.
    #[inline]
    pub fn begin_idle(&mut self) {
        self.age = self.age.min(Ticks::LONG >> 1);
        self.emptied = self.age;
    }

    pub fn time_service(&mut self, count: u32, took: Duration) {
        let mut mean = Ticks(self.service);
        mean.approach(
            Ticks(took.as_micros().min(MOST_SERVICE) as u32).per(count),
            3,
        );
        self.service = mean.0;
    }

    /// Takes in the end of a wake.
    #[inline]
    pub fn end_wake(&mut self) {
        let count = self.pending.min(u8::MAX.into());
        self.callers.woken = count as u8;
        // Those that waited have not fallen silent if the last came within their mean spacing.
        if count > 1 && self.age < (self.waited * 2).per(count * (count + 1)) {
            self.callers.judge(false);
        }
    }

    /// Takes in an arrival that found no request pending.
    ///
    /// Returns how long an always-on device would have idled before it. That follows from the real
    /// lag, so errors in the service time do not add up.
    pub fn arrive_alone(&mut self) -> Ticks {
        let (pause, lag) = (self.age - self.emptied, core::mem::take(&mut self.lag));
        self.callers.overlap_memory = self.callers.overlap_memory.saturating_sub(1);
        if self.callers.woken > 0 {
            self.callers.judge(pause < lag);
        }
        self.waited = Ticks::ZERO;
        pause + lag
    }

    /// Takes in an arrival that joined others, and returns the same idle time.
    pub fn join(&mut self, cx: &Context<'_>, model: &Model) -> Ticks {
        self.callers.overlap_memory = u8::MAX;
        let lag = self.lag;
        if lag > Ticks::ZERO {
            if self.callers.woken > 0 {
                let is_answered = self.pending <= self.callers.woken.into();
                self.callers.judge(is_answered && self.age < lag * 2);
            }
            self.lag = Ticks::ZERO;
            // A caller that blocks has been put off by the lag, and does not wait for it again.
            if !self.state.is_awake() || !self.callers.may_block() {
                let mut ahead = u64::from(self.service) * u64::from(self.pending.saturating_sub(1));
                if self.state == State::Busy {
                    let served = cx.now().as_micros().wrapping_sub(cx.since().as_micros());
                    ahead = ahead.wrapping_sub(served.min(self.service.into()));
                }
                self.lag = lag.min(model.count(Duration::from_micros(ahead)));
                self.unsettled.waiting += self.lag;
            }
        }
        lag - self.lag
    }

    /// Carries on in `tick`, of which there are 2^`doublings` as many.
    pub fn rescale(&mut self, doublings: i32, tick: Tick, now: Instant) {
        // What was only the rounding of a long tick must not become many short ones.
        tick.advance(&mut self.clock, now);
        self.lag = self.lag - Ticks((doublings > 0).into());
        self.unsettled.rescale(doublings);
        for ticks in [
            &mut self.age,
            &mut self.emptied,
            &mut self.lag,
            &mut self.waited,
        ] {
            ticks.rescale(doublings);
        }
    }
}
