//! Work of several kinds on one device.

use crate::rig::{Rule, at, secs};
use dpm_traits::{Activity, Command, Demand, Device, DeviceBuilder, PowerManager, Reason, State};

const RECEIVE: Activity = Activity::of::<0>();
const ERASE: Activity = Activity::of::<2>();

#[rustfmt::skip]
const PART: DeviceBuilder = Device::builder()
    .idle_watts(1.0).busy_watts(100.0).service_secs(1.0)
    .activity(RECEIVE, 4.0, 2.0).activity(ERASE, 20.0, 30.0)
    .sleep_watts(0.0).wake_secs(5.0).wake_joules(0.0);

fn manager(rule: Rule) -> PowerManager<Rule, Device> {
    PowerManager::new(PART.build().unwrap(), rule, at(0))
}

#[test]
fn each_is_billed_at_its_own_power_until_the_service_ends() {
    let mut manager = manager(Rule::after(secs(100)));
    manager.request(at(0)).unwrap();
    assert_eq!(manager.poll(at(0)), Some(Command::Serve));
    manager.doing(at(1), Some(RECEIVE));
    assert_eq!(manager.attojoules(at(3)), 108 * 10u128.pow(18));
    manager.served(at(11));
    manager.advance(at(20));
    let stats = manager.stats();
    assert_eq!(stats.activity_time(RECEIVE), secs(10));
    assert_eq!(stats.activity_joules(RECEIVE), 40.0);
    assert_eq!(stats.time(State::Busy), secs(11));
    assert_eq!(stats.total_joules(), 100.0 + 40.0 + 9.0);
    assert_eq!(stats.total_attojoules(), 149 * 10u128.pow(18));
}

#[test]
fn a_listener_under_a_lock_is_billed_until_the_lock_ends() {
    let (mut manager, reason) = (manager(Rule::after(secs(100))), Reason::of::<0>());
    manager.lock(at(0), reason).unwrap();
    manager.doing(at(0), Some(RECEIVE));
    manager.unlock(at(10), reason).unwrap();
    manager.advance(at(15));
    assert_eq!(
        (manager.stats().total_joules(), manager.activity()),
        (45.0, None)
    );
}

#[test]
fn a_deadline_allows_for_the_slow_work_ahead_of_it() {
    let mut manager = manager(Rule::greedy());
    manager.asleep(at(0));
    let erase = Demand::within(secs(100)).with_activity(ERASE);
    manager.request_with(at(0), erase).unwrap();
    assert_eq!(manager.wake_at(), Some(at(95)));
    manager
        .request_with(at(0), Demand::within(secs(110)))
        .unwrap();
    assert_eq!(manager.wake_at(), Some(at(110 - 30 - 5)));
}

#[test]
fn one_that_was_not_described_is_the_usual_work() {
    let device = PART.build().unwrap();
    for number in [1, 3] {
        assert_eq!(
            device.activity(Activity::new(number)),
            device.activity(None)
        );
    }
    let error = PART.activity(RECEIVE, 0.5, 1.0).build().unwrap_err();
    assert_eq!(
        error.to_string(),
        "activity must draw at least the idle power"
    );
}
