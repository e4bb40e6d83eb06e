//! One part of a trial's board, and the tasks that use it.

use super::clock::VirtualClock;
use super::executor::Job;
use super::interleaving::Then;
use super::spy::Hardware;
use dpm_runtime::{Managed, Supply, Suspend};
use dpm_traits::{Context, Demand, Duration, Policy, PowerManager, Reason, Sleep};
use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

/// Sleeps after this much idle time.
#[derive(Clone)]
pub struct Timeout(pub Duration);

impl Policy for Timeout {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.0,
            depth: cx.device().deepest(),
        })
    }
}

/// Hides the types of the board's parts, which all differ.
pub trait Member {
    fn hardware(&self) -> &Hardware<'_>;
    /// The guards that it has given, less those that were retried.
    fn uses(&self) -> u64;
    fn manager(&self) -> PowerManager<Timeout>;
    fn lock_for(&self, span: Duration);
    fn forbid_wakes(&self, is_forbidden: bool);
    fn drop_out(&self);
    fn run(&self) -> Job<'_>;
    fn call(&self, demand: Demand, span: Duration, then: Then) -> Job<'_>;
    fn keep(&self, is_awake: bool, span: Duration) -> Job<'_>;
    fn sleep_now(&self, serves: bool) -> Job<'_>;
}

pub struct Watched<'a, M> {
    part: &'a M,
    hardware: &'a Hardware<'a>,
    clock: &'a VirtualClock,
    uses: Cell<u64>,
}

impl<'a, M> Watched<'a, M> {
    pub fn new(part: &'a M, hardware: &'a Hardware<'a>, clock: &'a VirtualClock) -> Self {
        Self {
            part,
            hardware,
            clock,
            uses: Cell::new(0),
        }
    }

    /// Uses the hardware for `span`, or until `end`.
    async fn work(&self, span: Duration, end: impl Future<Output = ()>) {
        let _work = self.hardware.work.clone();
        self.uses.set(self.uses.get() + 1);
        self.hardware.ensure_usable();
        let (mut timer, mut end) = (pin!(self.clock.sleep(span)), pin!(end));
        poll_fn(|cx| match timer.as_mut().poll(cx) {
            Poll::Pending => end.as_mut().poll(cx),
            ready => ready,
        })
        .await;
        self.hardware.ensure_usable();
    }
}

impl<T: Suspend, C: Supply> Member for Watched<'_, Managed<T, Timeout, C>> {
    fn hardware(&self) -> &Hardware<'_> {
        self.hardware
    }

    fn uses(&self) -> u64 {
        self.uses.get()
    }

    fn manager(&self) -> PowerManager<Timeout> {
        self.part.manager()
    }

    fn lock_for(&self, span: Duration) {
        self.part.lock_for(Reason::of::<0>(), span);
    }

    fn forbid_wakes(&self, is_forbidden: bool) {
        self.hardware.is_wake_forbidden.set(is_forbidden);
        match is_forbidden {
            true => self.part.forbid_wakes(),
            false => self.part.allow_wakes(),
        }
    }

    fn drop_out(&self) {
        self.hardware.note_off();
        self.part.found_asleep(u8::MAX);
    }

    fn run(&self) -> Job<'_> {
        Box::pin(async { match self.part.run().await {} })
    }

    fn call(&self, demand: Demand, span: Duration, then: Then) -> Job<'_> {
        let never = std::future::pending;
        Box::pin(async move {
            let Ok(guard) = self.part.get_with(demand).await else {
                return;
            };
            let again = match then {
                Then::Leaves => return self.work(span, never()).await,
                Then::Retries => {
                    self.work(span, never()).await;
                    self.uses.set(self.uses.get() - 1);
                    guard.retry().await
                }
                Then::GivesWay => {
                    self.work(span, guard.wanted()).await;
                    guard.give_way().await
                }
            };
            if let Ok(_guard) = again {
                self.work(span, never()).await;
            }
        })
    }

    fn keep(&self, is_awake: bool, span: Duration) -> Job<'_> {
        Box::pin(async move {
            let _lock = match is_awake {
                true => self.part.keep_awake(Reason::of::<1>()),
                false => self.part.keep_shallow(0),
            };
            self.clock.sleep(span).await;
        })
    }

    fn sleep_now(&self, serves: bool) -> Job<'_> {
        Box::pin(async move {
            let outcome = match serves {
                true => self.part.serve_and_sleep().await,
                false => self.part.sleep_now().await,
            };
            let is_true = outcome.is_err() || !self.hardware.is_up();
            self.hardware
                .ensure(is_true, "is up after `sleep_now` has returned `Ok`");
        })
    }
}
