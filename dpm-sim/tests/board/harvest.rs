//! Boards that live on a harvest.

use crate::setup::{SENSOR_ON_RAIL, assert_close, board, seeded, trace};
use dpm_sim::PolicySpec;
use dpm_sim::board::{Battery, Board, BoardOutcome, BoardScenario, Harvest, solar, solar_traffic};
use dpm_traits::{Duration, Instant};
use proptest::prelude::*;

/// Each step is its seconds and its watts.
fn with_harvest(mut board: Board, battery: Battery, steps: &[(u64, f64)]) -> Board {
    let mut end = Instant::ZERO;
    let starts = steps.iter().map(|&(secs, watts)| {
        end += Duration::from_secs(secs);
        (end - Duration::from_secs(secs), watts)
    });
    let steps = starts.collect();
    board.harvest = Some(Harvest::new("sun".into(), steps, end - Instant::ZERO));
    board.battery = Some(battery);
    board
}

fn solar_year(board: Board) -> BoardScenario {
    let scenario = BoardScenario::new(board, &solar_traffic(1, 0)).unwrap();
    let scenario = scenario.with_policy(&PolicySpec::Timeout(Duration::ZERO));
    scenario.with_period(Duration::DAY).unwrap()
}

fn is_ever_dark(outcome: &BoardOutcome) -> bool {
    !outcome.store.as_ref().unwrap().dark.is_zero()
}

#[test]
fn a_night_worked_by_hand_gives_its_dark_time_and_its_losses() {
    let text = "baseline = '1 W'\n[parts.lamp.device]\nidle = '1 W'\nbusy = '1 W'\nservice = 0\n\
        sleep = [{ power = '0.5 W', wake = { time = 0, energy = 0 } }]";
    let battery = Battery {
        charge: 0.5,
        ..Battery::new(200.0)
    };
    let board = with_harvest(
        board(text).unwrap(),
        battery,
        &[(100, 0.0), (95, 1.0), (105, 12.0)],
    );
    let scenario = BoardScenario::new(board, &trace("time_s\n3\n")).unwrap();
    let scenario = scenario.with_period(Duration::from_secs(23)).unwrap();
    let outcome = scenario
        .with_policy(&PolicySpec::AlwaysOn)
        .run(None)
        .unwrap();
    let store = outcome.store.as_ref().unwrap();

    // It is dark from 50 s, and has 10 J again at 110 s. It then loses 1 J a second for 10 s, and takes
    // as long to get them back.
    let dark = [50.0, 120.0, 140.0, 160.0, 180.0].into_iter();
    let dark = Vec::from_iter(dark.zip([110.0, 130.0, 150.0, 170.0, 190.0]));
    let dark_s: f64 = dark.iter().map(|(from, to)| to - from).sum();
    assert_close(store.dark.as_secs_f64(), dark_s, 1e-6);
    let is_lost = |time: &u32| {
        dark.iter()
            .any(|&(from, to)| (from..to).contains(&f64::from(*time)))
    };
    let lost = (0..300).step_by(23).filter(is_lost).count() as u64;
    assert_eq!((outcome.lost(), outcome.totals.served), (lost, 14 - lost));
    assert_eq!((store.lowest_charge, store.charge_j), (0.0, 200.0));
    assert_close(
        store.spilled_j,
        100.0 + 1_355.0 - 200.0 - outcome.totals.energy_j,
        1e-9,
    );
}

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn energy_balances_and_every_request_is_accounted_for(
        steps in prop::collection::vec((1..400u64, 0.0..9.0f64), 1..12),
        (capacity_j, charge, leak) in (20.0..3_000.0f64, 0.0..=1.0f64, 0.0..1e-3f64),
        (timeout_s, gap_s) in (0..30u64, 2..90u64),
    ) {
        let battery = Battery { charge, self_discharge: leak, ..Battery::new(capacity_j) };
        let board = with_harvest(board(SENSOR_ON_RAIL).unwrap(), battery, &steps);
        let log = format!("time_s,part,deadline_s,optional\n0,sensor,,\n{gap_s},sensor,40,1\n");
        let policy = PolicySpec::Timeout(Duration::from_secs(timeout_s));
        let outcome = BoardScenario::new(board, &trace(&log)).unwrap().with_policy(&policy).run(None).unwrap();
        let store = outcome.store.as_ref().unwrap();

        let gathered_j = capacity_j * charge + steps.iter().map(|&(secs, watts)| secs as f64 * watts).sum::<f64>();
        let gone_j = outcome.totals.energy_j + store.spilled_j + store.leaked_j + store.charge_j;
        prop_assert!((gathered_j - gone_j).abs() <= 1e-9 * gathered_j.max(1.0), "{gathered_j} {gone_j}");
        prop_assert!(store.spilled_j >= -1e-9 && (-1e-3..=capacity_j).contains(&store.charge_j));

        let duration_s: u64 = steps.iter().map(|&(secs, _)| secs).sum();
        prop_assert_eq!(outcome.totals.duration, Duration::from_secs(duration_s));
        // Some may still wait for their deadline when the harvest ends.
        let unanswered = duration_s.div_ceil(gap_s) - outcome.parts[1].requests();
        prop_assert!(unanswered <= 1 + 41 / gap_s);
        prop_assert!(outcome.lost() == 0 || !store.dark.is_zero());
    }
}

#[test]
fn following_the_charge_does_more_than_any_fixed_share_that_never_goes_dark() {
    let mut scenario = solar_year(solar());
    let governed = scenario.run(None).unwrap();
    assert!(!is_ever_dark(&governed) && governed.lost() == 0);
    let live = &governed.parts[0].classes[1];
    let share = live.served as f64 / live.requests() as f64;
    scenario.optional_share = Some(share / 1.5);
    assert!(is_ever_dark(&scenario.run(None).unwrap()), "{share}");
}

#[test]
fn the_smallest_store_and_harvest_just_keep_it_going() {
    let days = Vec::from_iter(
        (0..20).flat_map(|day| [(57_600, 0.0), (28_800, [2e-3, 1e-4, 5e-5][day % 3])]),
    );
    let board = with_harvest(solar(), Battery::new(40.0), &days);
    let sizes = solar_year(board.clone()).sizes(None).unwrap().unwrap();
    for (factor, goes_dark) in [(1.0, false), (0.95, true)] {
        let (mut small, mut dim) = (board.clone(), board.clone());
        small.battery = Some(Battery::new(factor * sizes.capacity_j.unwrap()));
        dim.harvest.as_mut().unwrap().scale = factor * sizes.scale.unwrap();
        for board in [small, dim] {
            assert_eq!(
                is_ever_dark(&solar_year(board).run(None).unwrap()),
                goes_dark
            );
        }
    }
    let night = with_harvest(solar(), Battery::new(1.0), &[(10 * 86_400, 0.0)]);
    assert_eq!(solar_year(night).sizes(None).unwrap().unwrap().scale, None);
}

#[test]
fn a_wake_that_the_dark_cuts_short_does_not_delay_the_next() {
    // Each restart has 1 J, which the rail's wake uses up. Only the last step can afford it.
    let steps = [(500, 1.1), (100, 100.0)];
    let board = with_harvest(board(SENSOR_ON_RAIL).unwrap(), Battery::new(20.0), &steps);
    let scenario = BoardScenario::new(board, &trace("time_s,part\n0,sensor\n2,sensor\n")).unwrap();
    let scenario = scenario.with_policy(&PolicySpec::Timeout(Duration::ZERO));
    let outcome = scenario.run(None).unwrap();
    assert!(outcome.lost() > 100 && outcome.totals.served > 40);
    assert!(outcome.parts[1].max_latency <= Duration::from_secs(8));
}
