//! Random devices, traces and limits, and a policy that does anything.

use dpm_sim::log::{Tags, TraceBuilder};
use dpm_sim::{Request, Scenario, Trace};
use dpm_traits::{Context, Device, Duration, Event, Instant, Limits, Policy, Sleep};
use proptest::option::weighted;
use proptest::prelude::*;
use rand_core::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

/// In milliseconds. Whole seconds make arrivals fall exactly on timeouts.
pub fn gaps(most: usize) -> impl Strategy<Value = Vec<u64>> {
    let gap = prop_oneof![
        0..3_000u64,
        0..200_000u64,
        (0..30u64).prop_map(|secs| secs * 1000)
    ];
    prop::collection::vec(gap, 0..most)
}

#[derive(Debug)]
pub struct Setup {
    pub device: Device,
    pub trace: Trace,
    limits: Limits,
    blocking: bool,
}

impl Setup {
    pub fn any() -> impl Strategy<Value = Self> {
        (device(), trace(), limits(), prop::bool::weighted(0.1)).prop_map(
            |(device, trace, limits, blocking)| Self {
                device,
                trace,
                limits,
                blocking,
            },
        )
    }

    pub fn scenario(&self) -> Scenario<'_> {
        let mut scenario = Scenario::new(&self.device, &self.trace).with_limits(self.limits);
        scenario.blocking = self.blocking;
        scenario
    }
}

fn secs(most: u32) -> impl Strategy<Value = f64> {
    (0..=most).prop_map(f64::from)
}

/// One or two sleep states, each with any of a real part's features.
fn device() -> impl Strategy<Value = Device> {
    let features = (
        weighted(0.3, (secs(60), secs(9), secs(50))),
        weighted(0.3, (secs(40), secs(9))),
        weighted(0.3, secs(25)),
    );
    let states = prop::collection::vec((secs(2), secs(4), secs(20), features), 1..=2);
    (secs(2), weighted(0.4, secs(12)), any::<bool>(), states).prop_map(
        |(service, tail, deepens, states)| {
            let awake = Device::builder().idle_watts(1.0).busy_watts(2.0);
            let mut device = (awake.service_secs(service / 2.0))
                .tail_secs(tail.unwrap_or(0.0))
                .deepens_asleep(deepens);
            let (mut watts, mut entry) = (1.0, 0.0);
            for (longer, wake, joules, (late, upkeep, min_time)) in states {
                (watts, entry) = (watts / 4.0, entry + longer);
                device = (device
                    .sleep_watts(watts)
                    .entry_secs(entry)
                    .entry_joules(entry))
                .wake_secs(wake)
                .wake_joules(wake + joules)
                .min_time_secs(min_time.unwrap_or(0.0));
                if let Some((after, slower, more)) = late {
                    device =
                        device.late_wake(after + 1.0, wake + slower, wake + slower + joules + more);
                }
                if let Some((every, joules)) = upkeep {
                    device = device.upkeep(every + 1.0, joules);
                }
            }
            device.build().unwrap()
        },
    )
}

fn trace() -> impl Strategy<Value = Trace> {
    let extras = (
        0..5u64,
        prop::bool::weighted(0.15),
        weighted(0.6, 0..120u64),
    );
    let has_each = [0.2, 0.2, 0.4].map(prop::bool::weighted);
    (gaps(30), prop::collection::vec(extras, 30), has_each).prop_map(|(gaps, extras, has_each)| {
        let [has_services, has_urgent, has_deadlines] = has_each;
        let (mut builder, mut arrival) = (TraceBuilder::default(), Instant::ZERO);
        for (&gap, (service, urgent, deadline)) in [0].iter().chain(&gaps).zip(extras) {
            arrival += Duration::from_millis(gap);
            let request = Request {
                arrival,
                service: has_services.then(|| Duration::from_secs(service)),
                urgent: has_urgent && urgent,
            };
            let tags = Tags {
                deadline: deadline.filter(|_| has_deadlines).map(Duration::from_secs),
                ..Tags::default()
            };
            builder.push_tagged(request, tags);
        }
        builder.finish()
    })
}

fn limits() -> impl Strategy<Value = Limits> {
    let time = |odds, most: u64| weighted(odds, (0..most).prop_map(Duration::from_secs));
    (
        time(0.6, 200),
        time(0.15, 60),
        time(0.2, 20),
        weighted(0.2, 500..9_000u32),
    )
        .prop_map(|(hold, max_wait, min_awake, cycles)| {
            (Limits::new().with_hold(hold.unwrap_or_default()))
                .with_max_wait(max_wait)
                .with_min_awake(min_awake.unwrap_or_default())
                .with_cycles_per_day(cycles)
        })
}

/// Sleeps, goes deeper, holds and wakes early at random, and so now and then hits on a good trick.
pub struct Erratic {
    random: SplitMix64,
    bits: u64,
}

impl Erratic {
    pub fn new(seed: u64) -> Self {
        Self {
            random: SplitMix64::seed_from_u64(seed),
            bits: 0,
        }
    }

    /// Often zero or endless, from five of the bits.
    fn time(&self, shift: u32) -> Option<Duration> {
        match self.bits >> shift & 31 {
            ..12 => Some(Duration::ZERO),
            12..20 => None,
            steps => Some(Duration::from_secs(5 * (steps - 19))),
        }
    }
}

impl Policy for Erratic {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.time(0)?,
            depth: (self.bits >> 20 & 1) as u8,
        })
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        match cx.waiting_since() {
            Some(oldest) => Some(oldest + self.time(5)?),
            None => Some(cx.since() + self.time(10).filter(|time| !time.is_zero())?),
        }
    }

    fn on_event(&mut self, _: Event, _: &Context<'_>) {
        self.bits = self.random.next_u64();
    }
}
