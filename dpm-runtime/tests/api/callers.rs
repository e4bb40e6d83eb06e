//! Who gets the driver, and when.

use crate::rig::{MODEM, Rig, RunTo, secs};
use dpm_runtime::Managed;
use dpm_traits::{
    Context, Demand, Event, Instant, Limits, Policy, PowerManager, Sleep, Source, State,
};
use embassy_futures::join::join;

const NOW: Demand = Demand::URGENT;

#[test]
fn a_part_sleeps_after_its_last_use_and_wakes_for_the_next() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 5, "first", NOW));
    tasks.spawn(rig.call(modem, 30, "second", NOW));
    tasks.run_to(100);
    let expected = [
        "5 first",
        "16 modem suspends",
        "30 modem resumes",
        "32 second",
        "43 modem suspends",
    ];
    assert_eq!(rig.log(), expected);
    let manager = modem.manager();
    assert_eq!(manager.stats().served(), 2);
    assert_eq!(manager.stats().time(State::Busy), secs(2));
    assert_eq!(manager.stats().elapsed(), secs(100));
}

#[test]
fn a_request_that_comes_just_as_the_timeout_ends_is_served_without_a_sleep() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.run_to(1);
    tasks.spawn(rig.call(modem, 10, "caller", NOW));
    tasks.run_to(12);
    assert_eq!(rig.log(), ["10 caller"]);
}

#[test]
fn a_deadline_is_met_by_a_wake_as_late_as_it_allows() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 20, "log", Demand::within(secs(600))));
    tasks.run_to(625);
    assert_eq!(
        rig.log(),
        ["10 modem suspends", "618 modem resumes", "620 log"]
    );
}

#[test]
fn callers_with_deadlines_ride_along_in_order_and_get_is_never_held() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    modem.set_limits(Limits::new().with_hold(secs(3600)));
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 20, "late", Demand::within(secs(600))));
    tasks.spawn(rig.call(modem, 21, "soon", Demand::within(secs(300))));
    tasks.spawn(rig.call(modem, 50, "alarm", NOW));
    tasks.run_to(60);
    assert_eq!(
        rig.log()[1..],
        ["50 modem resumes", "52 alarm", "53 soon", "54 late"]
    );
}

#[test]
fn callers_within_one_tick_take_turns_in_order_of_arrival() {
    let rig = Rig::default();
    let (rig, modem, mut tasks) = (&rig, &rig.modem(), rig.executor());
    for name in ["a", "b", "c"] {
        tasks.spawn(async move {
            for _ in 0..3 {
                let _guard = modem.get().await.unwrap();
                rig.note(name);
                embassy_futures::yield_now().await;
            }
        });
    }
    tasks.run_to(1);
    assert_eq!(rig.log(), ["0 a", "0 b", "0 c"].repeat(3));
}

#[test]
fn one_caller_too_many_gets_an_error_but_a_place_is_kept_for_get() {
    let rig = Rig::default();
    let modem = &Managed::<_, _, _, 1>::with_waiters(
        rig.driver("modem"),
        crate::rig::manager(),
        &rig.clock,
    );
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    tasks.spawn(rig.call(modem, 20, "log", Demand::within(secs(600))));
    tasks.spawn(rig.call(modem, 21, "extra", Demand::within(secs(600))));
    tasks.spawn(rig.call(modem, 30, "alarm", NOW));
    tasks.run_to(40);
    assert_eq!(
        rig.log()[1..],
        [
            "21 extra: TooManyWaiters",
            "30 modem resumes",
            "32 alarm",
            "33 log"
        ]
    );
    assert_eq!(modem.manager().stats().lost(), 1);
}

#[test]
fn a_caller_that_is_dropped_at_any_point_is_neither_served_nor_lost() {
    // Entering, asleep, waking, and awake behind another's guard.
    for (arrives, leaves) in [
        (10_200, 10_700),
        (10_200, 20_000),
        (20_000, 49_000),
        (50_200, 50_700),
    ] {
        let rig = Rig::default();
        let (modem, mut tasks) = (&rig.modem(), rig.executor());
        tasks.spawn(modem.run());
        tasks.spawn(rig.call(modem, 48, "other", NOW));
        tasks.run_until(Instant::from_millis(arrives)).unwrap();
        let caller = tasks.spawn(modem.get_within(secs(100)));
        tasks.run_until(Instant::from_millis(leaves)).unwrap();
        tasks.cancel(caller);
        tasks.run_to(1000);
        let expected = [
            "10 modem suspends",
            "48 modem resumes",
            "50 other",
            "61 modem suspends",
        ];
        assert_eq!(rig.log(), expected);
        let manager = modem.manager();
        assert_eq!(
            (
                manager.stats().served(),
                manager.stats().lost(),
                manager.pending()
            ),
            (1, 0, 0)
        );
    }
}

#[test]
fn a_caller_that_is_dropped_when_its_turn_has_come_passes_it_on() {
    let rig = Rig::default();
    let (modem, mut tasks) = (&rig.modem(), rig.executor());
    let holder = tasks.spawn(rig.call(modem, 0, "holder", NOW));
    let dropped = tasks.spawn(rig.call(modem, 0, "dropped", NOW));
    tasks.spawn(rig.call(modem, 0, "next", NOW));
    tasks.run_to(0);
    tasks.cancel(holder);
    tasks.cancel(dropped);
    tasks.run_to(0);
    assert_eq!(rig.log(), ["0 holder", "0 next"]);
}

#[test]
fn parts_and_their_callers_can_share_one_task() {
    let rig = Rig::default();
    let (modem, other, mut tasks) = (&rig.modem(), &rig.modem(), rig.executor());
    let callers = join(rig.call(modem, 20, "a", NOW), rig.call(other, 20, "b", NOW));
    tasks.spawn(join(join(modem.run(), other.run()), callers));
    tasks.run_to(30);
    assert_eq!(rig.log()[4..], ["22 a", "22 b"]);
}

#[test]
fn the_policy_hears_each_callers_source() {
    #[derive(Clone)]
    struct Listener(Vec<Option<Source>>);
    impl Policy for Listener {
        fn sleep(&self, _: &Context<'_>) -> Option<Sleep> {
            None
        }

        fn on_event(&mut self, event: Event, _: &Context<'_>) {
            if let Event::Demand(demand) = event {
                self.0.push(demand.source);
            }
        }
    }

    let rig = Rig::default();
    let manager = PowerManager::new(&MODEM, Listener(Vec::new()), Instant::ZERO);
    let modem = &Managed::new(rig.driver("modem"), manager, &rig.clock);
    let mut tasks = rig.executor();
    let sources = [Source::new(7), Source::new(8)];
    for source in sources {
        tasks.spawn(rig.call(modem, 0, "caller", NOW.with_source(source)));
    }
    tasks.run_to(5);
    assert_eq!(modem.manager().policy().0, sources.map(Some));
}
