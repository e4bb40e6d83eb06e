//! Parts that other parts power.

use crate::rig::{Broken, Driver, HANGS, Rig, RunTo, Trouble, manager, secs};
use dpm_runtime::{Managed, Suspend, Tie};
use dpm_traits::{Demand, LockError, State};

const NOW: Demand = Demand::URGENT;

/// Binds a sensor on a rail on a main rail, all asleep at 100 s, and their executor.
macro_rules! board {
    ($rig:ident, $rail:ident, $sensor:ident, $tasks:ident) => {
        let $rig = Rig::default();
        let main = &Managed::new($rig.driver("main"), manager(), &$rig.clock);
        let $rail = &Managed::new($rig.driver("rail"), manager(), main);
        let $sensor = &Managed::new($rig.driver("sensor"), manager(), $rail);
        let mut $tasks = $rig.executor();
        $tasks.spawn(main.run());
        $tasks.spawn($rail.run());
        $tasks.spawn($sensor.run());
        $tasks.run_to(100);
        assert_eq!(
            $rig.log(),
            ["10 sensor suspends", "21 rail suspends", "32 main suspends"]
        );
    };
}

#[test]
fn rails_wake_from_the_top_and_sleep_from_the_bottom() {
    board!(rig, rail, sensor, tasks);
    tasks.spawn(rig.call(sensor, 100, "caller", NOW));
    tasks.run_to(103);
    assert_eq!(
        (rail.state(), sensor.state()),
        (State::Waking(0), State::Asleep(0))
    );
    tasks.run_to(200);
    let wakes = [
        "100 main resumes",
        "102 rail resumes",
        "104 sensor resumes",
        "106 caller",
    ];
    let sleeps = [
        "117 sensor suspends",
        "128 rail suspends",
        "139 main suspends",
    ];
    assert_eq!(rig.log(), [&wakes[..], &sleeps].concat());
}

#[test]
fn a_deadline_is_met_through_every_rail_and_wakes_none_of_them_early() {
    board!(rig, rail, sensor, tasks);
    tasks.spawn(rig.call(sensor, 100, "log", Demand::within(secs(600))));
    tasks.run_to(701);
    let expected = [
        "692 main resumes",
        "694 rail resumes",
        "698 sensor resumes",
        "700 log",
    ];
    assert_eq!(rig.log(), expected);
}

#[test]
fn a_rail_that_does_not_wake_fails_the_callers_below_it() {
    for (trouble, at) in [(Trouble::Fails, 104), (HANGS, 119)] {
        board!(rig, rail, sensor, tasks);
        rig.expect_troubles(&[Trouble::None, trouble]);
        tasks.spawn(rig.call(sensor, 100, "caller", NOW));
        tasks.run_to(500);
        let log = rig.log();
        assert!(log.contains(&format!("{at} caller: Rail")), "{log:?}");
        assert!(log.last().unwrap().ends_with("main suspends"), "{log:?}");
        assert_eq!(
            rail.take_error(),
            (trouble == Trouble::Fails).then_some(Broken)
        );

        tasks.spawn(rig.call(sensor, 500, "next", NOW));
        tasks.run_to(507);
        assert_eq!(rig.log().last().unwrap(), "506 next");
    }
}

#[test]
fn a_part_is_resumed_after_its_rail_has_dropped_out() {
    board!(rig, rail, sensor, tasks);
    tasks.spawn(rig.call(sensor, 100, "first", NOW));
    tasks.run_to(108);
    rig.log();
    rail.found_asleep(0);
    tasks.spawn(rig.call(sensor, 112, "second", NOW));
    tasks.run_to(115);
    assert_eq!(
        rig.log(),
        ["108 rail resumes", "112 sensor resumes", "114 second"]
    );
}

#[test]
fn nobody_else_can_release_a_parts_hold_on_its_rail() {
    board!(rig, rail, sensor, tasks);
    tasks.spawn(rig.call(sensor, 100, "caller", NOW));
    tasks.run_to(107);
    assert_eq!(rail.unlock(Tie::REASON), Err(LockError::NotHeld));
    rail.lock(Tie::REASON).unwrap();
    rail.unlock(Tie::REASON).unwrap();
    assert!(rail.manager().locks().eq([Tie::REASON]));
}

#[test]
fn more_parts_than_a_rail_has_places_are_all_served() {
    let rig = Rig::default();
    let rail = &Managed::<_, _, _, 0>::with_waiters(rig.driver("rail"), manager(), &rig.clock);
    let sensors = [(); 6].map(|()| Managed::new(rig.driver("sensor"), manager(), rail));
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    for sensor in &sensors {
        tasks.spawn(sensor.run());
        tasks.spawn(rig.call(sensor, 100, "caller", NOW));
    }
    tasks.run_to(105);
    assert_eq!(
        rig.log()
            .iter()
            .filter(|line| line.ends_with("caller"))
            .count(),
        6
    );
}

#[test]
fn a_part_that_wakes_with_its_rail_is_suspended_each_time_that_comes_on_for_another() {
    struct Eager<'a>(Driver<'a>);
    impl Suspend for Eager<'_> {
        type Error = Broken;
        const STARTS_AWAKE: bool = true;
        const WAKES_WITH_RAIL: bool = true;

        async fn suspend(&mut self, depth: u8) -> Result<(), Broken> {
            self.0.suspend(depth).await
        }

        async fn resume(&mut self) -> Result<(), Broken> {
            self.0.resume().await
        }
    }

    let rig = Rig::default();
    let rail = &Managed::new(rig.driver("rail"), manager(), &rig.clock);
    let eager = &Managed::new(Eager(rig.driver("eager")), manager(), rail);
    let mut tasks = rig.executor();
    tasks.spawn(rail.run());
    tasks.spawn(eager.run());
    tasks.run_to(100);
    rig.log();
    tasks.spawn(rig.call(rail, 100, "other", NOW));
    tasks.run_to(114);
    assert_eq!(
        rig.log(),
        [
            "100 rail resumes",
            "102 other",
            "102 eager suspends",
            "113 rail suspends"
        ]
    );

    tasks.spawn(rig.call(rail, 115, "other", NOW));
    tasks.spawn(rig.call(eager, 200, "own", NOW));
    tasks.run_to(204);
    let log = rig.log();
    assert_eq!(log[1..3], ["117 other", "117 eager suspends"]);
    assert_eq!(
        log[4..],
        ["200 rail resumes", "202 eager resumes", "204 own"]
    );
}
