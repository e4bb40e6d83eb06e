//! One goal for several parts.

use crate::rig::{MODEM, Rig, RunTo, secs};
use dpm_runtime::{Budget, Consumer, Managed, blocking};
use dpm_traits::{
    ConfigError, Context, Duration, Goal, Instant, Policy, Power, PowerManager, Share, Sleep,
    State, Target,
};

const DAY_S: f64 = 86_400.0;

/// Draws a milliwatt, and as much again at a price of 1 mJ/s: the square root, as with batches.
#[derive(Clone, Default)]
struct Load {
    price_w: f64,
    /// What all its optional work would draw, and the share of that which is skipped.
    optional_w: f64,
    skipped: f64,
    joules: f64,
    until: Instant,
}

impl Consumer for Load {
    fn attojoules(&mut self, now: Instant) -> u128 {
        let watts =
            1e-3 + (1e-3 * self.price_w).sqrt().min(0.1) + self.optional_w * (1.0 - self.skipped);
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

    fn set_optional_share(&mut self, _: Instant, share: Share) {
        self.skipped = 1.0 - f64::from(share.as_fraction());
    }
}

/// Goes on for so many days, calling `before` ahead of each update. Returns the parts' mean power.
fn run_with(
    budget: &mut Budget,
    [a, b]: &mut [Load; 2],
    days: u32,
    mut before: impl FnMut(&mut Budget, [&mut Load; 2]),
) -> f64 {
    let (start, before_j) = (a.until, a.joules + b.joules);
    let mut now = start;
    while now < start + Duration::DAY * days {
        before(budget, [a, b]);
        now = budget.update(now, &mut [a, b]);
    }
    assert_eq!(a.price_w, b.price_w);
    (a.joules + b.joules - before_j) / (a.until - start).as_secs_f64()
}

fn run(budget: &mut Budget, parts: &mut [Load; 2], days: u32) -> f64 {
    run_with(budget, parts, days, |_, _| {})
}

fn mean_power(watts: f64) -> Goal {
    Goal::mean_power(watts).unwrap()
}

fn board(goal: Goal) -> (Budget, [Load; 2]) {
    (Budget::new(goal).unwrap(), Default::default())
}

#[test]
fn the_baseline_and_the_parts_together_keep_each_goal_in_turn() {
    let (budget, mut parts) = board(mean_power(5e-3));
    let mut budget = budget.with_baseline(Power::from_picowatts(1_000_000_000));
    for watts in [5e-3, 40e-3, 4e-3] {
        budget.set_goal(mean_power(watts)).unwrap();
        run(&mut budget, &mut parts, 14);
        let share = (1e-3 + run(&mut budget, &mut parts, 14)) / watts;
        assert!((0.99..1.01).contains(&share), "{watts}: {share}");
        assert!(budget.is_kept());
    }
}

#[test]
fn the_right_starting_price_is_kept_from_the_first_day() {
    let (mut budget, mut parts) = board(mean_power(3e-3).with_starting_price(0.25e-3));
    assert!((run(&mut budget, &mut parts, 1) / 3e-3 - 1.0).abs() < 0.001);
}

#[test]
fn a_goal_out_of_reach_is_said_to_be_and_a_new_one_repays_all_of_the_debt() {
    let (mut budget, mut parts) = board(mean_power(1e-3));
    let debt = (run(&mut budget, &mut parts, 30) - 1e-3) * 30.0 * DAY_S;
    assert!(!budget.is_kept() && parts[0].price_w == 0.0);
    assert!((f64::from(budget.owed_joules()) / debt - 1.0).abs() < 1e-3);

    budget.set_goal(mean_power(4e-3)).unwrap();
    let repaid = (4e-3 - run(&mut budget, &mut parts, 60)) * 60.0 * DAY_S;
    assert!((repaid / debt - 1.0).abs() < 0.01, "{repaid} J of {debt}");
    assert!(budget.is_kept() && parts[0].price_w > 0.0);
}

#[test]
fn a_long_time_of_plenty_pays_for_one_horizon_of_excess_and_one_more_is_borrowed() {
    let (mut budget, mut parts) = board(mean_power(1.0));
    run(&mut budget, &mut parts, 30);
    budget.set_goal(mean_power(4e-3)).unwrap();
    assert!(run(&mut budget, &mut parts, 10) < 1.2 * 4e-3);
}

#[test]
fn optional_work_is_skipped_only_as_far_as_price_0_cannot_afford_it() {
    let (mut budget, mut parts) = board(mean_power(5e-3));
    // All of a day's optional work comes in three hours.
    let before_w = run_with(&mut budget, &mut parts, 20, |budget, [a, _]| {
        a.optional_w = if a.until.as_secs_f64() % DAY_S < DAY_S / 8.0 {
            16e-3
        } else {
            0.0
        };
        assert_eq!(budget.optional_share(), Share::ALL);
    });
    let after_w = run_with(&mut budget, &mut parts, 60, |budget, [a, _]| {
        a.optional_w = 20e-3;
        assert!(budget.optional_share() > Share::NONE);
    });
    assert!((parts[0].skipped - 0.85).abs() < 0.01 && parts[0].price_w == 0.0);
    assert!((before_w + 3.0 * after_w) / 4.0 < 1.03 * 5e-3);
}

#[test]
fn a_gauge_in_whole_percent_keeps_wrong_figures_from_adding_up() {
    const CAPACITY_J: f64 = 10e-3 * 400.0 * DAY_S;
    for truth in [0.8, 1.3] {
        let (mut budget, mut parts) = board(mean_power(10e-3));
        let counted_w = run_with(&mut budget, &mut parts, 380, |budget, [a, b]| {
            let left = (100.0 - 100.0 * truth * (a.joules + b.joules) / CAPACITY_J).ceil() / 100.0;
            (budget.set_charge((left * CAPACITY_J) as f32, CAPACITY_J as f32)).unwrap();
            assert_eq!(budget.optional_share(), Share::ALL);
        });
        assert!(
            (truth * counted_w / 10e-3 - 1.0).abs() < 0.02,
            "{counted_w} W at {truth}"
        );
    }
}

#[test]
fn a_new_battery_or_a_bad_reading_buys_nothing() {
    let (mut budget, mut parts) = board(mean_power(4e-3));
    budget.set_charge(1e3, 1e5).unwrap();
    run(&mut budget, &mut parts, 1);
    let owed = budget.owed_joules();
    budget.set_charge(1e5, 1e5).unwrap();
    for (joules, capacity) in [(f32::NAN, 1e5), (1.0, 0.0), (1.0, f32::INFINITY)] {
        assert!(budget.set_charge(joules, capacity).is_err());
    }
    assert!(owed > 0.0 && budget.owed_joules() == owed);
}

#[test]
fn under_a_price_the_charge_sets_the_price_and_then_the_share() {
    let (mut budget, [mut part, _]) = board(Goal::price(8e-3).unwrap());
    for (joules, price_w, skipped) in [
        (100.0, 8e-3, 0.0),
        (95.0, 4e-3, 0.0),
        (90.0, 0.0, 0.0),
        (45.0, 0.0, 0.75),
        (10.0, 0.0, 1.0),
    ] {
        budget.set_charge(joules, 100.0).unwrap();
        budget.update(Instant::ZERO, &mut [&mut part]);
        assert!(
            part.price_w == price_w && (part.skipped - skipped).abs() < 1e-4,
            "{joules} J"
        );
    }
}

#[test]
fn a_snapshot_carries_the_debt_and_the_price_through_a_reset() {
    let (mut budget, mut parts) = board(mean_power(3e-3));
    run(&mut budget, &mut parts, 2);
    let mut buffer = [0; Budget::SNAPSHOT_BYTES];
    let snapshot = budget.save(&mut buffer).unwrap();

    // The clock and the parts' counts start again from zero.
    let (mut restored, mut fresh_parts) = board(mean_power(3e-3));
    assert!(restored.restore(&snapshot[..snapshot.len() - 1]).is_err());
    restored.restore(snapshot).unwrap();
    assert!(budget.owed_joules() > 0.0 && restored.owed_joules() == budget.owed_joules());
    let ratio = run(&mut restored, &mut fresh_parts, 1) / run(&mut budget, &mut parts, 1);
    assert!((ratio - 1.0).abs() < 1e-3, "{ratio}");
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
    for second in 0..600 {
        tasks.run_to(second);
        budget.update(rig.clock.now(), &mut [&mut &modem, &mut &flash]);
        if modem.manager().state() != State::Idle {
            break;
        }
    }
    assert_eq!(modem.manager().state(), State::Asleep(0));
    assert!(flash.manager().policy().0);
}
