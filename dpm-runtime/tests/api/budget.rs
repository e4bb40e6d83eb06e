//! One goal for several parts.

use crate::rig::{MODEM, Rig, RunTo, secs};
use dpm_runtime::{Budget, Consumer, Managed, blocking};
use dpm_traits::{
    ConfigError, Context, Duration, Goal, Instant, Policy, Power, PowerManager, Sleep, State,
    Target,
};

/// Draws a milliwatt, and as much again at a price of 1 mJ/s: the square root, as with batches.
#[derive(Default)]
struct Load {
    price_w: f64,
    joules: f64,
    until: Instant,
}

impl Consumer for Load {
    fn attojoules(&mut self, now: Instant) -> u128 {
        let watts = 1e-3 + (1e-3 * self.price_w).sqrt().min(0.1);
        self.joules += watts * (now - self.until).as_secs_f64();
        self.until = now;
        (self.joules * 1e18) as u128
    }

    fn set_price(&mut self, _: Instant, price: Goal) {
        let Target::Price(price) = price.target() else {
            panic!("{price:?} is no price")
        };
        self.price_w = price.as_watts();
    }
}

/// Goes on for so many days, and returns the parts' mean power in them.
fn run(budget: &mut Budget, [a, b]: &mut [Load; 2], days: u32) -> f64 {
    let (start, before_j) = (a.until, a.joules + b.joules);
    let mut now = start;
    while now < start + Duration::DAY * days {
        now = budget.update(now, &mut [a, b]);
    }
    assert_eq!(a.price_w, b.price_w);
    (a.joules + b.joules - before_j) / (a.until - start).as_secs_f64()
}

fn mean_power(watts: f64) -> Goal {
    Goal::mean_power(watts).unwrap()
}

#[test]
fn the_baseline_and_the_parts_together_keep_each_goal_in_turn() {
    let baseline = Power::from_picowatts(1_000_000_000);
    let mut budget = Budget::new(mean_power(5e-3))
        .unwrap()
        .with_baseline(baseline);
    let mut parts = Default::default();
    for watts in [5e-3, 40e-3, 4e-3] {
        budget.set_goal(mean_power(watts)).unwrap();
        run(&mut budget, &mut parts, 2);
        let share = (1e-3 + run(&mut budget, &mut parts, 5)) / watts;
        assert!((0.99..1.01).contains(&share), "{watts}: {share}");
        assert!(budget.is_kept());
    }
}

#[test]
fn a_goal_out_of_reach_is_said_to_be_and_a_new_one_forgives_most_of_the_debt() {
    let (mut budget, mut parts) = (Budget::new(mean_power(1e-3)).unwrap(), Default::default());
    run(&mut budget, &mut parts, 30);
    assert!(!budget.is_kept() && parts[0].price_w == 0.0);

    budget.set_goal(mean_power(4e-3)).unwrap();
    run(&mut budget, &mut parts, 2);
    assert!(budget.is_kept() && parts[0].price_w > 0.0);
}

#[test]
fn a_long_time_of_plenty_pays_for_less_than_a_horizon_of_excess() {
    let (mut budget, mut parts) = (Budget::new(mean_power(1.0)).unwrap(), Default::default());
    run(&mut budget, &mut parts, 30);
    budget.set_goal(mean_power(4e-3)).unwrap();
    assert!(run(&mut budget, &mut parts, 1) < 2.0 * 4e-3);
}

#[test]
fn extreme_goals_counts_and_clocks_overflow_nothing() {
    struct Wild(u128);
    impl Consumer for Wild {
        fn attojoules(&mut self, _: Instant) -> u128 {
            self.0 = self.0.rotate_left(37) ^ 1;
            self.0
        }
        fn set_price(&mut self, _: Instant, _: Goal) {}
    }
    for (watts, horizon) in [
        (1e-12, Duration::ZERO),
        (1.8e7, Duration::MAX),
        (1e-12, Duration::MAX),
    ] {
        let budget = Budget::new(mean_power(watts).with_horizon(horizon)).unwrap();
        let (mut budget, mut part) = (
            budget.with_baseline(Power::from_picowatts(u64::MAX)),
            Wild(1),
        );
        for micros in [0, 1, u64::MAX / 2, 7, u64::MAX - 1].repeat(20) {
            let now = Instant::from_micros(micros);
            assert!(budget.update(now, &mut [&mut part]) > now);
        }
        assert_eq!(budget.price(), Some(Power::from_picowatts(0)));
    }
}

#[test]
fn only_a_price_or_a_mean_power_is_a_goal_for_a_board() {
    let latency = Goal::mean_latency(1.0).unwrap();
    assert!(Budget::new(latency).is_err());
    let mut budget = Budget::new(mean_power(1.0)).unwrap();
    assert!(budget.set_goal(latency).is_err() && budget.goal() == mean_power(1.0));
}

/// Sleeps at once while waiting is free, and otherwise never.
#[derive(Clone)]
struct Thrifty(bool);

impl Policy for Thrifty {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.0.then_some(Sleep {
            at: cx.now(),
            depth: 0,
        })
    }

    fn set_goal(&mut self, goal: Goal, _: &Context<'_>) -> Result<(), ConfigError> {
        self.0 = Ok(goal) == Goal::price(0.0);
        Ok(())
    }
}

#[test]
fn both_kinds_of_managed_are_counted_and_hear_the_price() {
    let rig = Rig::default();
    let manager = || PowerManager::new(&MODEM, Thrifty(false), Instant::ZERO);
    let modem = Managed::new(rig.driver("modem"), manager(), &rig.clock);
    let flash = blocking::Managed::new(rig.driver("flash"), manager(), || rig.clock.now());
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());

    // Either part alone is within the goal.
    let mut budget = Budget::new(mean_power(1.5).with_horizon(secs(100))).unwrap();
    for second in 0..60 {
        tasks.run_to(second);
        budget.update(rig.clock.now(), &mut [&mut &modem, &mut &flash]);
        if modem.manager().state() != State::Idle {
            break;
        }
    }
    assert_eq!(modem.manager().state(), State::Asleep(0));
    assert!(flash.manager().policy().0);
}
