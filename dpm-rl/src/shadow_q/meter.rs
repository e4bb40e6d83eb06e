//! Measures the traffic, and what wakes really cost.
//!
//! Idle times and waits are the real ones. So bursts, holds, slow wakes and callers that block all
//! show in the same few means, and none needs a detector.

use super::counts::RATES;
use dpm_traits::math::within;
use dpm_traits::{Context, Device, Duration, Instant, State};
use serde::{Deserialize, Serialize};

/// The means follow about this many wakes.
const MEMORY: f32 = 50.0;

/// Means over recent wakes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Wakes {
    /// How many times over a wake's stated time is waited, by all the requests that it delays.
    pub crowd: f32,
    /// Their waiting beyond that: in a hold, in the backlog, or for a slow wake.
    pub waiting: f32,
    /// How long the work is put off.
    pub lag: f32,
    /// The part of that for which an awake device would have idled, as requests kept coming.
    pub shared: f32,
    /// How many wakes the means stand for.
    pub weight: f32,
}

impl Wakes {
    pub const NONE: Self = Self {
        crowd: 1.0,
        waiting: 0.0,
        lag: 0.0,
        shared: 0.0,
        weight: 0.0,
    };

    pub fn add(&mut self, wake: &Self) {
        self.weight = within(self.weight + 1.0, 1.0, MEMORY);
        let step = 1.0 / self.weight;
        self.crowd += step * (wake.crowd - self.crowd);
        self.waiting += step * (wake.waiting - self.waiting);
        self.lag += step * (wake.lag - self.lag);
        self.shared += step * (wake.shared - self.shared);
    }

    /// Trusts the means so much less, and not at all once they stand for no wake.
    pub fn fade(&mut self, share: f32) {
        self.weight *= share;
        if self.weight < 0.5 {
            *self = Self::NONE;
        }
    }
}

/// The wake that began the present busy period.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Wake {
    /// How long its first request would wait by the device's figures, and how long it did.
    stated: f32,
    lag: f32,
    /// The gaps between the requests that waited for it, each up to what a sleep would have cost.
    gaps: f32,
    requests: u16,
}

/// Sums for an explanation.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Totals {
    /// The microseconds of idling, and the sleeps, that the break-even timeout would have had.
    pub break_even_idling: i64,
    pub break_even_sleeps: u64,
    /// Waiting beyond always-on's, summed over requests.
    pub break_even_waiting: Duration,
    pub real_waiting: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meter {
    pub last_arrival: Instant,
    /// The mean of the last few gaps between arrivals, and of the last few services.
    pub mean_gap: Duration,
    service: Duration,
    /// When an always-on device, and one under the break-even timeout, would finish the work so far.
    always_on_until: Instant,
    break_even_until: Instant,
    /// The manager's total latency when the queue was last empty, plus always-on's since.
    unavoidable: Duration,
    wake: Option<Wake>,
    pub totals: Totals,
}

impl Meter {
    pub const fn new(device: &Device) -> Self {
        Self {
            last_arrival: Instant::ZERO,
            mean_gap: Duration::from_micros(scale(device).as_micros().saturating_mul(4)),
            service: device.service_time(),
            always_on_until: Instant::ZERO,
            break_even_until: Instant::ZERO,
            unavoidable: Duration::ZERO,
            wake: None,
            totals: Totals {
                break_even_idling: 0,
                break_even_sleeps: 0,
                break_even_waiting: Duration::ZERO,
                real_waiting: Duration::ZERO,
            },
        }
    }

    /// Starts from the manager's present totals, which a migrated snapshot may have brought.
    pub fn start(&mut self, cx: &Context<'_>) {
        let (stats, totals) = (cx.stats(), &mut self.totals);
        totals.add_idling(stats.time(State::Idle));
        totals.break_even_sleeps = stats.cycles();
        (self.last_arrival, self.break_even_until) = (cx.now(), cx.now());
        self.unavoidable = stats.total_latency();
    }

    /// The present rate of traffic, from 0 for the busiest. It is Khan and Rinner's workload state.
    pub fn rate(&self, device: &Device) -> usize {
        let (mut bound, mut rate) = (scale(device), 0);
        while rate < RATES - 1 && self.mean_gap > bound {
            (bound, rate) = (bound + bound, rate + 1);
        }
        rate
    }

    /// Takes in an arrival, and returns the gap before it.
    pub fn arrive(&mut self, is_first: bool, cx: &Context<'_>) -> Duration {
        let gap = cx.now() - core::mem::replace(&mut self.last_arrival, cx.now());
        // One night must not outweigh the next hundred gaps.
        approach(&mut self.mean_gap, gap.min(scale(cx.device()) * 32));
        self.follow_rivals(cx.device(), cx.now());
        if is_first {
            self.wake = Wake::awaited(cx);
        } else if let Some(wake) = &mut self.wake {
            wake.requests = wake.requests.saturating_add(1);
            if !cx.state().is_awake() {
                wake.gaps += gap.min(scale(cx.device())).as_secs_f32();
            }
        }
        gap
    }

    /// Gives the arrival to an always-on device, and to one under the break-even timeout.
    fn follow_rivals(&mut self, device: &Device, now: Instant) {
        let (state, totals, mut ready) = (device.sleep_state(0), &mut self.totals, now);
        let sleep_at = self.break_even_until + state.break_even.max(device.tail());
        if now > self.break_even_until {
            totals.add_idling(now.min(sleep_at) - self.break_even_until);
        }
        if now > sleep_at {
            totals.break_even_sleeps = totals.break_even_sleeps.wrapping_add(1);
            ready = now.max(sleep_at + state.entry.time) + state.wake.time;
        }
        self.always_on_until = self.always_on_until.max(now) + self.service;
        self.break_even_until = self.break_even_until.max(ready) + self.service;
        totals.break_even_waiting += self.break_even_until - self.always_on_until;
        self.unavoidable += self.always_on_until - now;
    }

    pub fn awake(&mut self, cx: &Context<'_>) {
        if let (Some(wake), Some(since)) = (&mut self.wake, cx.waiting_since()) {
            wake.lag = (cx.now() - since).as_secs_f32();
        }
    }

    pub fn served(&mut self, count: u32, took: Duration) {
        // A lock is no service, and a batch does not say what one takes.
        if count == 1 && !took.is_zero() {
            approach(&mut self.service, took);
        }
    }

    /// Ends a busy period, and returns what its wake cost, if it began with one.
    pub fn begin_idle(&mut self, cx: &Context<'_>) -> Option<Wakes> {
        let latency = cx.stats().total_latency();
        let waited = latency.saturating_sub(core::mem::replace(&mut self.unavoidable, latency));
        // Services may have been shorter than their mean.
        self.always_on_until = self.always_on_until.min(cx.now());
        let wake = self.wake.take().filter(|_| cx.state().is_awake())?;
        self.totals.real_waiting += waited;
        let waited = within(waited.as_secs_f32(), wake.stated, f32::MAX);
        let crowd = within(waited / wake.stated, 1.0, wake.requests.into());
        Some(Wakes {
            crowd,
            waiting: waited - crowd * wake.stated,
            lag: wake.lag,
            // A caller that blocks is only put off, and then idles for as long. So a wake must be
            // shared to save idling, and a hold saves only the gaps that it has gathered.
            shared: match wake.requests {
                1 => 0.0,
                _ if wake.lag < 2.0 * wake.stated => wake.lag,
                _ => wake.gaps,
            },
            weight: 1.0,
        })
    }
}

impl Totals {
    fn add_idling(&mut self, time: Duration) {
        self.break_even_idling = self
            .break_even_idling
            .wrapping_add_unsigned(time.as_micros());
    }
}

impl Wake {
    /// The wake that a first request must wait for, unless one is under way.
    fn awaited(cx: &Context<'_>) -> Option<Self> {
        let (device, now) = (cx.device(), cx.now());
        let (depth, asleep_at) = match cx.state() {
            State::Entering(depth) => (depth, cx.since() + device.sleep_state(depth).entry.time),
            State::Asleep(depth) => (depth, cx.since()),
            _ => return None,
        };
        let wake_at = now.max(asleep_at + device.min_time(depth));
        let ready = wake_at + cx.wake_after(depth, wake_at - asleep_at).time;
        Some(Self {
            stated: (ready - now).as_secs_f32(),
            lag: 0.0,
            gaps: 0.0,
            requests: 1,
        })
    }
}

/// The gap at which a sleep begins to save energy.
pub const fn scale(device: &Device) -> Duration {
    device.break_even().saturating_add(device.tail())
}

/// Moves a mean an eighth of the way to `sample`.
fn approach(mean: &mut Duration, sample: Duration) {
    let eighth = |span: Duration| Duration::from_micros(span.as_micros() / 8);
    *mean = *mean - eighth(*mean) + eighth(sample);
}
