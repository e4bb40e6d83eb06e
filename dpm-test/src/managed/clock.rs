//! Time that passes only when it is told to.

use dpm_runtime::{Clock, blocking};
use dpm_traits::{Duration, Instant};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

/// A clock for tests, for either kind of `Managed`. It starts at zero, and its clones share its time.
///
/// An [`Executor`](super::Executor) moves it. In blocking code, waiting does.
#[derive(Clone, Debug, Default)]
pub struct VirtualClock(Rc<RefCell<Time>>);

#[derive(Debug, Default)]
struct Time {
    now: Instant,
    timers_made: u64,
    timers: BTreeMap<(Instant, u64), Waker>,
}

impl VirtualClock {
    /// The present.
    pub fn now(&self) -> Instant {
        self.0.borrow().now
    }

    /// Completes `span` after it is called. Mock hardware takes its time with this.
    pub fn sleep(&self, span: Duration) -> impl Future<Output = ()> + use<> {
        self.timer(self.now() + span)
    }

    /// Moves on to `time`, unless that has passed, and wakes the timers that are then due.
    pub fn advance_to(&self, time: Instant) {
        let due = {
            let own = &mut *self.0.borrow_mut();
            own.now = own.now.max(time);
            let later = own.timers.split_off(&(own.now, u64::MAX));
            std::mem::replace(&mut own.timers, later)
        };
        due.into_values().for_each(Waker::wake);
    }

    pub(super) fn next_timer(&self) -> Option<Instant> {
        self.0.borrow().timers.keys().next().map(|key| key.0)
    }

    fn timer(&self, deadline: Instant) -> impl Future<Output = ()> + use<> {
        let mut time = self.0.borrow_mut();
        time.timers_made += 1;
        let timer = Timer {
            clock: self.clone(),
            key: (deadline, time.timers_made),
        };
        poll_fn(move |cx| timer.poll(cx.waker()))
    }
}

/// A dropped timer wakes nobody, so that it cannot hide a wake-up that went missing.
struct Timer {
    clock: VirtualClock,
    key: (Instant, u64),
}

impl Timer {
    fn poll(&self, waker: &Waker) -> Poll<()> {
        let mut time = self.clock.0.borrow_mut();
        if time.now >= self.key.0 {
            return Poll::Ready(());
        }
        time.timers.insert(self.key, waker.clone());
        Poll::Pending
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.clock.0.borrow_mut().timers.remove(&self.key);
    }
}

impl Clock for VirtualClock {
    fn now(&self) -> Instant {
        Self::now(self)
    }

    fn wait_until(&self, deadline: Instant) -> impl Future<Output = ()> {
        self.timer(deadline)
    }
}

impl blocking::Clock for VirtualClock {
    fn now(&self) -> Instant {
        Self::now(self)
    }

    fn wait_until(&self, deadline: Instant) {
        self.advance_to(deadline);
    }
}
