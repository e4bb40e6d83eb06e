//! Plans are checked against what a manager counts when it carries them out.

extern crate std;

use super::costs::Terms;
use super::descent::{next_step, resting, wake_to_deepen};
use super::histogram::{self, Histogram};
use super::plan::{Plan, cheapest};
use crate::shadow_q::log2::Log2;
use crate::shadow_q::tests::run;
use dpm_traits::{
    Context, Device, Duration, Instant, Limits, Policy, PowerManager, Priority, Sleep,
};
use proptest::prelude::*;
use std::vec::Vec;

/// Follows a plan to the letter.
struct Following(Plan);

impl Policy for Following {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let (depth, time) = self.0.steps().next()?;
        let at = cx.empty_since()? + cx.device().tail() + time;
        Some(next_step(
            self.0,
            Sleep { at, depth },
            &|step, _| step.at,
            cx,
        ))
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        (cx.waiting_since()).or_else(|| wake_to_deepen(resting(cx)?, self.sleep(cx)?, cx))
    }
}

/// The joules and the priced waiting of `plan`, over so many idle periods of each bin.
fn real_cost(device: &Device, plan: Plan, periods: &[(usize, u32)], price: f64) -> f64 {
    let cost = |&(bin, count): &(usize, u32)| {
        let end = Instant::ZERO + device.tail() + histogram::time(bin);
        let trace = [Instant::ZERO, end].map(|at| (at, Priority::Normal));
        let manager = run(device, Limits::new(), &trace, Following(plan));
        let stats = manager.stats();
        f64::from(count) * (stats.total_joules() + price * stats.total_latency().as_secs_f64())
    };
    periods.iter().map(cost).sum()
}

/// Every plan whose steps are taken at once, or just after one of the `periods`.
fn all_plans(device: &Device, periods: &[(usize, u32)]) -> Vec<Plan> {
    let mut plans = std::vec![(Plan::NONE, 0)];
    for depth in 0..=device.deepest() {
        for (plan, earliest) in plans.clone() {
            let bins = periods.iter().map(|period| period.0).chain([0]);
            plans.extend(bins.filter(|&bin| bin >= earliest).map(|bin| {
                let edge = Log2::of_micros(histogram::edge(bin));
                (plan.with_step(depth, edge), bin + 1)
            }));
        }
    }
    plans.into_iter().map(|(plan, _)| plan).collect()
}

prop_compose! {
    /// Its wakes and its tail are short beside its idle periods, or a wake to go deeper could meet the
    /// next request by luck.
    fn device()(
        steps in prop::collection::vec((1.5..30.0, 1.5..30.0, 1.0..10.0), 2..5),
        tail in prop_oneof![Just(0.0), 0.01..0.1],
        deepens_asleep in any::<bool>(),
    ) -> Device {
        let mut builder = Device::builder()
            .idle_watts(1.0).busy_watts(1.0).service_secs(0.0)
            .tail_secs(tail).deepens_asleep(deepens_asleep);
        let (mut watts, mut joules, mut wake) = (1.0, 0.1, 1e-5);
        for (saving, effort, slowness) in steps {
            (watts, joules, wake) = (watts / saving, joules * effort, wake * slowness);
            builder = builder.sleep_watts(watts).wake_secs(wake).wake_joules(joules);
        }
        builder.build().unwrap()
    }
}

proptest! {
    #[test]
    fn no_plan_costs_less_in_a_manager_than_the_one_chosen(
        device in device(),
        // From half a second to five days.
        periods in prop::collection::vec((18..38usize, 1..100u32), 1..5),
        price in prop_oneof![Just(0.0), (0.0..6.0).prop_map(|decades| 10f64.powf(decades))],
    ) {
        let mut idle_times = Histogram::EMPTY;
        for &(bin, count) in &periods {
            (0..count).for_each(|_| _ = idle_times.add(histogram::time(bin)));
        }
        let picowatts = Log2::of((price * 1e12) as u64);
        let terms = Terms {
            price: picowatts,
            wake_price: picowatts,
            hold: Log2::of_micros(Duration::ZERO),
            has_followers: false,
        };
        let manager = PowerManager::new(&device, Following(Plan::NONE), Instant::ZERO);
        let chosen = cheapest(&idle_times, terms, &manager.context());

        let cost = |plan| real_cost(&device, plan, &periods, price);
        let least = all_plans(&device, &periods).into_iter().map(cost).fold(f64::MAX, f64::min);
        prop_assert!(cost(chosen) <= 1.01 * least, "{:?}: {} J for {} J", chosen, cost(chosen), least);
    }
}
