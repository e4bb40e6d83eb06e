//! Finding who uses a part's energy: activities, totals and log lines.

use crate::rig::{Rig, RunTo, manager, secs};
use dpm_policies::FixedTimeout;
use dpm_runtime::{Holder, LogLine, Managed, NoopMutex, WithLog, WithMutex, WithTotals, blocking};
use dpm_traits::{Activity, Demand, Device, Instant, PowerManager, Reason, Source, checked};

const RECEIVE: Activity = Activity::of::<0>();

#[rustfmt::skip]
static RADIO: Device = checked!(Device::builder()
    .idle_watts(1.0).busy_watts(100.0).service_secs(1.0).activity(RECEIVE, 10.0, 1.0)
    .sleep_watts(0.0).wake_secs(2.0).wake_joules(4.0)
    .build());

#[test]
fn guards_and_locks_are_billed_for_what_they_say_that_they_do() {
    let rig = Rig::default();
    let manager = PowerManager::new(&RADIO, FixedTimeout::new(secs(10)), Instant::ZERO);
    let radio = blocking::Managed::new(rig.driver("radio"), manager, rig.clock.clone());
    let joules_in_a_second = || {
        let before = radio.manager().stats().total_joules();
        rig.clock.advance_to(rig.clock.now() + secs(1));
        (radio.manager().stats().total_joules() - before).round()
    };
    let ticket = radio.get_with(Demand::URGENT.with_activity(RECEIVE));
    let mut guard = ticket.unwrap().get().unwrap();
    assert_eq!(joules_in_a_second(), 10.0);
    guard.doing(None);
    assert_eq!(joules_in_a_second(), 100.0);
    drop(guard);

    let mut receiver = radio.keep_awake(Reason::of::<0>()).unwrap();
    receiver.doing(RECEIVE);
    assert_eq!(joules_in_a_second(), 10.0);
    let guard = radio.get().unwrap();
    assert_eq!(joules_in_a_second(), 100.0);
    drop(guard);
    assert_eq!(joules_in_a_second(), 10.0);
    drop(receiver);
    assert_eq!(joules_in_a_second(), 1.0);
}

#[test]
fn each_holder_pays_for_its_wake_its_use_and_the_idle_time_after_it() {
    let (source, reason) = (Source::new(7), Reason::of::<2>());
    let rig = Rig::default();
    let supply = WithTotals::<_, 2>::new(&rig.clock);
    let modem = Managed::new(rig.driver("modem"), manager(), supply);
    let mut tasks = rig.executor();
    tasks.spawn(modem.run());
    for at in [100, 200] {
        tasks.spawn(rig.call(&modem, at, "use", Demand::URGENT.with_source(source)));
    }
    tasks.spawn(rig.call(&modem, 400, "one too many", Demand::URGENT));
    tasks.run_to(300);
    let lock = modem.keep_awake(reason).unwrap();
    tasks.run_to(352);
    drop(lock);
    tasks.run_to(500);

    let totals = modem.totals();
    let totals = totals.map(|(who, it)| (who, it.wakes, it.awake, it.joules().round()));
    // A wake takes 2 s and 4 J, a use 1 s and 2 J, and the way back to sleep 11 s and 12 J.
    assert_eq!(
        totals.collect::<Vec<_>>(),
        [
            (Some(Holder::Caller(Some(source))), 2, secs(28), 36.0),
            (Some(Holder::Lock(reason)), 1, secs(63), 66.0),
            (None, 1, secs(11 + 14), 12.0 + 18.0),
        ]
    );
    assert_eq!(modem.manager().stats().total_joules().round(), 132.0);
}

#[test]
fn a_line_is_written_for_each_use_with_no_mutex_held() {
    let rig = &Rig::default();
    let rail = WithMutex::<_, NoopMutex>::new(&rig.clock);
    let rail = &Managed::new(rig.driver("rail"), manager(), rail);
    // The rail's mutex is held whenever its part's is, so this would never return.
    let write = |line: LogLine<'_>| rig.note(format_args!("{line}, {:?}", rail.state()));
    let modem = Managed::new(
        rig.driver("modem"),
        manager(),
        WithLog::new(rail, "m", write),
    );
    let mut tasks = rig.executor();
    let demand = Demand::within(secs(60)).with_source(Source::new(3));
    tasks.spawn(rig.call(&modem, 5, "use", demand.with_activity(RECEIVE)));
    tasks.run_to(6);
    assert_eq!(
        rig.log()[1],
        "6 dpm-use part=m now=6000000us age=1000000us service=1000000us deadline=60000000us \
         source=3 activity=0, Idle"
    );
}
