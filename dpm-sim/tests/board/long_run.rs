//! A battery life is for the steady state of the traffic, however short the log.

use crate::setup::{DAY_S, THRIFT, assert_close, board, scenario, seeded, timers};
use dpm_sim::PolicySpec;
use dpm_sim::board::{
    BoardComparison, BoardError, BoardScenario, Change, TRACKER, tracker_traffic,
};
use dpm_traits::{Duration, Goal};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

const MODEM: &str = "parts.modem.device = 'nrf9160'";

fn power_w(scenario: &BoardScenario) -> f64 {
    scenario.steady(Some(THRIFT)).unwrap().mean_power_w()
}

#[test]
fn a_hold_that_outlasts_the_log_does_not_dilute_it() {
    for (has_pings, days) in [(true, 20), (false, 60)] {
        let both = [(90, 5, "modem,meter,21600,"), (600, 0, "modem,ping,,")];
        let log = |span_s| timers(span_s, &both[..1 + usize::from(has_pings)]);
        let long_pass = scenario(MODEM, &log(days * DAY_S))
            .run(Some(THRIFT))
            .unwrap();
        let hour = power_w(&scenario(MODEM, &log(3_600)));
        assert_close(hour, long_pass.totals.mean_power_w(), 0.03);
    }
}

#[test]
fn two_packets_are_two_in_each_period_and_say_little() {
    let log = "time_s,part\n0,radio\n1800,radio\n";
    let scenario = scenario("parts.radio.device = 'sx1262'", log);
    assert_eq!(scenario.period(), Duration::from_secs(3_600));
    let (packet_j, asleep_w) = (3.3 * (0.118 * 0.057 + 0.6e-3 * 0.004), 3.3 * 160e-9);
    let comparison = BoardComparison::new(&scenario, THRIFT).unwrap();
    assert_close(
        comparison.steady.mean_power_w(),
        asleep_w + packet_j / 1_800.0,
        0.005,
    );
    assert_close(
        -comparison.one_more_request.unwrap().power_w,
        packet_j / 3_600.0,
        0.005,
    );
    assert!(!(comparison.savings.iter()).any(|saving| matches!(saving.change, Change::Hold(..))));

    let daily = scenario.with_period(Duration::DAY).unwrap();
    assert_close(power_w(&daily), asleep_w + packet_j / 43_200.0, 0.005);
}

#[test]
fn many_requests_need_no_warning_and_one_needs_a_period() {
    let many = scenario(MODEM, &timers(DAY_S, &[(300, 0, "modem,ping,,")]));
    assert_eq!(many.one_more_request(None), Ok(None));
    let one = scenario(MODEM, "time_s\n7\n");
    assert_eq!(
        one.steady(Some(THRIFT)),
        Err(BoardError::Period(Duration::ZERO))
    );
    let every_300_s = one.with_period(Duration::from_secs(300)).unwrap();
    assert_close(power_w(&every_300_s), power_w(&many), 1e-3);
}

#[test]
fn a_receiver_pays_for_its_ephemeris_though_it_never_sleeps_for_long() {
    let log = timers(3_600, &[(600, 0, "receiver,fix,,")]);
    let scenario = scenario("parts.receiver.device = 'sam-m8q'", &log);
    let hot_w = 3.0 * (15e-6 + (0.032 + 0.029) / 600.0);
    // The first fix after 4 h takes 28 s longer.
    let refresh_w = 3.0 * 0.032 * 28.0 / (4.0 * 3_600.0 + 600.0);
    assert_close(power_w(&scenario) - hot_w, refresh_w, 0.02);
}

#[test]
fn a_receiver_that_loses_its_rail_starts_cold_and_a_learning_rail_stays_on() {
    let on_rail = TRACKER.replace("[parts.receiver]", "[parts.receiver]\non = 'rail'");
    let steady = |text: &str, policy: PolicySpec| {
        let mut board = board(text).unwrap();
        board.parts[3].policy = policy;
        let scenario = BoardScenario::new(board, &tracker_traffic(3, 0)).unwrap();
        let scenario = scenario.with_period(Duration::DAY * 3).unwrap();
        scenario.steady(Some(THRIFT)).unwrap()
    };
    let hasty = steady(&on_rail, PolicySpec::Timeout(Duration::ZERO));
    // Twenty fixes a day, each after a cold start, through a linear regulator.
    let cold_w = 20.0 * 3.7 * (0.032 * 29.0 + 0.029) / 86_400.0;
    assert_close(hasty.parts[1].power_w(), cold_w, 0.01);
    assert_eq!(hasty.total().missed, 0.0);

    let learning = steady(&on_rail, PolicySpec::ShadowQ).mean_power_w();
    assert_close(
        learning,
        steady(&on_rail, PolicySpec::AlwaysOn).mean_power_w(),
        0.03,
    );
    assert!(learning < 0.6 * hasty.mean_power_w());
}

#[test]
fn under_a_mean_it_is_the_mix_of_prices_that_meets_it() {
    let held = format!("{MODEM}\nparts.modem.hold = '1 h'");
    let scenario = scenario(
        &held,
        &timers(DAY_S, &[(420, 0, "modem,a,,"), (1_100, 9, "modem,b,,")]),
    );
    let least_w = power_w(&scenario);
    let steady = scenario
        .steady(Goal::mean_power(2.0 * least_w).ok())
        .unwrap();
    assert_close(steady.mean_power_w(), 2.0 * least_w, 1e-9);
    let at = |price| {
        scenario
            .steady(Goal::price(price).ok())
            .unwrap()
            .mean_power_w()
    };
    assert!((at(steady.price / 2.0)..=at(steady.price * 2.0)).contains(&steady.mean_power_w()));
    let out_of_reach = scenario
        .steady(Goal::mean_power(least_w / 2.0).ok())
        .unwrap();
    assert_eq!(
        (out_of_reach.mean_power_w(), out_of_reach.price),
        (least_w, 0.0)
    );
}

/// A device, whether it is on the rail, and its timers: period, first time and deadline in seconds.
type RandomPart = (&'static str, bool, Vec<(u64, u64, Option<u64>)>);

fn random_part() -> impl Strategy<Value = RandomPart> {
    let devices = [
        "nrf9160",
        "nrf9160-rai",
        "sam-m8q",
        "sx1262",
        "w25q128",
        "nrf24l01",
    ];
    let periods = select(vec![120u64, 300, 600, 900, 1_800]);
    let timer = (periods, 0..120u64, prop::option::of(40..20_000u64));
    (
        select(devices.to_vec()),
        any::<bool>(),
        prop::collection::vec(timer, 1..3),
    )
}

/// The advice on `periods` hours of these parts' traffic.
fn advice(parts: &[RandomPart], periods: u64) -> BoardComparison {
    let mut text = String::from(
        "supply = '3.7 V'\nbaseline = '5 uA'\nbattery = { capacity = '2 Ah' }\n\
         parts.rail.device = { idle = '2 uA', busy = '2 uA', service = 0, sleep = [{ power = 0, wake = { time = '2 ms', energy = '50 uJ' } }] }\n",
    );
    let mut rows = Vec::new();
    for (part, (device, is_on_rail, timers)) in parts.iter().enumerate() {
        let on = if *is_on_rail { ", on = 'rail'" } else { "" };
        text += &format!("parts.p{part} = {{ device = '{device}'{on} }}\n");
        for (source, &(period_s, first_s, deadline_s)) in timers.iter().enumerate() {
            let deadline = deadline_s.map_or(String::new(), |secs| secs.to_string());
            rows.push((
                period_s,
                first_s,
                format!("p{part},s{part}{source},{deadline},"),
            ));
        }
    }
    let rows = Vec::from_iter(
        rows.iter()
            .map(|(period_s, first_s, row)| (*period_s, *first_s, &**row)),
    );
    let scenario = scenario(&text, &timers(3_600 * periods, &rows));
    let scenario = scenario.with_period(Duration::from_secs(3_600 * periods));
    BoardComparison::new(&scenario.unwrap(), THRIFT).unwrap()
}

#[test]
fn a_policy_that_explores_is_not_recommended_for_one_lucky_seed() {
    // On the receiver, `timeout-n` takes 1% less than sleeping at once with seed 0, and more with others.
    let parts = [
        ("sx1262", false, vec![(120, 2, None)]),
        ("sam-m8q", false, vec![(900, 18, Some(8_634))]),
    ];
    let at_once = PolicySpec::Timeout(Duration::ZERO);
    assert_eq!(advice(&parts, 1).recommended, vec![at_once; 3]);
}

#[test]
fn one_period_and_thirty_give_the_same_life_and_advice() {
    // `proptest!` would run all of `PROPTEST_CASES`, however dear they are.
    let boards = prop::collection::vec(random_part(), 1..4);
    let result = TestRunner::new(seeded(16)).run(&boards, |parts| {
        let [one, thirty] = [1, 30].map(|periods| advice(&parts, periods));
        let life_s = |advice: &BoardComparison| {
            advice
                .scenario
                .board()
                .battery
                .unwrap()
                .life_s(advice.steady.mean_power_w())
        };
        prop_assert!((life_s(&one) / life_s(&thirty) - 1.0).abs() <= 0.03);
        prop_assert_eq!(&one.recommended, &thirty.recommended);
        // A change at the threshold of 0.2% may fall on either side of it, so it counts as saving nothing.
        // Only the first ten are shown, and two that tie for the tenth place may swap.
        for (these, those) in [(&one, &thirty), (&thirty, &one)] {
            let tenth_w = those.savings.get(9).map_or(0.0, |tenth| tenth.power_w);
            for saving in &these.savings {
                let other = those
                    .savings
                    .iter()
                    .find(|other| other.change == saving.change);
                let gap_w = (saving.power_w
                    - other.map_or(tenth_w.min(saving.power_w), |other| other.power_w))
                .abs();
                prop_assert!(
                    gap_w <= 0.01 * one.steady.mean_power_w(),
                    "{saving:?}, {other:?}"
                );
            }
        }
        Ok(())
    });
    result.unwrap();
}
