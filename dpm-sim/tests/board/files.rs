//! Board files give the right figures, or an error that names the line.

use crate::setup::{SENSOR_ON_RAIL, assert_close, board};
use dpm_sim::board::{BoardError, BoardScenario, MAX_PARTS};
use dpm_sim::{Trace, board::tracker_traffic};
use dpm_traits::{Duration, Instant, Limits};

#[test]
fn a_battery_leaks_a_steady_share_of_its_capacity() {
    let year_s = 365.25 * 86_400.0;
    for rate in ["3 %/year", "3% per year", "0.25 % / month"] {
        let board = board(&SENSOR_ON_RAIL.replace("3 %/year", rate)).unwrap();
        let battery = board.battery.unwrap();
        assert_eq!((board.baseline_w, battery.capacity_j), (1.0, 7_200.0));
        assert_close(battery.life_s(0.0), year_s / 0.03, 1e-12);
        assert_close(battery.life_s(battery.mean_power_w(year_s)), year_s, 1e-12);
    }
}

#[test]
fn a_battery_gives_its_usable_share_and_leaks_a_share_of_the_whole() {
    let text = SENSOR_ON_RAIL.replace("3 %/year\"", "3 %/year\", usable = \"75 %\"");
    let battery = board(&text).unwrap().battery.unwrap();
    let leak_w = 0.03 * 7_200.0 / (365.25 * 86_400.0);
    assert_close(battery.life_s(1e-5), 5_400.0 / (1e-5 + leak_w), 1e-12);
}

#[test]
fn parts_are_counted_at_the_cell() {
    let at_the_cell = |keys: &str| {
        let text = SENSOR_ON_RAIL.replace("idle = \"10 W\"", "supply = \"1 V\"\nidle = \"10 W\"");
        let board = board(&text.replace("on = \"rail\"", keys)).unwrap();
        let idle_w = |part: usize| board.parts[part].description.device.idle_power().as_watts();
        [board.baseline_w, idle_w(0), idle_w(1)]
    };
    // A linear regulator passes the part's 10 A on, at the cell's 2 V.
    assert_eq!(at_the_cell(""), [1.0, 1.0, 20.0]);
    let converter = "regulator = { efficiency = '80 %', quiescent = '0.25 A' }";
    assert_eq!(at_the_cell(converter), [1.5, 1.0, 12.5]);
    assert_eq!(
        at_the_cell(&format!("{converter}\non = 'rail'")),
        [1.0, 1.5, 12.5]
    );

    let boosted = board("supply = '3 V'\nparts.modem.device = 'nrf9160'").unwrap();
    let modem = &boosted.parts[0];
    assert!(modem.regulator.is_guessed);
    assert_close(
        modem.description.device.busy_power().as_watts(),
        0.37 / 0.85,
        1e-9,
    );
}

#[test]
fn parts_keep_their_order_and_their_own_limits_come_first() {
    let text = "parts.z = { device = 'disk', hold = '1 min' }\nparts.a = { device = 'disk', on = 'z', min_awake = 9 }";
    let mut scenario = BoardScenario::new(board(text).unwrap(), &Trace::default()).unwrap();
    let secs = Duration::from_secs;
    scenario.limits = Limits::new().with_hold(secs(5));

    let parts = &scenario.board().parts;
    assert_eq!([&parts[0].name, &parts[1].name], ["z", "a"]);
    assert_eq!([parts[0].rail(), parts[1].rail()], [None, Some(0)]);
    assert_eq!(scenario.part(0).limits, Limits::new().with_hold(secs(60)));
    assert_eq!(
        scenario.part(1).limits,
        scenario.limits.with_min_awake(secs(9))
    );
}

#[test]
fn faults_name_their_line() {
    let on = "on = \"rail\"";
    for (from, to, expected) in [
        (
            "supply = \"2 V\"",
            "",
            "board.toml:2: baseline is a current or a charge",
        ),
        ("0.5 A", "-1 A", ":2: baseline: \"-1 A\" is negative"),
        ("0.5 A", "1e30 A", ":2: baseline is too large"),
        (
            "1 Ah",
            "0 Ah",
            ":3: battery.capacity must be more than zero",
        ),
        ("\"1 Ah\"", "2000", ":3: battery.capacity needs its unit"),
        ("3 %/year", "3 %", ":3: battery.self_discharge"),
        ("3 %/year", "0.03/year", ":3: battery.self_discharge"),
        ("3 %/year", "300 %/year", ":3: battery.self_discharge"),
        (
            on,
            "on = \"rial\"",
            ":12: the board has no part \"rial\"; its parts are rail, sensor",
        ),
        (
            on,
            "on = \"sensor\"",
            ":12: the rails form a circle: sensor is on sensor",
        ),
        (
            "3 %/year\"",
            "3 %/year\", usable = 80",
            ":3: battery.usable must be a share",
        ),
        (
            "3 %/year\"",
            "3 %/year\", charge = \"-5 %\"",
            ":3: battery.charge must be a share",
        ),
        (
            on,
            "regulator.efficiency = 0",
            ":12: regulator.efficiency must be a share",
        ),
        (
            on,
            "regulator.quiescent = \"1 V\"",
            ":12: regulator.quiescent: ",
        ),
        (
            "battery = {",
            "harvest.file = 'synthetic-sun' # {",
            ":3: a harvest needs a store",
        ),
        (
            "baseline = ",
            "harvest.file = 'none.csv' # ",
            ":2: none.csv cannot be opened",
        ),
        (
            "baseline = ",
            "harvest = { file = 'synthetic-sun', scale = nan } # ",
            ":2: harvest.scale",
        ),
        (on, "rail = \"rail\"", ":12: unknown field `rail`"),
        (on, "policy = \"lru\"", ":12: there is no policy"),
        (on, "hold = \"3 V\"", ":12: hold: "),
        ("20 W", "2 W", ":15: busy must be at least the idle power"),
        (
            "\n\n[parts.rail.",
            "\nparts.x.device = 'nrf'\n[parts.rail.",
            ":4: \"nrf\" is not a device preset",
        ),
        (
            "\n\n[parts.rail.",
            "\n[parts.rail]\non = 'sensor'\n[parts.rail.",
            ":5: the rails form a circle: rail is on sensor is on rail",
        ),
        ("parts.rail.", "parts.\"a\\u001b\".", ":5: a part's name"),
    ] {
        let error = board(&SENSOR_ON_RAIL.replace(from, to)).unwrap_err();
        assert!(error.contains(expected), "{to}: {error}");
    }
    assert!(board("[parts]").unwrap_err().contains("needs a part"));
    let crowd =
        String::from_iter((0..=MAX_PARTS).map(|part| format!("parts.p{part}.device = 'disk'\n")));
    assert!(
        board(&crowd)
            .unwrap_err()
            .contains(":65: a board may have at most 64")
    );
}

#[test]
fn every_request_must_be_for_a_part_of_the_board() {
    let error = |trace| BoardScenario::new(board(SENSOR_ON_RAIL).unwrap(), &trace).unwrap_err();
    assert_eq!(
        error(tracker_traffic(1, 0)),
        BoardError::UnknownPart("thermometer".into())
    );
    assert_eq!(
        error(Trace::from_arrivals([Instant::ZERO])),
        BoardError::NoPart(0)
    );
}
