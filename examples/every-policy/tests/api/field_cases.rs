//! Ways in which deployed power managers have failed, under default settings.

use crate::modem::{Firmware, Modem, Queue, Tasks, at, firmware, send, until};
use crate::snapshots::saved;
use dpm_traits::Priority::{Normal, Urgent};
use dpm_traits::{Command, Driver, Duration, Fault, Instant, Policy, Reason, ServiceQueue, State};
use every_policy::{CAMERA, GOAL, LIMITS, manager};
use std::cell::RefCell;

const DAY: u64 = 86_400;

/// Every policy that ever sleeps.
fn sleepers() -> Vec<(&'static str, Box<dyn Policy>)> {
    thread_local!(static ALL: RefCell<Vec<(&'static str, Box<dyn Policy>)>> = RefCell::default());
    for_each_policy!(|name, make| {
        ALL.with_borrow_mut(|all| all.push((name, Box::new(make(GOAL).unwrap()))));
    });
    ALL.take()
        .into_iter()
        .filter(|(name, _)| *name != "always-on")
        .collect()
}

/// Those that can learn not to sleep at once.
fn learns(name: &str) -> bool {
    name.starts_with("shadow-q")
        || [
            "adaptive-timeout",
            "exponential-average",
            "histogram",
            "predictive",
        ]
        .contains(&name)
}

fn awake_share(firmware: &Firmware<'_>) -> f64 {
    let stats = firmware.manager.stats();
    1.0 - stats.time(State::Asleep(0)).as_secs_f64() / stats.elapsed().as_secs_f64()
}

#[test]
fn a_part_that_is_found_awake_starts_its_idle_time_afresh_and_sleeps_again() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(&mut *policy, Modem::default());
        for now in (1..50).map(|round| at(1000 * round)) {
            until(&mut firmware, now);
            let sleeps = firmware.provider.count(Command::Sleep(0));
            if firmware.manager.state() == State::Asleep(0) {
                firmware.manager.awake(now);
                assert_eq!(
                    firmware.manager.context().empty_since(),
                    Some(now),
                    "{name}"
                );
                until(&mut firmware, now + Duration::from_secs(900));
                assert!(
                    firmware.provider.count(Command::Sleep(0)) > sleeps,
                    "{name}"
                );
            }
        }
        assert!(awake_share(&firmware) < 0.2, "{name}");
    }
}

#[test]
fn a_part_that_bounces_awake_gets_one_sleep_to_a_poll_and_a_pause() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(
            &mut *policy,
            Modem {
                bounces: true,
                ..Modem::default()
            },
        );
        until(&mut firmware, at(3600));
        let log = &firmware.provider.log;
        assert!(log.len() > 1, "{name}");
        assert!(
            log.windows(2)
                .all(|pair| pair[1].0 - pair[0].0 >= CAMERA.back_off(1)),
            "{name}"
        );
    }
}

#[test]
fn a_day_of_failed_services_drops_nothing_and_is_mostly_slept_through() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(
            &mut *policy,
            Modem {
                first_sendable: u32::MAX,
                ..Modem::default()
            },
        );
        (0..24).for_each(|hour| send(&mut firmware, at(3600 * u64::from(hour)), hour, Normal));
        until(&mut firmware, at(DAY));
        assert!(
            awake_share(&firmware) < 0.05,
            "{name}: {}",
            awake_share(&firmware)
        );
        firmware.provider.first_sendable = 0;
        until(&mut firmware, at(DAY + 500));
        let tasks = &firmware.requestor;
        assert_eq!(
            (tasks.served.len(), tasks.rejected.len()),
            (24, 0),
            "{name}"
        );
    }
}

#[test]
fn one_unsendable_packet_delays_no_other_and_does_not_keep_the_part_awake() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(
            &mut *policy,
            Modem {
                first_sendable: 1,
                ..Modem::default()
            },
        );
        send(&mut firmware, at(0), 0, Normal);
        let arrival = |request: u32| at(997 * u64::from(request));
        for request in 1..=80 {
            send(
                &mut firmware,
                arrival(request),
                request,
                [Normal, Urgent][request as usize % 2],
            );
        }
        until(&mut firmware, at(DAY));
        // At worst a sleep has just begun.
        let is_prompt =
            |&(request, done): &(u32, Instant)| done - arrival(request) <= Duration::from_secs(11);
        assert_eq!(
            firmware
                .requestor
                .served
                .iter()
                .filter(|served| is_prompt(served))
                .count(),
            80,
            "{name}"
        );
        assert_eq!(
            (firmware.queue().len(), firmware.manager.stats().lost()),
            (1, 0),
            "{name}"
        );
        assert!(awake_share(&firmware) < 0.05, "{name}");
    }
}

#[test]
fn a_request_that_is_withdrawn_at_any_point_of_the_cycle_is_neither_served_nor_lost() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(&mut *policy, Modem::default());
        firmware.manager.set_limits(at(0), LIMITS);
        let mut withdrawn = 0;
        for round in 0..400 {
            let start = at(500 * u64::from(round));
            send(&mut firmware, start, 2 * round, Urgent);
            let arrival = start + Duration::from_secs((round % 40).into());
            send(&mut firmware, arrival, 2 * round + 1, Normal);
            let now = arrival + Duration::from_secs((round / 40).into());
            until(&mut firmware, now);
            withdrawn += u64::from(firmware.withdraw(now, |request| request % 2 == 1).is_some());
            assert_eq!(
                firmware.manager.pending() as usize,
                firmware.queue().len(),
                "{name}"
            );
            if firmware.queue().is_empty() {
                assert_eq!(firmware.manager.context().latest_wake(), None, "{name}");
            }
        }
        until(&mut firmware, at(500 * 400));
        let stats = firmware.manager.stats();
        assert!(withdrawn > 20, "{name}");
        assert_eq!(
            (stats.served() + withdrawn, stats.lost()),
            (800, 0),
            "{name}"
        );
    }
}

#[test]
fn an_announced_event_that_is_a_millisecond_late_finds_the_part_awake() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(&mut *policy, Modem::default());
        firmware.manager.expect(at(0), Duration::from_secs(15));
        firmware.manager.expect(at(0), Duration::from_secs(500));
        until(&mut firmware, Instant::from_millis(15_001));
        assert_eq!(firmware.manager.state(), State::Idle, "{name}");
    }
}

#[test]
fn locks_with_short_gaps_cause_almost_no_cycles_and_show_in_the_totals() {
    for (name, mut policy) in sleepers() {
        let (mut firmware, reason) = (firmware(&mut *policy, Modem::default()), Reason::of::<0>());
        for start in (0..1000).map(|round| 4 * round) {
            until(&mut firmware, at(start));
            firmware.manager.lock(at(start), reason).unwrap();
            until(&mut firmware, at(start + 2));
            firmware.manager.unlock(at(start + 2), reason).unwrap();
        }
        let stats = firmware.manager.stats();
        assert_eq!(stats.uses(), 1000, "{name}");
        assert!(
            stats.cycles() <= 10 || !learns(name) && name != "timeout:10",
            "{name}: {}",
            stats.cycles()
        );
    }
}

#[test]
fn a_sleep_that_is_never_confirmed_is_tried_again_and_saves_nothing() {
    for (name, mut policy) in sleepers() {
        let mut firmware = firmware(
            &mut *policy,
            Modem {
                never_confirms_sleep: true,
                ..Modem::default()
            },
        );
        until(&mut firmware, at(3600));
        while firmware.manager.state() != State::Idle {
            firmware.poll(firmware.poll_at().unwrap()).unwrap();
        }
        let (stats, now) = (firmware.manager.stats(), firmware.manager.context().now());
        assert!(firmware.provider.count(Command::Sleep(0)) > 2, "{name}");
        assert_eq!(stats.time(State::Idle), stats.elapsed(), "{name}");
        assert_eq!(
            (stats.cycles(), firmware.manager.fault()),
            (0, Some(Fault::SleepUnconfirmed)),
            "{name}"
        );

        // It may be asleep all the same.
        send(&mut firmware, now, 1, Normal);
        assert_eq!(
            firmware.provider.log.last(),
            Some(&(now, Command::Wake)),
            "{name}"
        );
    }
}

#[test]
fn a_request_that_was_saved_in_service_is_offered_to_a_fresh_provider() {
    for_each_policy!(|name, make| {
        let driver =
            |queue, manager| Driver::new(Tasks::default(), queue, Modem::default(), manager, at(0));
        let mut before = driver(Queue::new(), manager(make(GOAL).unwrap()));
        send(&mut before, at(0), 7, Normal);
        let (_, queue, _, old) = before.into_parts();
        assert_eq!(old.state(), State::Busy, "{name}");

        let mut new = manager(make(GOAL).unwrap());
        new.resume(at(0), &saved(&old)).unwrap();
        let mut after = driver(queue, new);
        until(&mut after, at(10));
        assert_eq!(after.requestor.served, [(7, at(1))], "{name}");
    });
}

#[test]
fn a_wake_that_has_become_a_hundred_times_slower_completes_in_the_end() {
    for (name, mut policy) in sleepers() {
        let slower_wakes = Duration::from_secs(600);
        let mut firmware = firmware(
            &mut *policy,
            Modem {
                slower_wakes,
                ..Modem::default()
            },
        );
        firmware.manager.asleep(at(0));
        send(&mut firmware, at(1), 1, Normal);
        while firmware.requestor.served.is_empty() {
            let now = firmware
                .poll_at()
                .filter(|&due| due < at(3600))
                .expect(name);
            firmware.poll(now).unwrap();
        }
        // The time-outs are 49, 98, 196 and 392 s.
        assert_eq!(
            (
                firmware.provider.count(Command::Wake),
                firmware.manager.stats().faults()
            ),
            (5, 4),
            "{name}"
        );
    }
}
