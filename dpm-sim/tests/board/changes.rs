//! Each change that a comparison lists saves what it says.

use crate::setup::assert_close;
use dpm_sim::PolicySpec;
use dpm_sim::board::{BoardComparison, BoardScenario, Change, tracker, tracker_traffic};
use dpm_traits::Goal;

#[test]
fn making_a_change_to_the_whole_board_saves_what_was_promised() {
    let scenario = BoardScenario::new(tracker(), &tracker_traffic(7, 1)).unwrap();
    let goal = Goal::price(0.0).unwrap();
    let comparison = BoardComparison::new(&scenario, goal).unwrap();
    let before_w = comparison.outcome.totals.mean_power_w();
    assert!(
        comparison
            .savings
            .is_sorted_by(|a, b| a.power_w >= b.power_w)
    );
    for saving in &comparison.savings {
        let after = scenario
            .clone()
            .with_change(&saving.change)
            .run(Some(goal))
            .unwrap();
        assert_close(
            after.totals.mean_power_w(),
            before_w - saving.power_w,
            0.005,
        );
        assert_eq!(after.missed(), comparison.outcome.missed());
    }

    let has =
        |kind: fn(&Change) -> bool| comparison.savings.iter().any(|saving| kind(&saving.change));
    assert!(has(|change| *change == Change::EarlyRelease(0)));
    assert!(has(|change| matches!(
        change,
        Change::DoubleDeadlines(0, _)
    )));
    assert!(has(
        |change| matches!(change, Change::Policy(2, policy) if *policy != PolicySpec::AlwaysOn)
    ));
}

#[test]
fn no_wait_is_proposed_for_callers_that_block() {
    let mut scenario = BoardScenario::new(tracker(), &tracker_traffic(1, 1)).unwrap();
    scenario.blocking = true;
    let savings = BoardComparison::new(&scenario, Goal::price(0.0).unwrap())
        .unwrap()
        .savings;
    let waits = |change: &Change| matches!(change, Change::Hold(..) | Change::DoubleDeadlines(..));
    assert!(!savings.is_empty() && !savings.iter().any(|saving| waits(&saving.change)));
}
