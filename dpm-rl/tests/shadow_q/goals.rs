//! The governor's promise, as an invariant over random devices and traffic.

use crate::random::{Case, Random};
use crate::*;
use dpm_rl::{Context, Device, Event, Governor, Sleep};
use proptest::prelude::*;

/// Sleeps at once, as deeply as it can, and holds for as long as it may, at any price.
struct Reckless(Governor);

impl Policy for Reckless {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let (at, depth) = (cx.now(), cx.device().deepest());
        self.0.bound_sleep(Some(Sleep { at, depth }), cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.0.bound_wake(None, cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        if self.0.is_due(event, cx) {
            self.0.observe(cx);
        }
    }

    fn governor(&self) -> Option<&Governor> {
        Some(&self.0)
    }
}

/// From one emptying of the queue to the next.
#[derive(Clone, Copy, Default)]
struct Period {
    end: f64,
    secs: f64,
    joules: f64,
    requests: f64,
    latency: f64,
    longest_queue: f64,
    slept: bool,
    /// The highest price in force, and what the governor said was owed at the end.
    price: f32,
    owed: f64,
}

fn periods(case: &Case, policy: impl Policy) -> Vec<Period> {
    let mut simulation = case.scenario().start(policy);
    let (mut all, mut open, mut before) = (Vec::new(), Period::default(), [0.0; 4]);
    open.price = f32::MAX;
    while let Some(now) = simulation.step() {
        let manager = simulation.manager();
        let (stats, governor) = (manager.stats(), manager.policy().governor());
        let price = governor.map_or(0.0, Governor::price);
        open.longest_queue = open.longest_queue.max(manager.pending().into());
        open.slept |= !manager.state().is_awake();
        if manager.pending() == 0 && stats.served() as f64 > before[2] {
            let totals = [
                now.as_secs_f64(),
                stats.total_joules(),
                stats.served() as f64,
                stats.total_latency().as_secs_f64(),
            ];
            let [secs, joules, requests, latency] = [0, 1, 2, 3].map(|i| totals[i] - before[i]);
            let (end, owed) = (totals[0], governor.map_or(0.0, Governor::owed).into());
            all.push(Period {
                end,
                secs,
                joules,
                requests,
                latency,
                owed,
                ..open
            });
            (before, open) = (totals, Period::default());
        }
        open.price = open.price.max(price);
    }
    all
}

/// The greatest sum of any run of `excesses`.
fn worst_stretch(excesses: impl Iterator<Item = f64>) -> f64 {
    let sums = excesses.scan(0.0, |sum: &mut f64, excess| {
        *sum = sum.max(0.0) + excess;
        Some(*sum)
    });
    sums.fold(0.0, f64::max)
}

/// Checks that no stretch overspends by more than `cap` and `overrun`, no run from the start by more
/// than `overrun`, and that the governor owns up to every debt. `whole` is the run's allowance.
fn assert_kept(
    periods: &[Period],
    excess: impl Fn(&Period) -> f64,
    cap: f64,
    overrun: f64,
    whole: f64,
) {
    let rounding = 1e-6 * (whole + overrun);
    let worst = worst_stretch(periods.iter().map(&excess));
    assert!(
        worst <= cap + overrun + rounding,
        "{worst} in a stretch, against {cap} + {overrun}"
    );
    let mut debt = 0.0;
    for period in periods {
        debt += excess(period);
        assert!(
            debt <= overrun + rounding,
            "{debt} since the start, against {overrun}"
        );
        assert!(
            debt <= period.owed + rounding,
            "{debt} is owed, not {}",
            period.owed
        );
    }
}

fn check_latency<P: Policy>(seed: u64, make: impl Fn(&Device, Goal) -> P) {
    let random = &mut Random::new(seed);
    let case = Case::new(random);
    let (device, horizon) = (&case.device, case.horizon.as_secs_f64());
    let delays = (0..=device.deepest()).map(|depth| {
        device.sleep_state(depth).entry.time
            + device.min_time(depth)
            + device.dearest_wake(depth).time
    });
    let (delay, service) = (
        delays.max().unwrap().as_secs_f64(),
        device.service_time().as_secs_f64(),
    );
    let target =
        secs(service * random.between(0.8, 3.0) + delay * random.between(1e-3, 10.0)).as_secs_f64();
    let goal = Goal::mean_latency(target)
        .unwrap()
        .with_horizon(case.horizon);
    let own = periods(&case, make(device, goal));

    let excess = |period: &Period| period.latency - target * period.requests;
    let in_horizon = |first: usize| {
        let end = own[first].end + horizon;
        let count = own[first..].partition_point(|period| period.end < end) + 1;
        own[first..]
            .iter()
            .take(count)
            .map(|period| period.requests)
            .sum::<f64>()
    };
    let cap = target * (0..own.len()).map(in_horizon).fold(0.0, f64::max);
    // One sleep delays each request by its transitions, and by the queue that has built up.
    let exposures = own.iter().filter(|period| period.slept);
    let exposure =
        exposures.map(|period| period.requests * (delay + period.longest_queue * service));
    let fallback = worst_stretch(periods(&case, AlwaysOn).iter().map(excess));
    let overrun = exposure.fold(0.0, f64::max) + fallback;
    assert_kept(&own, excess, cap, overrun, target * case.trace.len() as f64);
}

fn check_power<P: Policy>(seed: u64, make: impl Fn(&Device, Goal) -> P) {
    let random = &mut Random::new(seed);
    let case = Case::new(random);
    let free = case
        .scenario()
        .run(make(&case.device, Goal::price(0.0).unwrap()))
        .totals;
    let target = (free.mean_power_w() * random.between(0.8, 4.0) * 1e12).ceil() / 1e12;
    let goal = Goal::mean_power(target).unwrap().with_horizon(case.horizon);
    // A start that is far too lavish drives the ledger to its floor.
    let goal = goal.with_starting_price(if random.one_in(2) { 1e6 } else { 0.0 });
    let own = periods(&case, make(&case.device, goal));

    let excess = |period: &Period| period.joules - target * period.secs;
    let cap = target * case.horizon.as_secs_f64();
    let exposure = own
        .iter()
        .filter(|period| period.price > 0.0)
        .map(|period| period.joules);
    let at_price_0 = own
        .split(|period| period.price > 0.0)
        .map(|run| worst_stretch(run.iter().map(excess)));
    let overrun = cap + exposure.fold(0.0, f64::max) + at_price_0.fold(0.0, f64::max);
    assert_kept(
        &own,
        excess,
        cap,
        overrun,
        target * free.duration.as_secs_f64(),
    );
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn a_mean_latency_is_kept_around_shadow_q(seed: u64) {
        check_latency(seed, ShadowQ::new);
        check_latency(seed, ShadowQ::forecasting::<4>);
    }

    #[test]
    fn a_mean_latency_is_kept_around_a_policy_that_is_bad_on_purpose(seed: u64) {
        check_latency(seed, |device, goal| Reckless(Governor::new(device, goal)));
    }

    #[test]
    fn a_mean_power_is_kept_around_shadow_q(seed: u64) {
        check_power(seed, ShadowQ::new);
        check_power(seed, ShadowQ::forecasting::<4>);
    }
}
