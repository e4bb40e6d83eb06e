//! The advice is what an engineer would try, and holds on a longer log.

use crate::setup::{DAY_S, THRIFT, assert_close, scenario, timers};
use dpm_sim::PolicySpec;
use dpm_sim::board::{BoardComparison, BoardScenario, Change, tracker, tracker_traffic};
use dpm_traits::{Duration, Instant};

fn changes(comparison: &BoardComparison) -> Vec<&Change> {
    comparison
        .savings
        .iter()
        .map(|saving| &saving.change)
        .collect()
}

#[test]
fn each_change_saves_what_was_promised_in_one_long_pass() {
    let days = |days| {
        let scenario = BoardScenario::new(tracker(), &tracker_traffic(days, 1)).unwrap();
        scenario.with_period(Duration::DAY * days).unwrap()
    };
    let comparison = BoardComparison::new(&days(21), THRIFT).unwrap();
    let power_w =
        |scenario: &BoardScenario| scenario.run(Some(THRIFT)).unwrap().totals.mean_power_w();
    let before_w = power_w(&comparison.scenario);
    assert!(
        comparison
            .savings
            .is_sorted_by(|a, b| a.power_w >= b.power_w)
    );
    for saving in &comparison.savings {
        let after_w = power_w(&comparison.scenario.clone().with_change(&saving.change));
        assert_close(after_w, before_w - saving.power_w, 0.02);
    }

    let changes = changes(&comparison);
    let hasty = PolicySpec::Timeout(Duration::ZERO);
    assert!(changes.contains(&&Change::EarlyRelease(0)));
    assert!(
        changes
            .iter()
            .any(|change| matches!(change, Change::DoubleDeadlines(0, _)))
    );
    // The file leaves the flash always on, so that is advice and not what is printed.
    assert!(
        changes
            .iter()
            .any(|change| matches!(change, Change::Policy(2, _)))
    );
    assert_eq!(
        comparison.scenario.board().parts[2].policy,
        PolicySpec::AlwaysOn
    );
    // Sleeping at once ties with ShadowQ on the modem and the receiver, and is far smaller.
    assert_eq!(comparison.recommended[..2], [hasty.clone(), hasty]);
    assert!(
        comparison
            .uniform
            .iter()
            .any(|run| run.policy == "timeout:0")
    );
}

#[test]
fn an_hour_gives_no_advice_that_batches_past_its_end() {
    let trace = tracker_traffic(1, 2);
    let within = |&index: &usize| {
        (9 * 3_600..10 * 3_600).contains(
            &(trace.arrivals()[index] - Instant::ZERO)
                .as_micros()
                .div_ceil(1_000_000),
        )
    };
    let hour = trace.select((0..trace.len()).filter(within));
    let comparison =
        BoardComparison::new(&BoardScenario::new(tracker(), &hour).unwrap(), THRIFT).unwrap();
    assert_eq!(
        comparison.recommended[0],
        PolicySpec::Timeout(Duration::ZERO)
    );
    assert!(
        !changes(&comparison)
            .iter()
            .any(|change| matches!(change, Change::Policy(0, _)))
    );
}

#[test]
fn a_deadline_that_other_wakes_already_meet_is_not_worth_doubling() {
    let log = timers(
        DAY_S,
        &[
            (1_200, 0, "modem,status,,"),
            (7_200, 7_000, "modem,trace,86400,"),
        ],
    );
    let comparison =
        BoardComparison::new(&scenario("parts.modem.device = 'nrf9160'", &log), THRIFT).unwrap();
    assert!(
        !changes(&comparison)
            .iter()
            .any(|change| matches!(change, Change::DoubleDeadlines(..)))
    );
    // Without it, though, each would wake the modem.
    assert_eq!(comparison.idle_deadlines, []);
}

#[test]
fn airtime_and_the_rate_of_samples_come_first_and_no_sample_is_held() {
    let board = r#"parts.radio.device = "sx1262"
[parts.gauge.device]
idle = "1 mW"
busy = "9 mW"
service = "20 ms"
sleep = [{ power = 0, wake = { time = "0.4 s", power = "9 mW" } }]
"#;
    let log = timers(
        DAY_S,
        &[(450, 0, "gauge,level,,"), (1_800, 9, "radio,uplink,120,")],
    );
    let comparison = BoardComparison::new(&scenario(board, &log), THRIFT).unwrap();
    let changes = changes(&comparison);
    assert!(changes[..2].contains(&&Change::HalveService(0, None)));
    assert!(
        matches!(changes[2], Change::HalfAsOften(1, _)),
        "{changes:?}"
    );
    assert!(
        !changes
            .iter()
            .any(|change| matches!(change, Change::Hold(..)))
    );
    assert_close(comparison.savings[2].power_w, 0.42 * 9e-3 / 900.0, 0.01);
    // The radio wakes for next to nothing, so waiting gains it nothing.
    assert!(matches!(
        comparison.idle_deadlines[0].change,
        Change::NoWait(0, _)
    ));
}

#[test]
fn no_wait_is_proposed_for_callers_that_block() {
    let mut scenario = BoardScenario::new(tracker(), &tracker_traffic(1, 1)).unwrap();
    scenario.blocking = true;
    let comparison = BoardComparison::new(&scenario, THRIFT).unwrap();
    let waits = |change: &&Change| matches!(change, Change::Hold(..) | Change::DoubleDeadlines(..));
    assert!(!comparison.savings.is_empty() && !changes(&comparison).iter().any(waits));
}
