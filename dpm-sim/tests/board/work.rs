//! Activities, optional requests, and the order of service.

use crate::setup::{DAY_S, THRIFT, assert_close, board, scenario, timers, trace};
use dpm_sim::PolicySpec;
use dpm_sim::board::{Board, BoardComparison, BoardError, BoardScenario, Change};
use dpm_traits::{Activity, Duration, Goal, State};

const RADIO: &str = r#"[parts.radio.device]
idle = "1 W"
busy = "9 W"
service = "1 s"
activities.send = { busy = "20 W", service = "2 s" }
activities.listen = { busy = "3 W", service = "10 s" }
sleep = [{ power = 0, wake = { time = 0, energy = "1 J" } }]
"#;

#[test]
fn each_activity_has_its_own_power_and_time_on_a_board_and_alone() {
    let log = "time_s,activity,service_s\n0,listen,\n0,send,\n50,,\n70,listen,20\n";
    let board = board(RADIO).unwrap();
    for board in [Board::of_device(board.parts[0].description.clone()), board] {
        let scenario = BoardScenario::new(board, &trace(log)).unwrap();
        let scenario = scenario.with_policy(&PolicySpec::AlwaysOn);
        let outcome = scenario.run(None).unwrap().parts.remove(0);
        assert_close(outcome.totals.energy_j, 90.0 + 40.0 + 9.0 + 57.0, 1e-12);
        assert_close(outcome.totals.avoidable_energy_j, 57.0, 1e-12);
        let activities = outcome
            .activities
            .iter()
            .map(|total| (total.time, total.energy_j));
        let secs = Duration::from_secs;
        assert_eq!(
            Vec::from_iter(activities),
            [(secs(2), 40.0), (secs(30), 90.0)]
        );

        let savings = BoardComparison::with_own_policies(&scenario, THRIFT)
            .unwrap()
            .savings;
        assert_eq!(savings[0].change, Change::HalveService(0, Activity::new(1)));
    }
    let error = BoardScenario::new(
        self::board(RADIO).unwrap(),
        &trace("time_s,activity\n0,erase\n"),
    );
    assert!(matches!(error, Err(BoardError::UnknownActivity { .. })));
}

#[test]
fn a_request_whose_deadline_has_come_goes_before_later_urgent_ones() {
    let rows = "0,first,1,\n0.1,due,,0.5\n0.2,early,1,\n0.3,patient,,60\n0.9,late,1,\n";
    let scenario = scenario(RADIO, &format!("time_s,source,urgent,deadline_s\n{rows}"));
    let outcome = scenario
        .with_policy(&PolicySpec::AlwaysOn)
        .run(None)
        .unwrap();
    let classes = outcome.parts[0]
        .classes
        .iter()
        .zip([0.0, 0.1, 0.2, 0.3, 0.9]);
    let ends = classes.map(|(class, arrival_s)| (arrival_s + class.latency_s).round());
    assert_eq!(Vec::from_iter(ends), [1.0, 3.0, 2.0, 5.0, 4.0]);
}

const NODE: &str = "baseline = '20 uW'\nparts.radio.device = 'sx1262'";

#[test]
fn optional_traffic_that_grows_tenfold_is_thinned_to_keep_the_mean_power() {
    let needed = (3_600, 0, "radio,report,,");
    let before = (1_200, 7, "radio,extra,,1");
    let growth = Vec::from_iter((1..10).map(|step| (1_200, 20 * DAY_S + 7 + 120 * step, before.2)));
    let scenario = scenario(
        NODE,
        &timers(80 * DAY_S, &[&[needed, before][..], &growth].concat()),
    );
    let most_w = 60e-6;
    let mut daily = [0; 81];
    let count = |at: dpm_traits::Instant, _, state| {
        daily[(at.as_secs_f64() / 86_400.0) as usize] += u32::from(state == State::Busy);
    };
    let outcome = scenario
        .run_with_timeline(Goal::mean_power(most_w).ok(), count)
        .unwrap();
    println!(
        "80 days end at {:.4} of the goal",
        outcome.totals.mean_power_w() / most_w
    );
    assert_close(outcome.totals.mean_power_w(), most_w, 0.03);
    let classes = &outcome.parts[0].classes;
    assert!(classes[0].skipped == 0 && classes[0].served == 80 * 24 && classes[1].skipped > 0);
    // The source slows down, and never stops.
    assert!(daily[..80].iter().all(|&sent| sent > 48), "{daily:?}");
}

#[test]
fn only_what_price_zero_cannot_afford_is_skipped_and_only_needed_work_is_refused() {
    let scenario = scenario(
        NODE,
        &timers(
            DAY_S,
            &[(3_600, 0, "radio,report,,"), (120, 7, "radio,extra,,1")],
        ),
    );
    let all = scenario.steady(Some(THRIFT)).unwrap();
    let skipped = |most_w| {
        scenario
            .steady(Goal::mean_power(most_w).ok())
            .unwrap()
            .total()
            .skipped
    };
    assert_eq!(
        [all.total().skipped, skipped(1.01 * all.mean_power_w())],
        [0.0; 2]
    );
    let packet_j = 3.3 * 0.118 * 0.057;
    assert_close(
        skipped(all.mean_power_w() - 100e-6),
        100e-6 / packet_j,
        0.01,
    );

    let needed_w = all.mean_power_w() - packet_j / 120.0;
    assert_eq!(scenario.least_power_over(1.02 * needed_w), Ok(None));
    assert!(
        scenario
            .least_power_over(0.98 * needed_w)
            .unwrap()
            .is_some()
    );
}

#[test]
fn a_service_of_no_time_marks_a_new_idle_time_in_a_devices_timeline() {
    let alone = Board::of_device(board(RADIO).unwrap().parts.remove(0).description);
    let log = trace("time_s,service_s\n0,1\n5,0\n9,1\n");
    let scenario = BoardScenario::new(alone, &log).unwrap();
    let (scenario, mut rows) = (scenario.with_policy(&PolicySpec::AlwaysOn), Vec::new());
    let record = |at: dpm_traits::Instant, _, state| rows.push((at.as_secs_f64(), state));
    scenario.run_with_timeline(None, record).unwrap();
    let (busy, idle) = (State::Busy, State::Idle);
    assert_eq!(
        rows,
        [
            (0.0, busy),
            (1.0, idle),
            (5.0, idle),
            (9.0, busy),
            (10.0, idle)
        ]
    );
}

#[test]
fn the_clairvoyant_bound_counts_the_time_of_an_activity() {
    // The second request comes while the first is still listening, so one wake is all there is to pay.
    let log = trace("time_s,activity\n0,listen\n9,send\n50,send\n");
    let scenario = BoardScenario::new(board(RADIO).unwrap(), &log).unwrap();
    let bound_j = dpm_sim::Hindsight::new(&scenario.part(0)).clairvoyant_cost_j(1e3);
    assert_close(bound_j, 1.0, 1e-9);
}
