//! Parts and rails keep to the model, and the totals agree with the timeline.

use crate::setup::{SENSOR_ON_RAIL, assert_close, board, scenario, seeded};
use dpm_sim::board::{Board, BoardError, BoardOutcome, BoardScenario};
use dpm_sim::log::{Request, Tags, TraceBuilder};
use dpm_sim::workload::Workload;
use dpm_sim::{PolicySpec, Scenario, Trace};
use dpm_traits::{Device, Duration, Goal, Instant, Limits, State, Target};
use proptest::prelude::*;
use proptest::sample::Index;

type Row = (Instant, usize, State);

/// Three tiers of rails, with every kind of device among them.
const TIERS: &str = r#"baseline = "2 mW"
[parts.main.device]
idle = "4 mW"
busy = "9 mW"
service = "0.2 s"
tail = "1 s"
sleep = [{ power = "0.1 mW", entry = { time = "0.3 s", power = "5 mW" }, wake = { time = "0.5 s", power = "8 mW" }, min_time = "2 s" }]

[parts.switch]
on = "main"
device = { idle = "1 mW", busy = "1 mW", service = 0, sleep = [{ power = "0.2 mW", wake = { time = 0, energy = "1 mJ" } }] }

[parts.receiver]
on = "switch"
[parts.receiver.device]
idle = "30 mW"
busy = "40 mW"
service = "1 s"
[[parts.receiver.device.sleep]]
power = "2 mW"
upkeep = { every = "7 s", energy = "3 mJ" }
wake = [{ time = "1 s", power = "35 mW" }, { after = "90 s", time = "6 s", power = "35 mW" }]

[parts.drive]
on = "main"
device = "nvme"

[parts.modem]
device = "nrf9160"
"#;

/// Requests for every part but the switch. Two in three have a deadline that can be met.
fn traffic(seed: u64) -> Trace {
    let mut builder = TraceBuilder::default();
    for (stream, part) in (0..).zip(["main", "receiver", "drive", "modem"]) {
        let bursts = Workload::Bursty {
            mean_size: 2.0,
            mean_gap: Duration::from_secs(3),
            mean_pause: Duration::from_secs(200 << (stream / 3 * 4)),
        };
        for (index, &arrival) in bursts
            .trace(120 >> (stream / 3), 4 * seed + stream)
            .arrivals()
            .iter()
            .enumerate()
        {
            let tags = Tags {
                deadline: [None, Some(30), Some(300)][index % 3].map(Duration::from_secs),
                source: None,
                part: builder.part(part),
            };
            builder.push_tagged(Request::at(arrival + Duration::from_secs(stream)), tags);
        }
    }
    builder.finish()
}

/// Each part's joules, from the timeline and the figures of the board file alone.
fn energies_j(board: &Board, rows: &[Row]) -> Vec<f64> {
    let of = |part: usize| {
        Vec::from_iter(
            rows.iter()
                .filter(|row| row.1 == part)
                .map(|row| (row.0, row.2)),
        )
    };
    // For each of a part's wakes, whether its rail has woken since the last.
    let cold_starts = |part: usize| {
        let wakes = rows.iter().filter(|row| matches!(row.2, State::Waking(_)));
        let (rail, mut is_cold) = (board.parts[part].rail(), false);
        wakes.filter_map(move |row| {
            is_cold |= Some(row.1) == rail;
            (row.1 == part).then(|| std::mem::take(&mut is_cold))
        })
    };
    let energy_j = |part: usize| {
        let (device, own) = (&board.parts[part].description.device, of(part));
        let rail = board.parts[part].rail().map_or(Vec::new(), of);
        let off = Vec::from_iter(
            rail.windows(2)
                .filter(|pair| matches!(pair[0].1, State::Asleep(_)))
                .map(|pair| (pair[0].0, pair[1].0)),
        );
        let (mut joules, mut cold_starts) = (0.0, cold_starts(part));
        let mut refreshed = Instant::ZERO;
        for (index, pair) in own.windows(2).enumerate() {
            let ((start, state), (end, _)) = (pair[0], pair[1]);
            let (secs, (earlier, before)) =
                ((end - start).as_secs_f64(), own[index.saturating_sub(1)]);
            let pro_rata = |time: Duration, joules: f64| match time {
                Duration::ZERO => joules,
                _ => joules * secs / time.as_secs_f64(),
            };
            joules += match state {
                State::Idle => secs * device.idle_power().as_watts(),
                State::Busy => secs * device.busy_power().as_watts(),
                State::Entering(depth) => {
                    let entry = device.sleep_state(depth).entry;
                    let (mut time, mut joules) = (entry.time, entry.energy.as_joules());
                    if let State::Asleep(from) | State::Entering(from) = before
                        && from < depth
                    {
                        time -= device.sleep_state(from).entry.time;
                        joules -= device.sleep_state(from).entry.energy.as_joules();
                    }
                    pro_rata(time, joules)
                }
                State::Waking(depth) => {
                    let is_due =
                        |after| matches!(before, State::Asleep(_)) && start - earlier >= after;
                    let late = device
                        .late_wakes(depth)
                        .filter(|late| is_due(late.after))
                        .last();
                    let wake = late.map_or(device.sleep_state(depth).wake, |late| late.wake);
                    let refresh = device.refresh(depth);
                    let more = match cold_starts.next().unwrap() {
                        true => Some(device.cold_wake()),
                        false => refresh
                            .and_then(|due| (start - refreshed >= due.every).then_some(due.wake)),
                    };
                    refreshed = more.map_or(refreshed, |_| end);
                    let more = more.unwrap_or(wake);
                    pro_rata(
                        wake.time.max(more.time),
                        wake.energy.max(more.energy).as_joules(),
                    )
                }
                State::Asleep(depth) => {
                    let powered = off.iter().fold(end - start, |rest, &(from, to)| {
                        rest - (end.min(to) - start.max(from))
                    });
                    let upkeep_j = device.upkeep(depth).map_or(0.0, |upkeep| {
                        let due_by = |at: Instant| {
                            (at.min(end) - start).as_micros() / upkeep.every.as_micros()
                        };
                        let unpowered: u64 = off
                            .iter()
                            .map(|&(from, to)| due_by(to) - due_by(from))
                            .sum();
                        (due_by(end) - unpowered) as f64 * upkeep.energy.as_joules()
                    });
                    powered.as_secs_f64() * device.sleep_state(depth).power.as_watts() + upkeep_j
                }
            };
        }
        joules
    };
    (0..board.parts.len()).map(energy_j).collect()
}

fn assert_rails_are_up_for_their_parts(board: &Board, rows: &[Row]) {
    let mut states = vec![State::Idle; board.parts.len()];
    for instant in rows.chunk_by(|a, b| a.0 == b.0) {
        instant
            .iter()
            .for_each(|&(_, part, state)| states[part] = state);
        for (part, state) in board.parts.iter().zip(&states) {
            let is_powered = part.rail().is_none_or(|rail| states[rail].is_awake());
            assert!(
                is_powered || matches!(state, State::Asleep(_)),
                "{} at {instant:?}",
                part.name
            );
        }
    }
}

#[test]
fn a_board_worked_by_hand_gives_its_timeline_and_its_energy() {
    let log = "time_s,part,deadline_s\n0,sensor,\n100,sensor,\n200,sensor,50\n";
    let scenario = scenario(SENSOR_ON_RAIL, log).with_policy(&"timeout:10".parse().unwrap());
    let mut rows = [Vec::new(), Vec::new()];
    let record =
        |at: Instant, part: usize, state| rows[part].push((at.as_secs_f64() as u32, state));
    let outcome = scenario.run_with_timeline(None, record).unwrap();

    let (idle, busy) = (State::Idle, State::Busy);
    let [entering, asleep, waking] =
        [State::Entering, State::Asleep, State::Waking].map(|state| state(0));
    #[rustfmt::skip]
    let expected = [
        // The second wake allows for the rail's entry too, in case it has just begun.
        vec![(0, idle), (21, entering), (22, asleep), (100, waking), (104, idle), (127, entering), (128, asleep),
            (243, waking), (247, idle), (251, idle)],
        vec![(0, busy), (1, idle), (11, entering), (11, asleep), (104, waking), (106, busy), (107, idle),
            (117, entering), (117, asleep), (248, waking), (250, busy), (251, idle)],
    ];
    assert_eq!(rows, expected);
    let rail_j = (21.0 + 23.0 + 4.0) + 2.0 + 2.0 * 8.0;
    let sensor_j = 3.0 * 20.0 + 20.0 * 10.0 + 2.0 * 30.0 + (15.0 + 16.0) * 3.0;
    assert_close(outcome.totals.energy_j, 251.0 + rail_j + sensor_j, 1e-12);
    assert_eq!(
        (outcome.missed(), outcome.totals.latency_s),
        (0, 1.0 + 7.0 + 51.0)
    );
}

#[test]
fn a_request_just_as_its_rail_times_out_keeps_it_on() {
    let scenario = scenario(SENSOR_ON_RAIL, "time_s,part\n0,sensor\n21,sensor\n");
    let outcome = scenario
        .with_policy(&"timeout:10".parse().unwrap())
        .run(None)
        .unwrap();
    assert_eq!(outcome.parts[0].sleep_cycles, 0);
    assert_eq!(outcome.parts[1].max_latency, Duration::from_secs(3));
}

#[test]
fn a_parts_maximum_wait_includes_its_rails() {
    // The second request comes just after the rail could begin to sleep, and waits 7 s if it does.
    for (max_wait_s, rail_cycles) in [(6, 0), (7, 1)] {
        let text = SENSOR_ON_RAIL.replace("on = ", &format!("max_wait = {max_wait_s}\non = "));
        let scenario = scenario(&text, "time_s,part\n0,sensor\n21.000001,sensor\n");
        let outcome = scenario
            .with_policy(&"timeout:10".parse().unwrap())
            .run(None)
            .unwrap();
        assert!(outcome.parts[1].max_latency <= Duration::from_secs(max_wait_s + 1));
        assert_eq!(outcome.parts[0].sleep_cycles, rail_cycles);
    }
}

/// Enough for five parts each to wake, and to go down through four states with a wake before each.
const MOST_ROWS_PER_REQUEST: usize = 100;

#[test]
fn a_rail_stays_on_if_a_cold_wake_would_break_the_maximum_wait() {
    let cold = r#"{ power = "0 W", wake = [{ time = 3, power = "15 W" }, { after = 900, time = 60, power = "15 W" }] }"#;
    let text = SENSOR_ON_RAIL
        .replace("on = ", "max_wait = 7\non = ")
        .replace(r#""15 W" } }]"#, &format!(r#""15 W" }} }}, {cold}]"#));
    let scenario = scenario(&text, "time_s,part\n0,sensor\n100,sensor\n");
    let outcome = scenario
        .with_policy(&"timeout:10".parse().unwrap())
        .run(None);
    assert_eq!(outcome.unwrap().parts[0].sleep_cycles, 0);
}

#[test]
fn a_part_wakes_cold_though_its_rail_was_off_for_no_time() {
    let wakes = r#"[{ time = 2, power = "15 W" }, { after = 900, time = 60, power = "15 W" }]"#;
    let text = SENSOR_ON_RAIL.replace(r#"{ time = "2 s", power = "15 W" }"#, wakes);
    // The rail is entering its sleep from 21 s to 22 s.
    let scenario = scenario(&text, "time_s,part\n0,sensor\n21.5,sensor\n");
    let outcome = checked_run(&scenario.with_policy(&"timeout:10".parse().unwrap()), None);
    assert_eq!(outcome.parts[1].max_latency, Duration::from_millis(65_500));
}

/// Runs it, and checks the rails and the energy against its timeline.
fn checked_run(scenario: &BoardScenario, goal: Option<Goal>) -> BoardOutcome {
    let (board, mut rows) = (scenario.board(), Vec::new());
    let requests: usize = (0..board.parts.len())
        .map(|part| scenario.part(part).trace.len())
        .sum();
    let record = |at, part, state| {
        rows.push((at, part, state));
        let most = MOST_ROWS_PER_REQUEST * requests;
        assert!(rows.len() <= most, "it cycles: {:?}", &rows[most - 12..]);
    };
    let outcome = scenario.run_with_timeline(goal, record).unwrap();
    assert!(rows.is_sorted_by_key(|row| row.0));
    assert_rails_are_up_for_their_parts(board, &rows);
    let energies_j = energies_j(board, &rows);
    for (part, &energy_j) in outcome.parts.iter().zip(&energies_j) {
        assert_close(part.totals.energy_j, energy_j, 1e-9);
        assert_eq!(part.totals.duration, outcome.totals.duration);
    }
    let baseline_j = board.baseline_w * rows[rows.len() - 1].0.as_secs_f64();
    assert_close(
        outcome.totals.energy_j,
        baseline_j + energies_j.iter().sum::<f64>(),
        1e-9,
    );
    outcome
}

#[test]
fn under_every_policy_rails_and_deadlines_hold_and_energy_is_the_timelines() {
    let board = board(TIERS).unwrap();
    let mut policies = PolicySpec::all(&board.parts[0].description.device);
    policies.push(PolicySpec::Timeout(Duration::ZERO));
    let goals = [Goal::price(0.0), Goal::price(0.02), Goal::mean_power(0.03)];
    for policy in policies {
        for (seed, goal) in (0..).zip(goals) {
            let mut scenario = BoardScenario::new(board.clone(), &traffic(seed))
                .unwrap()
                .with_policy(&policy);
            scenario.limits = Limits::new().with_hold(Duration::from_secs(20));
            let outcome = checked_run(&scenario, goal.ok());
            assert_eq!(
                (outcome.totals.served, outcome.missed()),
                (420, 0),
                "{policy}"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn any_devices_on_rails_serve_every_request_for_the_timelines_energy(
        parts in any::<[(Device, Index); 5]>(),
        requests in prop::collection::vec(any::<(Duration, Index, Option<Duration>)>(), 1..30),
        (limits, goal, blocking) in any::<(Limits, Goal, bool)>(),
    ) {
        let mut board = board(TIERS).unwrap();
        for (part, (device, choice)) in board.parts.iter_mut().zip(parts) {
            let policies = [PolicySpec::ShadowQ, PolicySpec::LowerEnvelope, PolicySpec::ExponentialAverage, PolicySpec::Timeout(Duration::ZERO)];
            (part.description.device, part.policy) = (device, choice.get(&policies).clone());
        }
        let (mut builder, mut now) = (TraceBuilder::default(), Instant::ZERO);
        for (gap, choice, deadline) in &requests {
            now += *gap;
            let part = builder.part(&choice.get(&board.parts).name);
            builder.push_tagged(Request::at(now), Tags { deadline: *deadline, source: None, part });
        }
        let mut scenario = BoardScenario::new(board, &builder.finish()).unwrap();
        (scenario.limits, scenario.blocking) = (limits, blocking);
        let is_for_boards = matches!(goal.target(), Target::Price(_) | Target::MeanPower(_));
        let goal = if is_for_boards { goal } else { Goal::price(0.0).unwrap() };
        // With kilowatts asleep on it for hours, a rail's wake is more than a `Device` can hold.
        prop_assume!(!matches!(scenario.run(Some(goal)), Err(BoardError::Config(_))));
        prop_assert_eq!(checked_run(&scenario, Some(goal)).totals.served, requests.len() as u64);
    }
}

#[test]
fn megajoules_of_upkeep_in_one_stay_all_count() {
    let file = r#"[parts.heater.device]
idle = "1 kW"
busy = "1 kW"
service = 0
sleep = [{ power = 0, wake = { time = 0, energy = "1 J" }, upkeep = { every = "1 s", energy = "100 J" } }]
"#;
    let scenario = scenario(file, "time_s,part\n0,heater\n400000,heater\n");
    let outcome = checked_run(
        &scenario.with_policy(&PolicySpec::Timeout(Duration::ZERO)),
        None,
    );
    assert_close(outcome.totals.energy_j, 4e7, 1e-6);
}

#[test]
fn a_board_of_one_part_is_that_device_as_its_manager_counts_it() {
    let arrivals = traffic(0)
        .arrivals()
        .iter()
        .map(|&at| at + (at - Instant::ZERO) * 9)
        .collect::<Vec<_>>();
    let (trace, goal) = (Trace::from_arrivals(arrivals), Goal::price(1e-3).ok());
    for part in board(TIERS).unwrap().parts {
        let mut alone = board("parts.only.device = 'disk'").unwrap();
        alone.parts[0].description = part.description.clone();
        let on_board = BoardScenario::new(alone, &trace)
            .unwrap()
            .run(goal)
            .unwrap()
            .parts
            .remove(0);

        let scenario = Scenario::new(&part.description.device, &trace);
        let outcome = scenario.run(&mut *PolicySpec::ShadowQ.build(&scenario, goal, 0).unwrap());
        assert_eq!(
            (on_board.totals.latency_s, on_board.sleep_cycles),
            (outcome.totals.latency_s, outcome.sleep_cycles)
        );
        for (metered, counted) in on_board.states.iter().zip(outcome.states) {
            assert_eq!((metered.state, metered.time), (counted.state, counted.time));
        }
        assert_close(on_board.totals.energy_j, outcome.totals.energy_j, 1e-9);
    }
}

#[test]
fn a_part_does_not_cycle_when_a_loss_of_power_would_put_it_deeper_than_it_may_go() {
    let slow = r#"{ power = "0 W", entry = { time = 60, power = "1 W" }, wake = { time = 3, power = "15 W" } }"#;
    let text = SENSOR_ON_RAIL
        .replace("on = ", "max_wait = 20\non = ")
        .replace(r#""15 W" } }]"#, &format!(r#""15 W" }} }}, {slow}]"#));
    let scenario = scenario(&text, "time_s,part\n0,sensor\n9000,sensor\n");
    let outcome = checked_run(&scenario.with_policy(&"timeout:10".parse().unwrap()), None);
    assert_eq!(outcome.parts[1].sleep_cycles, 1);
}
