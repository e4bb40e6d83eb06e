//! One price keeps a board's mean power, and spends it better than a split between the parts.
//!
//! `cargo test -p dpm-sim --test board budget -- --nocapture` prints the figures.

use crate::setup::board;
use dpm_sim::board::{BoardScenario, tracker, tracker_traffic};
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

/// The mean power and latency of a board with no rails, when each part pursues a mean power of its own.
fn split(scenario: &BoardScenario, shares_w: &[f64]) -> (f64, f64) {
    let (mut power_w, mut latency_s, mut served) = (scenario.board().baseline_w, 0.0, 0);
    for (index, &share_w) in shares_w.iter().enumerate() {
        let part = scenario.part(index);
        let mut policy = PolicySpec::ShadowQ
            .build(&part, Goal::mean_power(share_w).ok(), 0)
            .unwrap();
        let totals = part.run(&mut *policy).totals;
        power_w += totals.mean_power_w();
        latency_s += totals.latency_s;
        served += totals.served;
    }
    (power_w, latency_s / served as f64)
}

#[test]
fn one_price_keeps_the_goal_and_beats_an_even_split() {
    let scenario = gateway(7, 0);
    let thrifty = scenario.run(Goal::price(0.0).ok()).unwrap();
    let least_w = thrifty.totals.mean_power_w();
    for factor in [1.2, 1.5, 2.0, 3.0] {
        let most_w = factor * least_w;
        let board = run(&scenario, Goal::mean_power(most_w));
        let even = split(
            &scenario,
            &[(most_w - scenario.board().baseline_w) / 4.0; 4],
        );
        let above_least = thrifty
            .parts
            .iter()
            .map(|part| part.totals.mean_power_w() + (most_w - least_w) / 4.0);
        let fair = split(&scenario, &Vec::from_iter(above_least));
        let (power, latency_s) = (board.mean_power_w() / most_w, board.mean_latency_s());
        println!(
            "{:.0} uW: one price {power:.4} of it, {latency_s:.1} s; even split {:.3}, {:.1} s; even split of the spare {:.3}, {:.1} s",
            1e6 * most_w,
            even.0 / most_w,
            even.1,
            fair.0 / most_w,
            fair.1,
        );
        assert!((0.99..=1.01).contains(&power), "{power}");
        assert!(latency_s < even.1 && latency_s < fair.1);
    }
}

#[test]
fn the_goal_is_kept_under_daily_traffic_however_tight_or_loose() {
    for (seed, days) in [(1, 4), (2, 7), (3, 14)] {
        let scenario = BoardScenario::new(tracker(), &tracker_traffic(days, seed)).unwrap();
        let thrifty = run(&scenario, Goal::price(0.0));
        for factor in [1.02, 1.1, 1.5, 3.0, 30.0, 1e4] {
            let most_w = factor * thrifty.mean_power_w();
            let board = run(&scenario, Goal::mean_power(most_w));
            let power = board.mean_power_w() / most_w;
            println!(
                "tracker, {days} days, {factor} times its least power: {power:.4} of it, {:.1} s",
                board.mean_latency_s()
            );
            assert!(power <= 1.01 && board.mean_latency_s() < thrifty.mean_latency_s());
        }
    }
}
