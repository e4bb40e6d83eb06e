//! One price keeps a board's mean power, and spends it better than a split between the parts.
//!
//! `cargo test -p dpm-sim --test board budget -- --nocapture` prints the figures.

use crate::setup::{THRIFT, assert_close, board};
use dpm_sim::board::{Board, BoardScenario, tracker, tracker_traffic};
use dpm_sim::log::{Request, Tags, TraceBuilder};
use dpm_sim::workload::Workload;
use dpm_sim::{PolicySpec, Totals};
use dpm_traits::{Duration, Goal, Instant};

const GATEWAY: &str = r#"baseline = "30 uW"
parts.modem = { device = "nrf9160", hold = "30 min" }
parts.receiver = { device = "sam-m8q", hold = "10 min" }
parts.radio = { device = "sx1262", hold = "1 min" }
parts.flash = { device = "w25q128" }
"#;

/// Four parts with holds, under steady random traffic.
fn gateway(days: u32, seed: u64) -> BoardScenario {
    let mut builder = TraceBuilder::default();
    for (stream, (part, gap_s)) in (0..).zip([
        ("modem", 120),
        ("receiver", 600),
        ("radio", 300),
        ("flash", 60),
    ]) {
        let tags = Tags {
            part: builder.part(part),
            ..Tags::default()
        };
        let mean_gap = Duration::from_secs(gap_s);
        let trace = Workload::Poisson { mean_gap }.trace(3_000 * days as usize, 4 * seed + stream);
        let arrivals = trace
            .arrivals()
            .iter()
            .take_while(|&&at| at < Instant::ZERO + Duration::DAY * days);
        arrivals.for_each(|&at| builder.push_tagged(Request::at(at), tags));
    }
    BoardScenario::new(board(GATEWAY).unwrap(), &builder.finish()).unwrap()
}

fn run(scenario: &BoardScenario, goal: Result<Goal, dpm_traits::ConfigError>) -> Totals {
    scenario.run(Some(goal.unwrap())).unwrap().totals
}

/// The mean latency of a board with no rails, when each part keeps a mean power of its own.
fn split(scenario: &BoardScenario, shares_w: impl Iterator<Item = f64>) -> f64 {
    let (mut latency, mut served) = (0.0, 0.0);
    for (index, share_w) in shares_w.enumerate() {
        let alone = Board::of_device(scenario.board().parts[index].description.clone());
        let mut alone = BoardScenario::new(alone, scenario.part(index).trace).unwrap();
        alone.limits = scenario.part(index).limits;
        let total = alone
            .steady(Goal::mean_power(share_w).ok())
            .unwrap()
            .total();
        (latency, served) = (latency + total.latency, served + total.served);
    }
    latency / served
}

#[test]
fn one_price_spends_a_budget_better_than_a_split_between_the_parts() {
    let scenario = gateway(3, 0);
    let thrifty = scenario.steady(Some(THRIFT)).unwrap();
    for factor in [1.2, 2.0] {
        let most_w = factor * thrifty.mean_power_w();
        let board = scenario.steady(Goal::mean_power(most_w).ok()).unwrap();
        let spare_w = (most_w - thrifty.mean_power_w()) / 4.0;
        let split_s = split(
            &scenario,
            thrifty.parts.iter().map(|part| part.power_w() + spare_w),
        );
        let latency_s = board.mean_latency_s();
        println!(
            "{factor} times the least power: one price {latency_s:.0} s, a split {split_s:.0} s"
        );
        assert_close(board.mean_power_w(), most_w, 1e-9);
        assert!(latency_s < split_s);
    }
}

#[test]
fn a_looser_budget_is_no_slower_and_none_is_spent_for_nothing() {
    let scenario = gateway(1, 1);
    let least_w = scenario.steady(Some(THRIFT)).unwrap().mean_power_w();
    let at = |factor| {
        scenario
            .steady(Goal::mean_power(factor * least_w).ok())
            .unwrap()
    };
    let steadies = [1.1, 1.5, 4.0, 1e4].map(at);
    assert!(steadies.is_sorted_by(|tight, loose| loose.mean_latency_s() <= tight.mean_latency_s()));
    let always_on = scenario
        .with_policy(&PolicySpec::AlwaysOn)
        .steady(None)
        .unwrap();
    assert!(steadies[3].mean_power_w() <= 1.001 * always_on.mean_power_w());
}

#[test]
fn a_pass_owes_at_most_a_horizon_however_tight_or_loose_the_goal() {
    let scenario = BoardScenario::new(tracker(), &tracker_traffic(14, 3)).unwrap();
    let thrifty = run(&scenario, Goal::price(0.0));
    for factor in [1.02, 1.1, 1.5, 3.0, 30.0, 1e4] {
        let most_w = factor * thrifty.mean_power_w();
        let board = run(&scenario, Goal::mean_power(most_w));
        let owed_days = (board.energy_j / most_w - board.duration.as_secs_f64()) / 86_400.0;
        println!("tracker, {factor} times its least power: {owed_days:.2} days owed");
        assert!(owed_days <= 1.0 && board.mean_latency_s() < thrifty.mean_latency_s());
    }
}
