//! Measures the traffic, and what wakes really cost.
//!
//! Idle times and waits are the real ones. So bursts, holds, slow wakes and callers that block all
//! show in the same few means, and none needs a detector.

use super::counts::RATES;
use super::units::secs;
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

/// Sums for an explanation. Times are in microseconds, and wrap.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Totals {
    /// The idling, and the sleeps, that the break-even timeout would have had.
    pub break_even_idling: u64,
    pub break_even_sleeps: u64,
    /// Waiting beyond always-on's, summed over requests.
    pub break_even_waiting: u64,
    pub real_waiting: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meter {
    pub last_arrival: Instant,
    /// The gap at which a sleep begins to save energy, and the mean of the last few gaps.
    pub scale: f32,
    pub mean_gap: f32,
    /// The rate of traffic that those make.
    rate: u8,
    /// In microseconds: the mean of the last few services, and when an always-on device, and one
    /// under the break-even timeout, would finish the work so far.
    service: u64,
    always_on_until: u64,
    break_even_until: u64,
    /// The manager's total latency when the queue was last empty, plus always-on's since.
    unavoidable: u64,
    wake: Option<Wake>,
    pub totals: Totals,
}

impl Meter {
    pub const fn new(device: &Device) -> Self {
        let scale = scale(device).as_secs_f32();
        Self {
            last_arrival: Instant::ZERO,
            scale,
            mean_gap: 4.0 * scale,
            rate: 2,
            service: device.service_time().as_micros(),
            always_on_until: 0,
            break_even_until: 0,
            unavoidable: 0,
            wake: None,
            totals: Totals {
                break_even_idling: 0,
                break_even_sleeps: 0,
                break_even_waiting: 0,
                real_waiting: 0,
            },
        }
    }

    /// Starts from the manager's present totals, which a migrated snapshot may have brought.
    pub fn start(&mut self, cx: &Context<'_>) {
        let (stats, totals) = (cx.stats(), &mut self.totals);
        add(
            &mut totals.break_even_idling,
            stats.time(State::Idle).as_micros(),
        );
        totals.break_even_sleeps = stats.cycles();
        (self.last_arrival, self.break_even_until) = (cx.now(), cx.now().as_micros());
        self.unavoidable = stats.total_latency().as_micros();
    }

    /// The present rate of traffic, from 0 for the busiest. It is Khan and Rinner's workload state.
    pub fn rate(&self) -> usize {
        usize::from(self.rate) % RATES
    }

    pub fn set_mean_gap(&mut self, gap: f32) {
        let (mut bound, mut rate) = (self.scale, 0);
        while usize::from(rate) < RATES - 1 && gap > bound {
            (bound, rate) = (bound + bound, rate + 1);
        }
        (self.mean_gap, self.rate) = (gap, rate);
    }

    /// Takes in an arrival, and returns the gap before it.
    pub fn arrive(&mut self, is_first: bool, cx: &Context<'_>) -> f32 {
        let gap = secs(cx.now() - core::mem::replace(&mut self.last_arrival, cx.now()));
        // One night must not outweigh the next hundred gaps.
        self.set_mean_gap(
            self.mean_gap + (within(gap, 0.0, 32.0 * self.scale) - self.mean_gap) / 8.0,
        );

        self.follow_rivals(cx.device(), cx.now().as_micros());
        if is_first {
            self.wake = Wake::awaited(cx);
        } else if let Some(wake) = &mut self.wake {
            wake.requests = wake.requests.saturating_add(1);
            if !cx.state().is_awake() {
                wake.gaps += within(gap, 0.0, self.scale);
            }
        }
        gap
    }

    /// Gives the arrival to an always-on device, and to one under the break-even timeout.
    fn follow_rivals(&mut self, device: &Device, now: u64) {
        let (state, totals) = (device.sleep_state(0), &mut self.totals);
        if let Some(idle) = now.checked_sub(self.break_even_until) {
            let timeout = state.break_even.max(device.tail()).as_micros();
            add(&mut totals.break_even_idling, idle.min(timeout));
            self.break_even_until = now;
            if idle > timeout {
                add(&mut totals.break_even_sleeps, 1);
                let entering = state.entry.time.as_micros().saturating_sub(idle - timeout);
                add(
                    &mut self.break_even_until,
                    entering.wrapping_add(state.wake.time.as_micros()),
                );
            }
        }
        self.always_on_until = self.always_on_until.max(now);
        add(&mut self.always_on_until, self.service);
        add(&mut self.break_even_until, self.service);
        add(
            &mut totals.break_even_waiting,
            self.break_even_until.wrapping_sub(self.always_on_until),
        );
        add(
            &mut self.unavoidable,
            self.always_on_until.wrapping_sub(now),
        );
    }

    pub fn awake(&mut self, cx: &Context<'_>) {
        if let (Some(wake), Some(since)) = (&mut self.wake, cx.waiting_since()) {
            wake.lag = secs(cx.now() - since);
        }
    }

    /// The wait through an outage, or a ban on wakes, is not what a sleep costs.
    pub fn disregard_wake(&mut self) {
        self.wake = None;
    }

    pub fn served(&mut self, count: u32, took: Duration) {
        // A lock is no service, and a batch does not say what one takes.
        if count == 1 && !took.is_zero() {
            self.service = (self.service - self.service / 8).wrapping_add(took.as_micros() / 8);
        }
    }

    /// Ends a busy period, and returns what its wake cost, if it began with one.
    pub fn end_busy(&mut self, cx: &Context<'_>) -> Option<Wakes> {
        let latency = cx.stats().total_latency().as_micros();
        let waited = latency.saturating_sub(core::mem::replace(&mut self.unavoidable, latency));
        // Services may have been shorter than their mean.
        self.always_on_until = self.always_on_until.min(cx.now().as_micros());
        let wake = self.wake.take().filter(|_| cx.state().is_awake())?;
        add(&mut self.totals.real_waiting, waited);
        let waited = within(secs(Duration::from_micros(waited)), wake.stated, f32::MAX);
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

impl Wake {
    /// The wake that a first request must wait for, unless one is under way.
    fn awaited(cx: &Context<'_>) -> Option<Self> {
        let (device, now) = (cx.device(), cx.now());
        let (depth, entry) = match cx.state() {
            State::Entering(depth) => (depth, device.sleep_state(depth).entry.time),
            State::Asleep(depth) => (depth, Duration::ZERO),
            _ => return None,
        };
        let stay = now - cx.since();
        let wake_at = stay.max(entry + device.min_time(depth));
        let stated = wake_at - stay + cx.wake_after(depth, wake_at - entry).time;
        Some(Self {
            stated: secs(stated),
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

fn add(sum: &mut u64, more: u64) {
    *sum = sum.wrapping_add(more);
}
