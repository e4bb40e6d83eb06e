//! Snapshots of every policy.

use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, SnapshotError};
use dpm_traits::{
    Duration, Goal, Instant, Limits, Policy, PortableRng, PowerManager, Reason, State,
};
use every_policy::script::{Seen, play};
use every_policy::{GOAL, LIMITS, manager};

fn codes(seed: u64, count: usize) -> impl Iterator<Item = [u8; 2]> {
    let mut rng = PortableRng::new(seed);
    (0..count).map(move |_| (rng.next_u32() as u16).to_le_bytes())
}

pub fn run<P: Policy>(manager: &mut PowerManager<P>, now: &mut Instant, seed: u64) -> Vec<Seen> {
    codes(seed, 1_000)
        .map(|code| play(manager, now, code))
        .collect()
}

fn trained<P: Policy>(policy: Option<P>) -> (PowerManager<P>, Instant) {
    let (mut manager, mut now) = (manager(policy.unwrap()), Instant::ZERO);
    run(&mut manager, &mut now, 0);
    (manager, now)
}

pub fn saved<P: Policy + Persist>(manager: &PowerManager<P>) -> Vec<u8> {
    let mut buffer = vec![0; PowerManager::<P>::SNAPSHOT_BYTES];
    manager.save(&mut buffer).unwrap().to_vec()
}

#[test]
fn resuming_around_every_event_changes_nothing() {
    for_each_policy!(|name, make| {
        let goals = [
            Ok(GOAL),
            Goal::weight(0.3),
            Goal::mean_latency(9.0),
            Goal::mean_power(8.0),
        ];
        let tight = LIMITS
            .with_cycles_per_day(Some(500))
            .with_min_awake(Duration::from_secs(3));
        for (seed, (goal, limits)) in
            (0..).zip(goals.into_iter().zip([LIMITS, tight, LIMITS, tight]))
        {
            let goal = goal.unwrap().with_horizon(Duration::from_secs(600));
            let fresh = || make(goal).map(|policy| manager(policy).with_limits(limits));
            let (Some(mut steady), Some(mut forgetful)) = (fresh(), fresh()) else {
                continue;
            };
            let (mut now, mut same_now) = (Instant::ZERO, Instant::ZERO);
            for code in codes(seed, 2_500) {
                let snapshot = saved(&forgetful);
                forgetful = fresh().unwrap();
                forgetful.resume(now, &snapshot).unwrap();
                let expected = play(&mut steady, &mut now, code);
                assert_eq!(
                    play(&mut forgetful, &mut same_now, code),
                    expected,
                    "{name}, {goal:?}"
                );
            }
            assert!(steady.stats().served() > 100, "{name}");
            assert!(saved(&steady) == saved(&forgetful), "{name}, {goal:?}");
        }
    });
}

#[test]
fn every_truncation_and_bit_flip_is_refused_and_changes_nothing() {
    for_each_policy!(|name, make| {
        let (source, now) = trained(make(GOAL));
        let (mut snapshot, mut target) = (saved(&source), manager(make(GOAL).unwrap()));
        let before = saved(&target);
        for length in 0..snapshot.len() {
            assert_eq!(
                target.resume(now, &snapshot[..length]),
                Err(SnapshotError::Truncated),
                "{name}"
            );
        }
        for bit in 0..8 * snapshot.len() {
            snapshot[bit / 8] ^= 1 << (bit % 8);
            assert!(target.resume(now, &snapshot).is_err(), "{name}, bit {bit}");
            snapshot[bit / 8] ^= 1 << (bit % 8);
        }
        assert!(saved(&target) == before, "{name}");
        assert_eq!(target.resume(now, &snapshot), Ok(()), "{name}");
    });
}

#[test]
fn a_new_goal_and_new_limits_hold_and_learning_is_kept() {
    for_each_policy!(|name, make| {
        let (mut changed, mut now) = trained(make(GOAL));
        let (goal, limits) = (
            Goal::price(2.0).unwrap(),
            Limits::new().with_hold(Duration::from_secs(40)),
        );
        let mut resumed = manager(make(goal).unwrap()).with_limits(limits);
        resumed.resume(now, &saved(&changed)).unwrap();

        // It must behave as one that was told of the changes while it ran.
        let _ = changed.set_goal(now, goal);
        changed.set_limits(now, limits);
        assert_eq!(*resumed.limits(), limits);
        assert!(
            run(&mut resumed, &mut { now }, 1) == run(&mut changed, &mut now, 1),
            "{name}"
        );
    });
}

#[test]
fn a_restart_keeps_the_totals_and_drops_requests_and_locks() {
    for_each_policy!(|name, make| {
        let (mut old, now) = trained(make(GOAL));
        old.lock(now, Reason::of::<3>()).unwrap();
        old.found_asleep(now, 0);
        old.request(now).unwrap();
        let mut new = manager(make(GOAL).unwrap());
        new.restart(Instant::ZERO, &saved(&old)).unwrap();

        assert_eq!(
            (new.state(), new.pending(), new.locks().count()),
            (State::Idle, 0, 0)
        );
        assert_eq!(new.context().cycle_credit(), Duration::ZERO);
        let totals = |m: &PowerManager<P>| {
            (
                m.stats().served(),
                m.stats().total_latency(),
                m.stats().time(State::Asleep(0)),
            )
        };
        assert_eq!(totals(&new), totals(&old), "{name}");
        run(&mut new, &mut { Instant::ZERO }, 1);
        assert!(new.stats().served() > old.stats().served() + 50, "{name}");
    });
}
