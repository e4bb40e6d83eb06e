//! Snapshots, among them those in `format_1` and `format_2`, which releases wrote. Never rewrite those.

use crate::rig::Rig;
use crate::sleep_states::napper;
use crate::*;
use dpm_rl::{Command, Device, PowerManager, Rule, State};
use dpm_sim::device::{CAMERA, DISK};

#[test]
fn it_saves_all_that_it_learns() {
    dpm_test::check_persist(|case| ShadowQ::new(&case.device, case.goal)).unwrap();
}

/// Each sample was saved at `secs`, just as its last request had been served.
fn open<'a>(
    sample: &[u8],
    at_secs: f64,
    device: &'a Device,
    goal: Goal,
    limits: Limits,
) -> (PowerManager<ShadowQ, &'a Device>, Instant) {
    let (learner, now) = (ShadowQ::new(device, goal), Instant::ZERO + secs(at_secs));
    let mut manager = PowerManager::new(device, learner, now).with_limits(limits);
    manager.resume(now, sample).unwrap();
    (manager, now)
}

fn explain(manager: &PowerManager<ShadowQ, &Device>) -> Explanation {
    manager.policy().explain(&manager.context())
}

/// Obeys the manager at once until a request at `at` has been served. Returns the state that the
/// request found, and the rule in force after it.
fn request(manager: &mut PowerManager<ShadowQ, &Device>, at: Instant) -> (State, Rule) {
    let mut found = None;
    while found.is_none() || manager.pending() > 0 {
        let now = manager.poll_at().unwrap_or(at);
        if found.is_none() && now >= at {
            found = Some(manager.state());
            manager.request(at).unwrap();
            continue;
        }
        match manager.poll(now) {
            Some(Command::Sleep(_)) => manager.asleep(now),
            Some(Command::Wake) => manager.awake(now),
            Some(Command::Serve) => manager.served(now),
            None => {}
        }
    }
    (found.unwrap(), explain(manager).rule)
}

fn price(price: f64) -> Goal {
    Goal::price(price).unwrap()
}

#[test]
fn format_1_keeps_its_totals_and_sleeps_at_once_where_it_woke_early() {
    let sample = include_bytes!("format_1/early-wake.bin");
    let (mut manager, now) = open(sample, 120_001.0, &CAMERA, price(25.0), hold(0.0));
    let saving = explain(&manager).against_break_even.unwrap();
    assert!(
        (saving.joules / 42_476.8 - 1.0).abs() < 1e-3 && (saving.waiting_secs - 1139.3).abs() < 0.1
    );
    assert!((manager.stats().total_joules() - 391_375.3).abs() < 0.1);

    let (found, rule) = request(&mut manager, now + secs(599.0));
    assert_eq!((found, manager.stats().cycles()), (State::Asleep(0), 201));
    assert_eq!(rule.to_string(), "sleep at once");
}

#[test]
fn a_batch_of_format_1_holds_the_next_request() {
    let sample = include_bytes!("format_1/batch.bin");
    let (mut manager, now) = open(sample, 20_473.48, &CAMERA, price(0.1), hold(600.0));
    assert_eq!(explain(&manager).rule.batch, Some(11));
    let (found, rule) = request(&mut manager, now + secs(20.0));
    assert!(found == State::Asleep(0) && rule.batch > Some(1), "{rule}");
    assert_eq!(manager.context().now(), now + secs(620.0));
}

#[test]
fn a_long_timeout_of_format_1_waits_for_the_next_request() {
    let sample = include_bytes!("format_1/stay-awake.bin");
    let (mut manager, now) = open(sample, 50_042.6, &CAMERA, price(1000.0), hold(0.0));
    assert!(explain(&manager).rule.timeout >= secs(278.0));
    let (found, rule) = request(&mut manager, now + secs(170.0));
    assert!(
        found == State::Idle && rule.timeout >= secs(278.0),
        "{rule}"
    );
}

#[test]
fn a_shallow_step_of_format_1_is_still_taken_at_once() {
    let (sample, device) = (include_bytes!("format_1/two-states.bin"), napper(true));
    let (mut manager, now) = open(sample, 2502.1, &device, price(0.0), hold(0.0));
    let idle = manager.stats().time(State::Idle);
    for gaps in 1..4 {
        let (found, _) = request(&mut manager, now + secs(5.0) * gaps);
        assert_eq!(found, State::Asleep(0));
    }
    assert_eq!(manager.stats().time(State::Idle), idle);
}

#[test]
fn a_shortfall_of_format_1_is_kept_under_its_own_goal_only() {
    let sample = include_bytes!("format_1/shortfall.bin");
    let shortfall = |latency| {
        let goal = Goal::mean_latency(latency).unwrap();
        explain(&open(sample, 50_042.6, &CAMERA, goal, hold(0.0)).0).shortfall
    };
    let kept = shortfall(0.5).unwrap();
    assert!(
        (kept.owed + kept.written_off - 255.5).abs() < 0.1,
        "{kept:?}"
    );
    assert_eq!(shortfall(5.0), None);
}

/// The figures in these are what the release itself explained.
#[test]
fn format_2_keeps_its_totals_and_its_timeout() {
    let sample = include_bytes!("format_2/at-once.bin");
    let (mut manager, now) = open(sample, 192_294.054_638, &CAMERA, price(1.0), hold(0.0));
    let Explanation {
        against_always_on,
        against_break_even,
        ..
    } = explain(&manager);
    let saving = against_break_even.unwrap();
    assert!(
        (saving.joules / 84_758.6 - 1.0).abs() < 1e-3 && (saving.waiting_secs + 31.1).abs() < 0.1
    );
    assert!(
        (against_always_on.joules - 4_174_529.0).abs() < 0.1
            && (against_always_on.waiting_secs + 2381.6).abs() < 0.1
    );
    assert_eq!(
        request(&mut manager, now + secs(300.0)).1.timeout,
        Duration::ZERO
    );

    let sample = include_bytes!("format_2/stay-awake.bin");
    let (mut manager, now) = open(sample, 48_378.487_594, &CAMERA, price(1000.0), hold(0.0));
    let (found, rule) = request(&mut manager, now + secs(250.0));
    assert!(
        found == State::Idle && rule.timeout >= secs(278.0),
        "{rule}"
    );
}

#[test]
fn format_2_keeps_its_batch_and_its_depth() {
    let sample = include_bytes!("format_2/batch.bin");
    let (manager, _) = open(sample, 20_126.178_909, &CAMERA, price(0.1), hold(600.0));
    let rule = explain(&manager).rule;
    assert!(
        rule.timeout.is_zero() && (9..=13).contains(&rule.batch.unwrap()),
        "{rule}"
    );

    let (sample, device) = (include_bytes!("format_2/two-states.bin"), napper(true));
    let (mut manager, now) = open(sample, 2_518.497_242, &device, price(0.0), hold(0.0));
    manager.asleep(now);
    let (found, rule) = request(&mut manager, now + secs(20.0));
    assert_eq!(
        (found, rule.depth, rule.timeout),
        (State::Asleep(0), 0, Duration::ZERO)
    );
}

#[test]
fn format_2_keeps_its_debt_its_savings_and_its_price() {
    let (sample, goal) = (
        include_bytes!("format_2/owed-power.bin"),
        Goal::mean_power(8.0),
    );
    let (manager, _) = open(sample, 20_126.226_191, &CAMERA, goal.unwrap(), hold(0.0));
    assert!((explain(&manager).shortfall.unwrap().owed - 12_854.44).abs() < 0.1);

    let (sample, goal) = (
        include_bytes!("format_2/saved-latency.bin"),
        Goal::mean_latency(9.0),
    );
    let (manager, _) = open(sample, 199_597.522_203, &CAMERA, goal.unwrap(), hold(160.0));
    // 10,000 requests were allowed 90,000 s and took 87,938, and 4,320 come in a day.
    let savings = f64::from(manager.policy().governor().unwrap().level()) * 9.0 * 4320.0;
    assert!((savings / 2062.0 - 1.0).abs() < 0.05, "{savings}");
    // The price was 4.39, and is pushed up until the savings are an eighth of a day's allowance.
    assert!((4.39..25.0).contains(&explain(&manager).price));
}

#[test]
fn format_2_keeps_its_timers_and_is_awake_for_the_next() {
    let mut rig = Rig::new(
        &DISK,
        ShadowQ::forecasting::<4>(&DISK, price(5.0)),
        hold(0.0),
    );
    rig.now = Instant::from_millis(11_940_010);
    rig.manager
        .resume(rig.now, include_bytes!("format_2/timers.bin"))
        .unwrap();
    let timers = rig.manager.policy().explain(&rig.manager.context()).timers;
    let periods = Vec::from_iter(timers.iter().map(|timer| timer.period.as_micros()));
    assert_eq!(periods, [59_998_208, 96_999_424]);
    rig.run(50.0);
    assert_eq!(rig.manager.state(), State::Asleep(0));
    assert_eq!(rig.ask_after(9.99), State::Idle);
}

#[test]
#[cfg(feature = "oapp")]
fn format_2_keeps_the_debt_of_oapp() {
    let (goal, estimator) = (
        Goal::mean_power(8.0).unwrap(),
        dpm_policies::MovingAverage::new(CAMERA.break_even()),
    );
    let policy = dpm_rl::Oapp::new(&CAMERA, goal, estimator, dpm_rl::PortableRng::new(0));
    let mut manager = PowerManager::new(&CAMERA, policy.unwrap(), Instant::ZERO);
    manager
        .resume(
            Instant::from_secs(20_127),
            include_bytes!("format_2/oapp.bin"),
        )
        .unwrap();
    assert!((manager.policy().governor().unwrap().owed() - 21_579.71).abs() < 0.1);
}
