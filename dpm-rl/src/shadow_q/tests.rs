//! Tests that need to see inside. Those of behaviour are in `tests/shadow_q`.

extern crate std;

use super::ShadowQ;
use super::guard::Guard;
use super::log2::Log2;
use super::model::{Price, Usage};
use super::rules::scores::{RULES, RuleId};
use super::ticks::Ticks;
use dpm_traits::{
    Command, Context, Device, Duration, Event, Goal, Instant, Limits, Policy, PowerManager,
    Priority, Sleep, State,
};
use proptest::prelude::*;
use std::vec::Vec;

/// Times in the tests are whole multiples of every tick that their devices can have.
const UNIT_MICROS: u64 = 8192;

fn units(count: u64) -> Duration {
    Duration::from_micros(count * UNIT_MICROS)
}

/// A learner that follows one rule throughout, and adds up what that rule's shadow was charged.
struct Forced {
    inner: ShadowQ,
    rule: RuleId,
    charged: u64,
}

impl Forced {
    fn new(device: &Device, price: f64, rule: RuleId) -> Self {
        Self {
            inner: ShadowQ::new(device, Goal::price(price).unwrap()),
            rule,
            charged: 0,
        }
    }

    fn tick_joules(&self) -> f64 {
        self.inner.learner.model.tick_energy.value() as f64 * 1e-18
    }
}

impl Policy for Forced {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        // A timeout ends on a tick, and so can a request here. That request would be in time, where
        // the rest of its tick is not.
        let mut sleep = self.inner.sleep(cx)?;
        sleep.at = sleep.at - Duration::from_micros(1);
        Some(sleep)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.inner.wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        self.inner.on_event(event, cx);
        let learner = &mut self.inner.learner;
        // Times here are whole ticks, so the wake needs no rounding up.
        learner.model.wake = (learner.model).count(cx.device().sleep_state(u8::MAX).wake.time);
        self.charged += u64::from(learner.scores.of(self.rule).0);
        learner.scores.regrets = [Ticks::ZERO; RULES];
        learner.scores.leader = self.rule;
        learner.guard = Guard::with_credit(Ticks::LONG);
        (
            learner.meter.callers.trust,
            learner.meter.callers.overlap_memory,
        ) = (u8::MAX, u8::MAX);
        // Puts off the review, which would fade the charge.
        learner.chances = Ticks::ZERO;
    }
}

prop_compose! {
    fn device()(
        entry in 0..450u64,
        wake in 1..450u64,
        service in 0..150u64,
        transition_watts in 2.0..20.0,
        tail in prop_oneof![Just(0), 0..900u64],
        min_time in prop_oneof![Just(0), 0..900u64],
    ) -> Device {
        let [entry, wake, service, tail, min_time] =
            [entry, wake, service, tail, min_time].map(|count| units(count).as_secs_f64());
        Device::builder()
            .idle_watts(11.0).busy_watts(12.0).service_secs(service).tail_secs(tail)
            .sleep_watts(1.0).entry_secs(entry).entry_joules(entry * transition_watts)
            .wake_secs(wake).wake_joules(wake * transition_watts + 1.0).min_time_secs(min_time)
            .build()
            .unwrap()
    }
}

/// Runs of bursts, of middling gaps, and of a timer that jitters and misses.
fn gaps() -> impl Strategy<Value = Vec<u64>> {
    let tick = (0..20u64, prop::sample::select(&[1, 1, 1, 1, 2, 5][..]));
    let timer = (250..10_000u64, prop::collection::vec(tick, 4..14)).prop_map(|(period, ticks)| {
        let gap = |(jitter, periods)| period * periods + jitter;
        ticks.into_iter().map(gap).collect()
    });
    let run = prop_oneof![
        prop::collection::vec(0..150u64, 1..15),
        prop::collection::vec(0..4_500u64, 1..15),
        timer
    ];
    prop::collection::vec(run, 1..9).prop_map(|runs| runs.concat())
}

/// A last, urgent request ends every hold.
fn trace(gaps: &[u64], urgent_every: usize) -> Vec<(Instant, Priority)> {
    let mut now = Instant::ZERO;
    let gaps = [&[0], gaps, &[150_000]].concat();
    Vec::from_iter((1usize..).zip(&gaps).map(|(count, &gap)| {
        now += units(gap);
        match count == gaps.len() || count.is_multiple_of(urgent_every) {
            true => (now, Priority::Urgent),
            false => (now, Priority::Normal),
        }
    }))
}

/// Serves `trace` in the device's stated times. The simulator is published after this crate, so
/// tests that ship with it cannot use that.
pub(super) fn run<'a, P: Policy>(
    device: &'a Device,
    limits: Limits,
    trace: &[(Instant, Priority)],
    policy: P,
) -> PowerManager<P, &'a Device> {
    let mut manager = PowerManager::new(device, policy, Instant::ZERO).with_limits(limits);
    let (mut trace, mut done) = (trace.iter().peekable(), None);
    while trace.peek().is_some() || manager.pending() > 0 {
        let arrival = trace.peek().map(|request| request.0);
        let now = Instant::earliest(arrival, done.or(manager.poll_at())).unwrap();
        match done.take_if(|done| *done == now).map(|_| manager.state()) {
            Some(State::Busy) => manager.served(now),
            Some(State::Entering(_)) => manager.asleep(now),
            Some(_) => manager.awake(now),
            None => {}
        }
        while let Some(&(_, priority)) = trace.next_if(|request| request.0 == now) {
            manager.request_with(now, priority).unwrap();
        }
        if done.is_none() && (trace.peek().is_some() || manager.pending() > 0) {
            done = (manager.poll(now)).map(|command| match (command, manager.state()) {
                (Command::Sleep(depth), _) => now + device.sleep_state(depth).entry.time,
                (_, State::Waking(depth)) => now + device.sleep_state(depth).wake.time,
                _ => now + device.service_time(),
            });
        }
    }
    manager
}

/// Energy beyond serving and sleeping, and the price of latency beyond `always_on`'s.
fn avoidable_joules(
    manager: &PowerManager<Forced, &Device>,
    price: f64,
    always_on: Duration,
) -> f64 {
    let (stats, asleep) = (manager.stats(), manager.device().sleep_state(u8::MAX).power);
    let not_busy = (stats.elapsed() - stats.time(State::Busy)).as_secs_f64();
    stats.total_joules() - stats.joules(State::Busy) - not_busy * asleep.as_watts()
        + price * (stats.total_latency() - always_on).as_secs_f64()
}

struct AlwaysOn;

impl Policy for AlwaysOn {
    fn sleep(&self, _: &Context<'_>) -> Option<Sleep> {
        None
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_shadow_costs_what_its_rule_costs_in_a_manager(
        device in device(),
        gaps in gaps(),
        price in prop_oneof![0.01..2.0, 2.0..100.0],
        hold in prop_oneof![Just(0), 1..20_000u64],
        urgent_every in prop_oneof![Just(usize::MAX), 1..9usize],
    ) {
        let trace = trace(&gaps, urgent_every);
        let limits = Limits::new().with_hold(units(hold));
        let always_on = run(&device, limits, &trace, AlwaysOn).stats().total_latency();
        for rule in RuleId::ALL.into_iter().skip(1).filter(|&rule| hold > 0 || rule < RuleId::EconomicBatch) {
            let manager = run(&device, limits, &trace, Forced::new(&device, price, rule));
            let real = avoidable_joules(&manager, price, always_on);
            let tick = manager.policy().tick_joules();
            let shadow = manager.policy().charged as f64 * tick;
            // Each request's waiting is rounded down to a tick's cost.
            let tolerance = 0.01 * real + trace.len() as f64 * tick;
            prop_assert!((shadow - real).abs() < tolerance, "{:?}: {} J for {} J", rule, shadow, real);
        }
    }

    #[test]
    fn waiting_is_priced_rightly_however_long(waiting in 1..1u32 << 29, shift in 0..29u32, eighths in -200..120) {
        let (waiting, price) = (Ticks(waiting >> shift), Price::new(Log2(eighths << 13)));
        let exact = f64::from(waiting.0) * (f64::from(eighths) / 8.0).exp2();
        let exact = exact.min(Ticks::MOST_COST.0.into());
        let cost = price.cost(Usage { waiting, ..Usage::NONE });
        prop_assert!((f64::from(cost.0) - exact).abs() <= 3.0 + 0.005 * exact, "{:?} for {}", cost, exact);
    }

    #[test]
    fn logarithms_are_good_to_a_thousandth(value in 1..1u64 << 61, shift in 0..64u32) {
        let value = (value >> shift).max(1);
        let log = Log2::of(value);
        prop_assert!((f64::from(log.0) / 65_536.0 - (value as f64).log2()).abs() < 0.001);
        prop_assert!(log.value().abs_diff(value) <= value / 1000);
    }
}

#[test]
fn logarithms_saturate_at_both_ends() {
    assert_eq!(Log2::of(0).value(), 0);
    assert_eq!((Log2::of(0) + Log2::of(u64::MAX)).value(), 0);
    assert_eq!(Log2::bits(64).value(), u64::MAX);
    assert_eq!(Log2::bits(61).value(), 1 << 61);
    assert_eq!([-2, -1, 0].map(|bits| Log2::bits(bits).value()), [0, 1, 1]);
}

#[test]
fn it_fits_a_kibibyte_with_its_manager() {
    let bytes = size_of::<PowerManager<ShadowQ>>();
    // Its five pointers are narrower on a microcontroller.
    assert!(bytes - 5 * (size_of::<usize>() - 4) <= 1024, "{bytes}");
}
