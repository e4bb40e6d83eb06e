//! Services that fail.

use crate::driver::{Hardware, Source, driver, hear};
use crate::rig::{BOARD, Rule, at, secs};
use dpm_traits::{
    Command, Demand, Device, Driver, Fault, FixedQueue, Limits, PowerManager, Priority, Report,
    ServiceQueue, State, Waiting,
};
use std::num::NonZeroU8;

#[test]
fn a_request_is_given_up_at_the_limit_and_goes_back_to_its_sender() {
    let mut driver = driver(FixedQueue::new(), "a").with_max_attempts(NonZeroU8::new(2).unwrap());
    for now in [0, 6] {
        driver.poll(at(now)).unwrap();
        assert_eq!(driver.requestor.rejected, "");
        hear(&mut driver, now, Report::Refused);
    }
    assert_eq!(
        (&*driver.provider.log, &*driver.requestor.rejected),
        ("aa", "a")
    );
    let manager = &driver.manager;
    assert_eq!(
        (
            manager.pending(),
            manager.stats().lost(),
            manager.stats().faults()
        ),
        (0, 1, 2)
    );
}

#[test]
fn the_back_off_doubles_is_slept_through_and_ends_with_a_success() {
    let mut driver = driver(FixedQueue::new(), "a");
    driver.poll(at(0)).unwrap();
    hear(&mut driver, 0, Report::Refused);
    driver.poll(at(6)).unwrap();
    // Twelve seconds are more than the break-even time.
    hear(&mut driver, 6, Report::Refused);
    hear(&mut driver, 10, Report::Asleep);
    assert_eq!(
        (driver.poll_at(), driver.manager.fault()),
        (Some(at(12)), Some(Fault::ServiceFailed))
    );
    driver.poll(at(12)).unwrap();
    hear(&mut driver, 18, Report::Awake);
    hear(&mut driver, 19, Report::Served);
    assert_eq!(
        (&*driver.provider.log, driver.manager.fault()),
        ("aa-+a", None)
    );
}

#[test]
fn a_retry_that_is_cut_short_and_then_fails_holds_up_no_new_request() {
    let mut driver = driver(FixedQueue::new(), "a");
    driver.poll(at(0)).unwrap();
    hear(&mut driver, 0, Report::Refused);
    driver.poll(at(6)).unwrap();
    let arrival = Ok(('b', Priority::Normal));
    driver.requestor.arrivals.push_back(arrival);
    hear(&mut driver, 7, Report::Asleep);
    hear(&mut driver, 13, Report::Awake);
    hear(&mut driver, 14, Report::Refused);
    assert_eq!(driver.provider.log, "aa+ab");
}

/// A queue with only the required methods.
#[derive(Default)]
struct Plain(Vec<char>);

impl ServiceQueue for Plain {
    type Request = char;

    fn push(&mut self, request: char, _: Priority) -> Result<(), char> {
        self.0.push(request);
        Ok(())
    }

    fn begin(&mut self) -> Option<&char> {
        self.0.first()
    }

    fn finish(&mut self) -> Option<char> {
        (!self.0.is_empty()).then(|| self.0.remove(0))
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn capacity(&self) -> Option<usize> {
        None
    }
}

#[test]
fn a_bad_request_blocks_no_other_in_a_queue_with_only_the_required_methods() {
    let manager = PowerManager::new(&BOARD, Rule::after(secs(10)), at(0));
    let mut driver = Driver::new(
        Source::default(),
        Plain::default(),
        Hardware::default(),
        manager,
        at(0),
    );
    for (now, request) in [(0, 'x'), (1, 'a'), (2, 'b')] {
        driver
            .requestor
            .arrivals
            .push_back(Ok((request, Priority::Normal)));
        driver.poll(at(now)).unwrap();
        while driver.manager.state() == State::Busy {
            let is_bad = driver.provider.log.ends_with('x');
            driver.provider.news.push_back(Ok(if is_bad {
                Report::Refused
            } else {
                Report::Served
            }));
            driver.poll(at(now)).unwrap();
        }
    }
    assert_eq!(
        (&*driver.requestor.served, &driver.queue().0[..]),
        ("ab", &['x'][..])
    );
}

#[test]
fn no_back_off_is_slept_through_in_a_state_that_the_maximum_wait_forbids() {
    // The shallow state pays sooner, but only the deep one is quick enough.
    #[rustfmt::skip]
    let device = Device::builder().idle_watts(1.0).busy_watts(1.0).service_secs(0.0).back_off_secs(8.0, 8.0)
        .sleep_watts(0.1).wake_secs(7.0).wake_joules(0.0)
        .sleep_watts(0.0).wake_secs(0.0).wake_joules(9.0)
        .build().unwrap();
    let limits = Limits::new().with_max_wait(Some(secs(6)));
    let mut manager = PowerManager::new(device, Rule::greedy(), at(0)).with_limits(limits);
    manager.request(at(0)).unwrap();
    assert_eq!(manager.poll(at(0)), Some(Command::Serve));
    manager.failed(at(0));
    assert_eq!(
        (manager.poll(at(0)), manager.poll_at()),
        (None, Some(at(8)))
    );
}

#[test]
fn a_withdrawal_does_not_put_off_the_retry_of_another_request() {
    #[rustfmt::skip]
    let device = Device::builder().idle_watts(1.0).busy_watts(1.0).service_secs(0.0).back_off_secs(60.0, 60.0)
        .sleep_watts(0.0).wake_secs(1.0).wake_joules(1.0)
        .build().unwrap();
    let limits = Limits::new().with_hold(secs(600));
    let mut manager = PowerManager::new(device, Rule::greedy(), at(0)).with_limits(limits);
    let waiting = |since| Waiting {
        since: at(since),
        demand: Demand::NORMAL,
    };
    manager.request(at(0)).unwrap();
    assert_eq!(manager.poll(at(0)), Some(Command::Serve));
    manager.failed(at(0));
    assert_eq!(manager.poll(at(0)), Some(Command::Sleep(0)));
    manager.asleep(at(0));

    manager.request(at(10)).unwrap();
    manager.withdraw(at(20), waiting(10), [waiting(0)]);
    assert_eq!(manager.poll_at(), Some(at(59)));
    manager.withdraw(at(30), waiting(0), []);
    assert_eq!((manager.poll_at(), manager.fault()), (None, None));
}
