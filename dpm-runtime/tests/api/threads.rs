//! Real threads, as under a multi-threaded executor.

use crate::rig::MODEM;
use dpm_policies::FixedTimeout;
use dpm_runtime::{Clock, Managed, Suspend};
use dpm_traits::{Duration, Instant, PowerManager};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::thread::{self, Thread};

/// With a timeout of zero, all that is ever due is due now.
struct Stopped;

impl Clock for Stopped {
    fn now(&self) -> Instant {
        Instant::ZERO
    }

    async fn wait_until(&self, deadline: Instant) {
        if deadline > Instant::ZERO {
            std::future::pending().await
        }
    }
}

struct Counter {
    is_on: bool,
    uses: u32,
}

impl Suspend for Counter {
    type Error = ();

    async fn suspend(&mut self, _: u8) -> Result<(), ()> {
        self.is_on = false;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), ()> {
        self.is_on = true;
        Ok(())
    }
}

impl dpm_runtime::blocking::Suspend for Counter {
    type Error = ();

    fn suspend(&mut self, _: u8) -> Result<(), ()> {
        self.is_on = false;
        Ok(())
    }

    fn resume(&mut self) -> Result<(), ()> {
        self.is_on = true;
        Ok(())
    }
}

#[test]
fn blocking_callers_on_more_threads_than_places_wait_for_each_other() {
    use dpm_runtime::blocking::Managed;
    let counter = || Counter {
        is_on: true,
        uses: 0,
    };
    let manager = || PowerManager::new(&MODEM, FixedTimeout::new(Duration::ZERO), Instant::ZERO);
    let rail = Managed::new(counter(), manager(), || Instant::ZERO);
    let sensor = Managed::new(counter(), manager(), &rail);
    let caller = || {
        for _ in 0..200 {
            let mut guard = sensor.get().unwrap();
            assert!(guard.is_on && rail.state().is_awake());
            guard.uses += 1;
            thread::yield_now();
            drop(guard);
            sensor.poll();
        }
    };
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(caller)));
    assert_eq!(sensor.get().unwrap().uses, 1600);
}

type Part<C> = Managed<Counter, FixedTimeout, C>;

const fn part<C: dpm_runtime::Supply>(supply: C) -> Part<C> {
    let manager = PowerManager::new(&MODEM, FixedTimeout::new(Duration::ZERO), Instant::ZERO);
    Managed::new(
        Counter {
            is_on: true,
            uses: 0,
        },
        manager,
        supply,
    )
}

static RAIL: Part<Stopped> = part(Stopped);
static SENSOR: Part<&Part<Stopped>> = part(&RAIL);

fn spawn(future: impl Future + Send + 'static) -> thread::JoinHandle<()> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    thread::spawn(|| {
        let (waker, mut future) = (
            Waker::from(Arc::new(Unpark(thread::current()))),
            pin!(future),
        );
        while future
            .as_mut()
            .poll(&mut Context::from_waker(&waker))
            .is_pending()
        {
            thread::park();
        }
    })
}

#[test]
fn callers_on_several_threads_each_find_the_part_and_its_rail_on() {
    spawn(RAIL.run());
    spawn(SENSOR.run());
    let callers = [(); 4].map(|()| {
        spawn(async {
            for _ in 0..200 {
                let mut sensor = SENSOR.get().await.unwrap();
                assert!(sensor.is_on && RAIL.state().is_awake());
                sensor.uses += 1;
                drop(sensor);
                thread::yield_now();
            }
        })
    });
    callers
        .into_iter()
        .for_each(|caller| caller.join().unwrap());
    spawn(async { assert_eq!(SENSOR.get().await.unwrap().uses, 800) })
        .join()
        .unwrap();
}
