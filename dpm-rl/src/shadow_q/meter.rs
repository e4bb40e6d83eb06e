//! What the real device does, in the shadows' terms.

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
    /// Whether it has taken the last step, and has not yet woken.
    pub deep: bool,
    /// Idle periods to go before the caller is taken to block, unless requests overlap first.
    pub overlap_memory: u8,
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
            deep: false,
            overlap_memory: 0,
        }
    }

    /// Counts the time up to an event.
    #[inline(never)] // Called for each kind of event.
    pub fn catch_up(&mut self, cx: &Context<'_>, tick: Tick) {
        let time = tick.advance(&mut self.clock, cx.now());
        self.age = (self.age + time).min(Ticks::LONG);
        if self.pending == 0 {
            // A wake to go deeper is part of the next cycle.
            if !self.deep && !matches!(self.state, State::Waking(_)) {
                self.unsettled.energy += time;
            }
        } else if !self.state.is_awake() {
            let waiting = Ticks(time.0.saturating_mul(self.pending)).min(Ticks::LONG);
            self.lag += time;
            self.waited += waiting;
            // A shallow state's transitions are costed with that state, as they are for shadows.
            if self.deep || matches!(self.state, State::Asleep(_)) {
                self.unsettled.waiting += waiting;
            }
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

    /// Takes in an arrival that found no request pending.
    ///
    /// Returns how long an always-on device would have idled before it. That follows from the real
    /// lag, so errors in the service time do not add up.
    pub fn arrive_alone(&mut self) -> Ticks {
        self.overlap_memory = self.overlap_memory.saturating_sub(1);
        self.waited = Ticks::ZERO;
        let lag = core::mem::take(&mut self.lag);
        self.age - self.emptied + lag
    }

    /// Takes in an arrival that joined others, and returns the same idle time.
    pub fn join(&mut self, cx: &Context<'_>, model: &Model) -> Ticks {
        self.overlap_memory = u8::MAX;
        let lag = self.lag;
        if lag > Ticks::ZERO {
            let mut ahead = u64::from(self.service) * u64::from(self.pending.saturating_sub(1));
            if self.state == State::Busy {
                let served = cx.now().as_micros().wrapping_sub(cx.since().as_micros());
                ahead = ahead.wrapping_sub(served.min(self.service.into()));
            }
            self.lag = lag.min(model.count(Duration::from_micros(ahead)));
            self.unsettled.waiting += self.lag;
        }
        lag - self.lag
    }

    /// Whether the caller seems to wait for each answer. Its next request then follows a pause that
    /// is the same under every rule, and no rule's lag shortens its idle time.
    pub fn seems_to_block(&self) -> bool {
        self.overlap_memory == 0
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
