//! What a policy is shown, told and asked.

use crate::rig::{Answer, BOARD, RADIO, Rig, Rule, at, secs};
use dpm_traits::{
    Command, Context, Duration, Event, Fault, Instant, Limits, Override, Policy, PowerManager,
    Priority, Reason, Sleep, State,
};

/// Gives fixed answers. Its timer goes off at each of `timers`, and stays at the last.
#[derive(Default)]
struct Fixed {
    sleep: Option<Sleep>,
    wake: Option<Instant>,
    timers: Vec<Instant>,
    rung: Vec<Instant>,
}

impl Policy for Fixed {
    fn sleep(&self, _: &Context<'_>) -> Option<Sleep> {
        self.sleep
    }

    fn wake(&self, _: &Context<'_>) -> Option<Instant> {
        self.wake
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        if event == Event::Timer {
            self.rung.push(cx.now());
        }
    }

    fn timer(&self) -> Option<Instant> {
        self.timers
            .get(self.rung.len())
            .or(self.timers.last())
            .copied()
    }
}

fn overrides(rig: &Rig) -> Vec<Override> {
    let events = rig.manager.policy().events.iter();
    events
        .filter_map(|event| match event {
            Event::Overridden(cause) => Some(*cause),
            _ => None,
        })
        .collect()
}

#[test]
fn each_event_of_a_cycle_comes_with_its_measured_time() {
    let mut rig = Rig::board();
    rig.request(at(20));
    rig.request(at(21));
    let arrival = |idle| Event::Arrival {
        idle,
        priority: Priority::Normal,
    };
    let served = Event::Served {
        count: 1,
        took: secs(1),
    };
    assert_eq!(
        rig.until(at(30)).policy().events,
        [
            Event::LimitsChanged,
            Event::Entering,
            Event::Asleep {
                took: Some(secs(4))
            },
            arrival(Some(secs(20))),
            Event::Waking,
            arrival(None),
            Event::Awake {
                took: Some(secs(6))
            },
            served,
            served
        ]
    );
}

#[test]
fn the_context_shows_the_queue() {
    let queue = |rig: &Rig| {
        let cx = rig.manager.context();
        (cx.pending(), cx.waiting_since(), cx.empty_since())
    };
    let mut rig = Rig::board();
    rig.request(at(20));
    rig.request(at(21));
    assert_eq!(queue(&rig), (2, Some(at(20)), None));
    rig.until(at(30)).set_capacity(at(30), Some(5));
    assert_eq!(queue(&rig), (0, None, Some(at(28))));
    assert_eq!(rig.manager.context().batch_limit(), 3);
}

#[test]
fn the_context_shows_announcements_and_limits() {
    let mut manager = PowerManager::new(&RADIO, Fixed::default(), at(0));
    manager.expect(at(1), secs(4));
    assert_eq!(manager.context().expected(), Some(at(5)));
    assert_eq!(manager.poll(at(5)), None);
    let cx = manager.context();
    assert_eq!(
        (cx.expected(), cx.last_expected(), cx.cycle_credit()),
        (None, at(5), secs(5))
    );

    for (millis, deepest) in [(0, None), (49, Some(0)), (50, Some(1))] {
        let limits = Limits::new().with_max_wait(Some(Duration::from_millis(millis)));
        manager.set_limits(at(5), limits);
        assert_eq!(manager.context().deepest_allowed(), deepest);
    }
}

#[test]
fn a_timer_rings_when_due_and_one_left_in_the_past_waits_for_the_next_event() {
    let policy = Fixed {
        timers: vec![at(3), at(7)],
        ..Fixed::default()
    };
    let mut manager = PowerManager::new(&BOARD, policy, at(0));
    for (now, next) in [
        (0, Some(3)),
        (2, Some(3)),
        (3, Some(7)),
        (8, None),
        (9, None),
    ] {
        assert_eq!(manager.poll(at(now)), None);
        assert_eq!(manager.poll_at(), next.map(at), "at {now}");
    }
    manager.request(at(10)).unwrap();
    assert_eq!(manager.poll(at(10)), Some(Command::Serve));
    assert_eq!(manager.policy().rung, [3, 8, 10].map(at));
}

#[test]
fn a_wish_to_sleep_at_the_end_of_time_is_no_deadline() {
    let mut rig = Rig::new(&BOARD, Rule::after(Duration::MAX), Limits::new());
    rig.request(at(1));
    assert_eq!(rig.until(at(5)).poll_at(), None);
}

#[test]
fn a_policy_that_was_never_told_anything_is_asked_at_the_first_poll() {
    for (now, command) in [
        (4, None),
        (5, Some(Command::Sleep(0))),
        (6, Some(Command::Sleep(0))),
    ] {
        let sleep = Some(Sleep {
            at: at(5),
            depth: 0,
        });
        let mut manager = PowerManager::new(
            &BOARD,
            Fixed {
                sleep,
                ..Fixed::default()
            },
            at(0),
        );
        assert_eq!(manager.poll(at(now)), command);
    }
}

#[test]
fn an_early_wake_comes_when_asked_but_never_at_the_instant_of_falling_asleep() {
    for (wish, expected) in [(at(30), at(30)), (at(0), at(20) + Duration::from_micros(1))] {
        let policy = Fixed {
            wake: Some(wish),
            ..Fixed::default()
        };
        let mut manager = PowerManager::new(&BOARD, policy, at(0));
        manager.asleep(at(20));
        assert_eq!(manager.poll_at(), Some(expected));
        assert_eq!(manager.poll(expected), Some(Command::Wake));
    }
}

#[test]
fn a_device_that_cannot_go_deeper_asleep_is_not_told_to() {
    #[rustfmt::skip]
    let device = dpm_traits::Device::builder().idle_watts(3.0).busy_watts(3.0).service_secs(1.0)
        .sleep_watts(2.0).wake_secs(1.0).wake_joules(9.0)
        .sleep_watts(1.0).wake_secs(2.0).wake_joules(9.0)
        .build().unwrap();
    let mut rig = Rig::new(&device, Rule::stepwise(secs(1)), Limits::new());
    assert_eq!(rig.until(at(100)).state(), State::Asleep(0));
}

#[test]
fn a_sleep_that_was_put_off_is_reported_if_a_request_comes_after_its_time() {
    for (arrival, expected) in [(9, &[][..]), (10, &[]), (11, &[Override::MinAwake])] {
        let limits = Limits::new().with_min_awake(secs(50));
        let mut rig = Rig::new(&BOARD, Rule::after(secs(10)), limits);
        rig.request(at(arrival));
        assert_eq!(overrides(&rig), expected, "at {arrival}");
    }
}

#[test]
fn a_limit_that_changes_nothing_is_not_reported() {
    let limits = Limits::new().with_min_awake(secs(10));
    let mut rig = Rig::new(&BOARD, Rule::after(secs(10)), limits);
    rig.request(at(20));
    rig.manager.lock(at(20), Reason::of::<0>()).unwrap();
    rig.until(at(100));
    assert_eq!((rig.log.len(), overrides(&rig)), (3, vec![]));
}

#[test]
fn of_two_causes_to_wake_at_once_the_urgent_request_is_named() {
    let mut rig = Rig::new(&BOARD, Rule::greedy(), Limits::new().with_hold(secs(5)));
    rig.request(at(10));
    rig.until(at(15))
        .request_with(at(15), Priority::Urgent)
        .unwrap();
    rig.until(at(16));
    assert_eq!(overrides(&rig), [Override::Urgent]);
}

#[test]
fn a_failure_is_told_and_its_retry_is_an_override() {
    let mut rig = Rig::new(&BOARD, Rule::greedy(), Limits::new());
    rig.answer = Answer::Refuse;
    rig.until(at(1));
    let last = rig.manager.policy().events.last();
    assert_eq!(last, Some(&Event::Failed(Fault::SleepRefused)));
    rig.until(at(7));
    assert_eq!(overrides(&rig), [Override::Retry]);
}

#[test]
fn a_policy_may_end_a_hold_sooner_but_not_later() {
    for (wish, expected) in [(30, 30), (200, 110)] {
        let policy = Fixed {
            wake: Some(at(wish)),
            ..Fixed::default()
        };
        let limits = Limits::new().with_hold(secs(100));
        let mut manager = PowerManager::new(&BOARD, policy, at(0)).with_limits(limits);
        manager.asleep(at(0));
        manager.request(at(10)).unwrap();
        assert_eq!(manager.poll_at(), Some(at(expected)));
    }
}
