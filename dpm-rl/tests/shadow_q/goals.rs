//! What every goal promises, on random devices and traffic.
//!
//! `DPM_GOAL_CASES` sets the number of cases, and `DPM_GOAL_SEED` the first one's seed.

use crate::cases::{Case, Random};
use crate::*;
use dpm_rl::{Device, Stats, Target};
use dpm_sim::Totals;

const CASES: u64 = 50;
const HIGHEST_PRICE: f64 = 1.8e7;

/// How far over its target a mean may end.
const TOLERANCE: f64 = 1.03;
/// A mean this many times another is markedly worse.
const MARKEDLY: f64 = 1.25;

#[test]
fn shadow_q_keeps_every_goal() {
    check_seeds(seeds("DPM_GOAL", CASES), ShadowQ::new);
}

#[test]
fn so_does_shadow_q_with_a_forecast() {
    check_seeds(seeds("DPM_GOAL", CASES), ShadowQ::forecasting::<8>);
}

#[test]
fn requests_are_held_in_a_shallow_state() {
    check_seeds([4534, 1351, 1905, 3952], ShadowQ::new);
}

#[test]
fn a_power_target_saves_for_the_idling_that_an_empty_cycle_budget_forces() {
    check_seeds([1067, 2214], ShadowQ::new);
}

#[test]
fn a_power_target_always_saves_for_that_on_one_cycle_a_day() {
    check_seeds([1079, 2410], ShadowQ::new);
}

#[test]
fn a_wake_to_go_deeper_leaves_a_token_for_the_next_gap() {
    check_seeds([3869], ShadowQ::new);
}

#[test]
fn a_token_is_kept_for_a_whole_gap_and_not_spent_on_the_end_of_one() {
    check_seeds([1819, 4674], ShadowQ::new);
}

#[test]
fn a_power_target_forgets_the_cost_of_waiting_once_the_price_is_0() {
    check_seeds([2775, 4668, 4803, 1616], ShadowQ::new);
}

#[test]
fn a_long_hold_makes_a_deeper_state_pay() {
    check_seeds([3029, 4586, 4220], ShadowQ::new);
}

#[test]
fn a_state_is_passed_over_if_its_wake_would_be_late() {
    check_seeds([2080, 4882], ShadowQ::new);
}

#[test]
fn a_hold_goes_on_until_there_is_a_token() {
    check_seeds([3013, 3983, 2559], ShadowQ::new);
}

#[test]
fn a_late_wake_counts_though_it_is_shorter_than_a_tick() {
    check_seeds([2249, 2066, 3212], ShadowQ::new);
}

#[test]
fn so_does_a_minimum_time() {
    check_seeds([2719, 684], ShadowQ::new);
}

#[test]
fn a_minimum_time_can_make_every_wake_a_late_one() {
    check_seeds([3058], ShadowQ::new);
}

#[test]
fn a_latency_target_allows_for_the_backlog_after_a_wake() {
    check_seeds([993, 1210], ShadowQ::new);
}

#[test]
fn a_power_target_does_not_cut_an_early_wake_short() {
    check_seeds([10513, 13020], ShadowQ::new);
}

#[test]
fn staying_awake_does_not_drive_a_power_target_to_price_0() {
    check_seeds([10961, 4911], ShadowQ::new);
}

#[test]
fn no_rule_leads_by_a_hold_that_the_callers_are_not_given() {
    check_seeds([20040], ShadowQ::new);
    check_seeds([20040], ShadowQ::forecasting::<8>);
}

#[test]
fn a_long_break_even_time_is_not_taken_for_the_mean_gap() {
    check_seeds([43349], ShadowQ::new);
}

#[test]
fn a_power_target_lowers_a_price_that_its_bounds_overrule() {
    check_seeds([41482, 42325, 45797, 1399], ShadowQ::new);
}

#[test]
fn a_power_target_does_not_sleep_just_before_periodic_work() {
    check_seeds([46776], ShadowQ::new);
}

#[test]
fn a_power_target_takes_no_deeper_step_before_it_pays() {
    check_seeds([43196], ShadowQ::new);
}

#[test]
fn a_power_target_repays_what_waiting_for_tokens_cost() {
    check_seeds([42107, 43176, 20027, 21025], ShadowQ::new);
}

#[test]
fn price_0_is_no_quicker_for_waking_early() {
    check_seeds([41711, 44628, 41047, 3057], ShadowQ::new);
}

#[test]
fn a_plan_counts_the_holds_that_really_gather_requests() {
    check_seeds([43711, 42814, 62025], ShadowQ::new);
}

#[test]
fn a_minimum_time_is_free_if_every_gap_outlasts_it() {
    check_seeds([45964, 46110], ShadowQ::new);
}

#[test]
fn a_small_debt_stays_small_in_a_deeper_state() {
    check_seeds([40086], ShadowQ::new);
}

#[test]
fn the_highest_prices_take_no_slow_sleep_on_trial() {
    check_seeds([49301, 49432], ShadowQ::new);
}

#[test]
fn an_early_wake_comes_earlier_where_waiting_is_dear() {
    check_seeds([69599], ShadowQ::new);
    check_seeds([43768, 48904, 49513, 41471], ShadowQ::forecasting::<8>);
}

#[test]
fn the_forecast_is_as_frugal_at_price_0_as_at_any_other() {
    check_seeds([47580, 43925, 44780], ShadowQ::forecasting::<8>);
}

fn check_seeds<P: Policy>(seeds: impl IntoIterator<Item = u64>, make: impl Fn(&Device, Goal) -> P) {
    let mut failures = Vec::new();
    for seed in seeds {
        let random = &mut Random::new(seed);
        let case = Case::new(random);
        let faults = check(&case, random, &make).into_iter();
        failures.extend(faults.map(|fault| format!("seed {seed}, {:?}: {fault}", case.pattern)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn check<P: Policy>(
    case: &Case,
    random: &mut Random,
    make: impl Fn(&Device, Goal) -> P,
) -> Vec<String> {
    let scenario = case.scenario();
    let mut faults = Vec::new();

    let lowest = case.device.idle_power().as_watts() * random.between(1e-4, 1e-3);
    let prices = std::iter::successors(Some(lowest), |price| Some(price * 20.0));
    let prices = prices.take_while(|&price| price < HIGHEST_PRICE).take(11);
    let at_price = |price| scenario.run(make(&case.device, Goal::price(price).unwrap()));
    let sweep = Vec::from_iter(
        ([0.0].into_iter().chain(prices).chain([HIGHEST_PRICE]))
            .map(|price| (price, at_price(price).totals)),
    );
    let (free_goal, free) = (Goal::price(0.0).unwrap(), sweep[0].1);

    let mut quickest = sweep[0];
    for &(price, totals) in &sweep {
        let (latency, least) = (totals.mean_latency_s(), quickest.1.mean_latency_s());
        if is_markedly_slower(case, &totals, &quickest.1) {
            let lower = quickest.0;
            faults.push(format!(
                "slower: {latency} s at {price}, {least} s at {lower}"
            ));
        }
        if latency < least {
            quickest = (price, totals);
        }
        faults.extend(dominated(case, &totals, &free, &format!("price {price}")));
    }

    let always_on = scenario.run(AlwaysOn).totals;
    let met = Vec::from_iter(sweep.iter().map(|&(_, totals)| totals).chain([always_on]));
    for slack in [1.0, random.between(1.0, 3.0)] {
        // Rounded up, as a goal is in whole microseconds and picowatts.
        let latency = (random.pick(&met).mean_latency_s() * slack * 1e6).ceil() / 1e6;
        let watts = (random.pick(&met).mean_power_w() * slack * 1e12).ceil() / 1e12;
        let goals = [
            (Goal::mean_latency(latency), latency, LATENCY),
            (Goal::mean_power(watts), watts, POWER),
        ];
        for (goal, target, measure) in goals {
            let goal = goal.unwrap().with_horizon(case.horizon);
            let (totals, excess) = watch(&scenario, make(&case.device, goal), target, measure);
            let name = format!("{:?}", goal.target());
            let over = (measure.mean)(&totals) / target;
            if over > TOLERANCE + unlucky(case, goal) / 2.0 {
                faults.push(format!("missed: {name} by {over} times"));
            }
            // In horizons' allowances, and where the plainest policy shows that it can be avoided.
            let horizons = totals.duration.as_secs_f64() / case.horizon.as_secs_f64();
            let (spree, unlucky) = (excess * horizons, unlucky(case, goal));
            let plainest = || match goal.target() {
                Target::MeanLatency(_) => watch(&scenario, AlwaysOn, target, measure).1,
                _ => watch(&scenario, make(&case.device, free_goal), target, measure).1,
            };
            if spree > 1.0 + unlucky * horizons && plainest() * horizons < 0.1 {
                faults.push(format!("spree: {name}, {spree} horizons"));
            }
            faults.extend(dominated(case, &totals, &free, &name));
        }
    }
    faults
}

/// The longest that one sleep can keep a request waiting, in seconds.
fn longest_delay(device: &Device) -> f64 {
    let delay = |depth| {
        let exit = device.min_time(depth) + device.wake_after(depth, Duration::MAX).time;
        device.sleep_state(depth).entry.time + exit
    };
    let longest = (0..=device.deepest()).map(delay).max();
    longest.unwrap().as_secs_f64()
}

/// The share of the whole run's allowance that two sleeps can use, if each ends at the worst moment.
fn unlucky(case: &Case, goal: Goal) -> f64 {
    let Target::MeanLatency(target) = goal.target() else {
        return 0.0;
    };
    2.0 * longest_delay(&case.device) / (target.as_secs_f64() * case.trace.len() as f64)
}

/// A learner must sleep a few times to find out what that costs, so ten wakes are not marked.
fn is_markedly_slower(case: &Case, one: &Totals, other: &Totals) -> bool {
    one.latency_s > MARKEDLY * other.latency_s + 10.0 * longest_delay(&case.device)
}

fn dominated(case: &Case, totals: &Totals, free: &Totals, name: &str) -> Option<String> {
    let power = totals.mean_power_w() / free.mean_power_w();
    let latency = totals.mean_latency_s() / free.mean_latency_s();
    (power > MARKEDLY && is_markedly_slower(case, totals, free))
        .then(|| format!("dominated: {name} has {power} of the power, {latency} of the latency"))
}

/// What a mean target bounds: so much use for each request, or for each second.
#[derive(Clone, Copy)]
pub struct Measure {
    used: fn(&Stats<'_>) -> f64,
    count: fn(&Stats<'_>) -> f64,
    mean: fn(&Totals) -> f64,
}

pub const LATENCY: Measure = Measure {
    used: |stats| stats.total_latency().as_secs_f64(),
    count: |stats| stats.served() as f64,
    mean: Totals::mean_latency_s,
};

pub const POWER: Measure = Measure {
    used: |stats| stats.total_joules(),
    count: |stats| stats.elapsed().as_secs_f64(),
    mean: Totals::mean_power_w,
};

/// The totals of a run, and the most that any stretch of it used beyond its own allowance, as a
/// share of the whole run's.
pub fn watch(
    scenario: &Scenario<'_>,
    policy: impl Policy,
    target: f64,
    measure: Measure,
) -> (Totals, f64) {
    let mut simulation = scenario.start(policy);
    let (mut peak, mut excess, mut allowed) = (0f64, 0f64, 0.0);
    while simulation.step().is_some() {
        let manager = simulation.manager();
        if manager.pending() == 0 {
            allowed = target * (measure.count)(&manager.stats());
            let balance = allowed - (measure.used)(&manager.stats());
            (peak, excess) = (peak.max(balance), excess.max(peak - balance));
        }
    }
    (simulation.finish().totals, excess / allowed)
}
