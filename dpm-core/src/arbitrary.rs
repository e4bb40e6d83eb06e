//! Strategies for property tests. Every value is valid, and shrinks toward a plain one.

use crate::{Device, Duration, Goal, Limits, MAX_SLEEP_STATES, Priority, Reason};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

macro_rules! arbitrary {
    ($(#[$doc:meta])* $type:ty, $strategy:expr) => {
        $(#[$doc])*
        impl Arbitrary for $type {
            type Parameters = ();
            type Strategy = BoxedStrategy<Self>;

            fn arbitrary_with((): ()) -> Self::Strategy {
                $strategy.boxed()
            }
        }
    };
}

/// Three figures, times ten to one of the `exponents`.
fn decades(exponents: core::ops::RangeInclusive<i32>) -> impl Strategy<Value = f64> {
    (100..1000, exponents).prop_map(|(figures, exponent)| {
        let scale = f64::from(10u32.pow(exponent.unsigned_abs()));
        f64::from(figures) / 100.0 * if exponent < 0 { 1.0 / scale } else { scale }
    })
}

/// From 100 nW to 1 kW, and most often around a watt.
fn watts() -> impl Strategy<Value = f64> {
    prop_oneof![(1..=30).prop_map(f64::from), decades(-7..=2)]
}

arbitrary!(
    /// Mostly a few whole seconds, so that events coincide; otherwise up to 38 hours, with every
    /// order of magnitude as likely as the next.
    Duration,
    prop_oneof![
        1 => Just(Duration::ZERO),
        6 => (0..=12u64).prop_map(Duration::from_secs),
        2 => (0..=200u64).prop_map(Duration::from_secs),
        2 => (0..=37u32, 0..1u64 << 37)
            .prop_map(|(bits, value)| Duration::from_micros(value >> (37 - bits))),
    ]
);

arbitrary!(
    /// One in six is urgent.
    Priority,
    prop_oneof![5 => Just(Priority::Normal), 1 => Just(Priority::Urgent)]
);

arbitrary!(Reason, (0..8u8).prop_filter_map("over 7", Reason::new));

arbitrary!(
    /// Any of the four kinds, whether or not a given device can meet it.
    Goal,
    (
        prop_oneof![
            prop_oneof![9 => watts(), 1 => Just(0.0)].prop_map(Goal::price),
            (0..=20).prop_map(|step| Goal::weight(f64::from(step) / 20.0)),
            any::<Duration>().prop_map(|mean| Goal::mean_latency(mean.as_secs_f64() + 1e-6)),
            watts().prop_map(Goal::mean_power),
        ],
        option::of(any::<Duration>()),
    )
        .prop_filter_map("invalid goal", |(goal, horizon)| {
            Some(goal.ok()?.with_horizon(horizon.unwrap_or(Duration::DAY)))
        })
);

fn cycles_per_day() -> impl Strategy<Value = u32> {
    prop_oneof![1_000..20_000u32, 1..1_000u32]
}

arbitrary!(
    /// Each limit is set or left alone, independently. A hold is finite.
    Limits,
    (
        any::<Duration>(),
        option::weighted(0.3, any::<Duration>()),
        option::weighted(0.3, any::<Duration>()),
        option::weighted(0.3, option::weighted(0.9, prop_oneof![9 => cycles_per_day(), 1 => Just(0)])),
    )
        .prop_map(|(hold, max_wait, min_awake, cycles)| {
            let limits = Limits::new()
                .with_hold(hold * 3)
                .with_max_wait(max_wait.map(|wait| wait * 3))
                .with_min_awake(min_awake.unwrap_or_default());
            cycles.map_or(limits, |cycles| limits.with_cycles_per_day(cycles))
        })
);

/// The three figures of a late wake and of a refresh, as times; the interval of upkeep; and a
/// minimum time.
type StateQuirks = (
    [Option<[Duration; 3]>; 2],
    Option<Duration>,
    Option<Duration>,
);

/// A tail, and the quirks of each state.
type Quirks = (Option<Duration>, [StateQuirks; MAX_SLEEP_STATES]);

arbitrary!(
    /// From 100 nW to 1 kW, with one to four sleep states. Deeper ones need not be slower to leave.
    /// One in three has a tail, late wakes, refreshes, upkeep or minimum times.
    Device,
    (
        (watts(), 1..=3u8, any::<Duration>()),
        // A state's power in tenths of the one above; its entry and wake times; its cycle's energy
        // as time spent idle.
        vec((1..=9u8, any::<[Duration; 3]>()), 1..=MAX_SLEEP_STATES),
        any::<bool>(),
        option::weighted(0.1, cycles_per_day()),
        option::weighted(0.33, any::<Quirks>()),
    )
        .prop_filter_map("too much energy", |((idle, busy, service), states, deepens, rating, quirks)| {
            let mut builder = Device::builder()
                .idle_watts(idle)
                .busy_watts(idle * f64::from(busy))
                .service_secs(service.as_secs_f64())
                .deepens_asleep(deepens);
            let (mut watts, mut entry) = (idle, 0.0);
            let (tail, by_depth) = quirks.unwrap_or_default();
            builder = builder.tail_secs(tail.unwrap_or_default().as_secs_f64());
            for ((tenths, times), ([late, refresh], upkeep, min_time)) in states.into_iter().zip(by_depth) {
                let [step, wake, payback] = times.map(Duration::as_secs_f64);
                watts *= f64::from(tenths) / 10.0;
                entry = if deepens { entry + step } else { step };
                builder = builder
                    .sleep_watts(watts)
                    .entry_secs(entry)
                    .entry_joules(entry * idle)
                    .wake_secs(wake)
                    .wake_joules(payback * idle)
                    .min_time_secs(min_time.unwrap_or_default().as_secs_f64());
                if let Some([after, slower, dearer]) = late.map(|times| times.map(Duration::as_secs_f64)) {
                    builder = builder.late_wake(4.0 * after + 1.0, wake + slower, (payback + dearer) * idle);
                }
                if let Some([every, slower, dearer]) = refresh.map(|times| times.map(Duration::as_secs_f64)) {
                    builder = builder.refresh(8.0 * every + 1.0, wake + slower, (payback + dearer) * idle);
                }
                if let Some(every) = upkeep.map(|every| every.as_secs_f64() + 1.0) {
                    builder = builder.upkeep(every, every * watts / 4.0);
                }
            }
            rating.map_or(builder, |cycles| builder.cycles_per_day(cycles)).build().ok()
        })
);
