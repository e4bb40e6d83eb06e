//! The driver, between parts that the test plays itself.

use crate::rig::{BOARD, Rule, at, secs};
use dpm_traits::{
    Demand, Driver, DriverError, Fault, FixedQueue, Instant, PowerManager, Priority, Report,
    ServiceProvider, ServiceQueue, ServiceRequestor, State,
};
use std::collections::VecDeque;

#[derive(Debug, PartialEq)]
pub struct Broken;

#[derive(Default)]
pub struct Source {
    pub arrivals: VecDeque<Result<(char, Priority), Broken>>,
    pub served: String,
    pub rejected: String,
    pub poll_at: Option<Instant>,
}

impl ServiceRequestor for Source {
    type Request = char;
    type Error = Broken;

    fn poll(&mut self, _: Instant) -> Result<Option<(char, Priority)>, Broken> {
        self.arrivals.pop_front().transpose()
    }

    /// A digit is a deadline in seconds.
    fn demand(&self, request: &char, priority: Priority) -> Demand {
        let within = |digit: u32| Demand::within(secs(digit.into()));
        request.to_digit(10).map_or(priority.into(), within)
    }

    fn rejected(&mut self, _: Instant, request: char) {
        self.rejected.push(request);
    }

    fn served(&mut self, _: Instant, request: char) {
        self.served.push(request);
    }

    fn poll_at(&self) -> Option<Instant> {
        self.poll_at
    }
}

/// Logs a sleep as `-`, a wake as `+` and a service as its request.
#[derive(Default)]
pub struct Hardware {
    pub log: String,
    pub news: VecDeque<Result<Report, Broken>>,
    pub broken: bool,
    pub instant: bool,
}

impl Hardware {
    fn start(&mut self, command: char, report: Report) -> Result<(), Broken> {
        self.log.push(command);
        self.news.extend(self.instant.then_some(Ok(report)));
        if self.broken { Err(Broken) } else { Ok(()) }
    }
}

impl ServiceProvider for Hardware {
    type Request = char;
    type Error = Broken;

    fn sleep(&mut self, _: Instant, _: u8) -> Result<(), Broken> {
        self.start('-', Report::Asleep)
    }

    fn wake(&mut self, _: Instant) -> Result<(), Broken> {
        self.start('+', Report::Awake)
    }

    fn serve(&mut self, _: Instant, request: &char) -> Result<(), Broken> {
        self.start(*request, Report::Served)
    }

    fn poll(&mut self, _: Instant) -> Result<Option<Report>, Broken> {
        self.news.pop_front().transpose()
    }
}

type Queue = FixedQueue<char, 3>;
pub type TestDriver = Driver<Source, Queue, Hardware, Rule>;

/// Capitals are urgent.
pub fn driver(queue: Queue, requests: &str) -> TestDriver {
    let priority = |name: char| {
        if name.is_uppercase() {
            Priority::Urgent
        } else {
            Priority::Normal
        }
    };
    let arrivals = requests
        .chars()
        .map(|name| Ok((name, priority(name))))
        .collect();
    let manager = PowerManager::new(&BOARD, Rule::after(secs(10)), at(0));
    Driver::new(
        Source {
            arrivals,
            ..Source::default()
        },
        queue,
        Hardware::default(),
        manager,
        at(0),
    )
}

pub fn hear(driver: &mut TestDriver, time: u64, report: Report) {
    driver.provider.news.push_back(Ok(report));
    driver.poll(at(time)).unwrap();
}

#[test]
fn each_request_comes_back_once_and_urgent_ones_first() {
    let mut driver = driver(Queue::new(), "abcdEF");
    driver.provider.instant = true;
    driver.poll(at(0)).unwrap();
    assert_eq!(
        (&*driver.requestor.served, &*driver.requestor.rejected),
        ("Eabc", "dF")
    );
    assert_eq!(
        (
            driver.manager.stats().served(),
            driver.manager.stats().lost()
        ),
        (4, 2)
    );
}

#[test]
fn a_request_stays_queued_until_confirmed_and_a_failed_one_is_offered_again() {
    let mut driver = driver(Queue::new(), "ab");
    driver.poll(at(0)).unwrap();
    driver.provider.news.push_back(Err(Broken));
    assert_eq!(driver.poll(at(1)), Err(DriverError::Provider(Broken)));
    hear(&mut driver, 2, Report::Served);
    assert_eq!((driver.queue().len(), driver.poll_at()), (1, Some(at(7))));
    driver.poll(at(7)).unwrap();
    hear(&mut driver, 8, Report::Served);
    assert_eq!(
        (&*driver.provider.log, &*driver.requestor.served),
        ("aba", "ba")
    );
}

#[test]
fn a_command_that_cannot_start_is_a_fault() {
    let mut driver = driver(Queue::new(), "");
    driver.provider.broken = true;
    assert_eq!(driver.poll(at(10)), Err(DriverError::Provider(Broken)));
    assert_eq!(
        (driver.manager.state(), driver.manager.fault()),
        (State::Idle, Some(Fault::SleepRefused))
    );
}

#[test]
fn a_stray_confirmation_removes_no_request() {
    let mut driver = driver(Queue::new(), "a");
    driver.manager.found_asleep(at(0), 0);
    driver.poll(at(0)).unwrap();
    hear(&mut driver, 1, Report::Served);
    assert_eq!(
        (driver.queue().len(), driver.manager.state()),
        (1, State::Waking(0))
    );
}

#[test]
fn a_broken_requestor_does_not_stop_the_device() {
    let mut driver = driver(Queue::new(), "a");
    driver.requestor.arrivals.push_back(Err(Broken));
    assert_eq!(driver.poll(at(0)), Err(DriverError::Requestor(Broken)));
    assert_eq!(driver.provider.log, "a");
}

#[test]
fn work_that_ends_at_once_is_heard_even_though_the_requestor_fails() {
    let mut driver = driver(Queue::new(), "ab");
    driver.provider.instant = true;
    driver.requestor.arrivals.push_back(Err(Broken));
    assert_eq!(driver.poll(at(0)), Err(DriverError::Requestor(Broken)));
    assert_eq!(driver.requestor.served, "ab");
}

#[test]
fn requests_left_in_the_queue_by_an_earlier_run_are_served() {
    let mut queue = Queue::new();
    queue.push('a', Priority::Normal).unwrap();
    let mut driver = driver(queue, "");
    driver.poll(at(0)).unwrap();
    assert_eq!(driver.provider.log, "a");
}

#[test]
fn the_deadline_is_the_earliest_of_the_parts() {
    let mut driver = driver(Queue::new(), "");
    for (requestor, expected) in [(None, 10), (Some(at(3)), 3), (Some(at(30)), 10)] {
        driver.requestor.poll_at = requestor;
        assert_eq!(driver.poll_at(), Some(at(expected)));
    }
}

#[test]
fn the_parts_come_back_with_the_requests_that_still_wait() {
    let mut driver = driver(Queue::new(), "ab");
    driver.poll(at(0)).unwrap();
    let (_, mut queue, _, manager) = driver.into_parts();
    assert_eq!(
        (manager.pending(), queue.finish(), queue.begin()),
        (2, Some('a'), Some(&'b'))
    );
}

#[test]
fn a_request_that_starts_after_its_deadline_is_counted_late_once() {
    let mut driver = driver(FixedQueue::new(), "123");
    driver.poll(at(0)).unwrap();
    hear(&mut driver, 2, Report::Served);
    assert_eq!(driver.manager.stats().late(), 0);
    hear(&mut driver, 4, Report::Served);
    hear(&mut driver, 4, Report::Refused);
    driver.poll(at(10)).unwrap();
    assert_eq!(driver.provider.log, "1233");
    assert_eq!(driver.manager.stats().late(), 1);
}
