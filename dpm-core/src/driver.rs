//! Joins a requestor, a queue and a provider to a manager.

use crate::{
    Command, Device, Instant, Policy, PowerManager, Priority, Report, ServiceProvider,
    ServiceQueue, ServiceRequestor, State,
};
use core::borrow::Borrow;
use core::num::NonZeroU8;

/// A part of a [`Driver`] failed. The manager knows, no request is lost, and polling may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum DriverError<R, S> {
    /// The source of requests failed.
    #[error("requestor: {0}")]
    Requestor(R),
    /// The device failed.
    #[error("provider: {0}")]
    Provider(S),
}

/// Moves requests from a requestor through a queue to a provider, as a [`PowerManager`] commands.
///
/// Call [`poll`](Self::poll) whenever a part may have news, and at [`poll_at`](Self::poll_at).
#[derive(Debug)]
pub struct Driver<R, Q, S, P, D = &'static Device> {
    /// The source of requests.
    pub requestor: R,
    /// The device.
    pub provider: S,
    /// The manager, for its limits, locks and statistics. Leave the reports to the driver.
    pub manager: PowerManager<P, D>,
    queue: Q,
    max_attempts: Option<NonZeroU8>,
    /// Whether this driver has started a service that has yet to end.
    is_serving: bool,
}

impl<R, Q, S, P, D> Driver<R, Q, S, P, D>
where
    R: ServiceRequestor,
    Q: ServiceQueue<Request = R::Request>,
    S: ServiceProvider<Request = R::Request>,
    P: Policy,
    D: Borrow<Device>,
{
    /// Joins the parts, and tells the manager the queue's capacity and what it already holds.
    pub fn new(
        requestor: R,
        queue: Q,
        provider: S,
        mut manager: PowerManager<P, D>,
        now: Instant,
    ) -> Self {
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        manager.set_capacity(now, queue.capacity().map(count));
        manager.set_pending(now, count(queue.len()));
        Self {
            requestor,
            provider,
            manager,
            queue,
            max_attempts: None,
            is_serving: false,
        }
    }

    /// Gives a request up once its service has failed `attempts` times; by default none is. It goes
    /// back to the requestor, and counts as lost. The queue must count
    /// [failures](ServiceQueue::failures).
    #[must_use]
    pub fn with_max_attempts(self, attempts: NonZeroU8) -> Self {
        Self {
            max_attempts: Some(attempts),
            ..self
        }
    }

    /// Takes the first waiting request that is `unwanted` out of the queue, if the queue can
    /// [remove](ServiceQueue::remove) it. It counts as neither served nor lost, and causes no wake.
    pub fn withdraw(
        &mut self,
        now: Instant,
        mut unwanted: impl FnMut(&R::Request) -> bool,
    ) -> Option<R::Request> {
        let (request, waiting) = self.queue.remove(&mut unwanted)?;
        let rest = (0..self.queue.len()).filter_map(|place| self.queue.waiting(place));
        self.manager.withdraw_stamped(now, waiting, rest);
        Some(request)
    }

    /// The queue.
    pub fn queue(&self) -> &Q {
        &self.queue
    }

    /// Takes the parts back, to run them in another way or to shut down.
    pub fn into_parts(self) -> (R, Q, S, PowerManager<P, D>) {
        (self.requestor, self.queue, self.provider, self.manager)
    }

    /// Does all that is due at `now`, but commands at most one sleep, so that it ends even if the
    /// device wakes again at once.
    ///
    /// # Errors
    /// The first error of a part. The other parts still had their turn.
    pub fn poll(&mut self, now: Instant) -> Result<(), DriverError<R::Error, S::Error>> {
        let (mut outcome, mut may_sleep) = (Ok(()), true);
        loop {
            let heard = self.hear_provider(now).map_err(DriverError::Provider);
            let admitted = self.admit_requests(now).map_err(DriverError::Requestor);
            outcome = outcome.and(heard).and(admitted);
            if self.has_orphan() {
                self.manager.interrupted(now);
            }
            let Some(command) = self.manager.poll_if(now, may_sleep) else {
                return outcome;
            };
            may_sleep &= !matches!(command, Command::Sleep(_));
            if let Err(error) = self.start(now, command) {
                return outcome.and(Err(DriverError::Provider(error)));
            }
        }
    }

    /// When to call [`poll`](Self::poll) at the latest.
    pub fn poll_at(&self) -> Option<Instant> {
        if self.has_orphan() {
            return Some(self.manager.last_reading());
        }
        Instant::earliest(
            Instant::earliest(self.requestor.poll_at(), self.provider.poll_at()),
            self.manager.poll_at(),
        )
    }

    /// Whether the manager was resumed in a service that this driver's provider knows nothing of.
    fn has_orphan(&self) -> bool {
        self.manager.has_inherited_service() && !self.is_serving
    }

    /// The command in progress has failed.
    fn fail(&mut self, now: Instant) {
        if self.manager.state() != State::Busy {
            return self.manager.failed(now);
        }
        self.is_serving = false;
        let is_hopeless =
            (self.queue.begin()).is_some_and(|request| self.provider.gives_up(request));
        let failures = self.queue.failures();
        let is_last = (self.max_attempts.zip(failures))
            .is_some_and(|(most, before)| before >= most.get() - 1);
        let dropped = if is_hopeless || is_last {
            self.queue.finish()
        } else {
            self.queue.set_aside().err()
        };
        if let Some(request) = dropped {
            self.manager.give_up(now);
            self.requestor.given_up(now, request);
        } else {
            self.manager.failed(now);
        }
    }

    fn hear_provider(&mut self, now: Instant) -> Result<(), S::Error> {
        while let Some(report) = self.provider.poll(now).inspect_err(|_| self.fail(now))? {
            match report {
                // A stray confirmation must not remove a request that nobody has served.
                Report::Served if self.manager.state() != State::Busy => {}
                Report::Served => {
                    self.is_serving = false;
                    self.manager.served(now);
                    if let Some(request) = self.queue.finish() {
                        self.requestor.served(now, request);
                    }
                }
                Report::Asleep => self.manager.asleep(now),
                Report::Awake => self.manager.awake(now),
                Report::Refused => self.fail(now),
            }
        }
        Ok(())
    }

    fn admit_requests(&mut self, now: Instant) -> Result<(), R::Error> {
        while let Some((request, priority)) = self.requestor.poll(now)? {
            self.admit(now, request, priority);
        }
        Ok(())
    }

    fn admit(&mut self, now: Instant, request: R::Request, priority: Priority) {
        let demand = self.requestor.demand(&request, priority);
        if self.manager.skips(now, demand) {
            return self.requestor.rejected(now, request);
        }
        match self
            .queue
            .push_with(request, self.manager.stamp(now, demand))
        {
            Ok(()) => {
                self.manager.admit(now, demand);
                // Such a queue may have put it behind those that have failed.
                if self.queue.failures().is_none() {
                    self.manager.try_all_again();
                }
            }
            Err(request) => {
                self.manager.count_lost(1);
                self.requestor.rejected(now, request);
            }
        }
    }

    /// Tells the manager what only the queue knows of the service that has just begun.
    fn book_start(&mut self, now: Instant) {
        let Some(waiting) = self.queue.waiting(0) else {
            return;
        };
        self.manager.doing(now, waiting.demand.activity);
        let is_late = (waiting.due()).is_some_and(|due| due < self.manager.context().now());
        if is_late && matches!(self.queue.failures(), None | Some(0)) {
            self.manager.count_late(1);
        }
    }

    fn start(&mut self, now: Instant, command: Command) -> Result<(), S::Error> {
        let started = match command {
            Command::Sleep(depth) => self.provider.sleep(now, depth),
            Command::Wake => self.provider.wake(now),
            Command::Serve => match self.queue.begin() {
                Some(request) => {
                    self.is_serving = true;
                    self.manager.disown_inheritance();
                    let started = self.provider.serve(now, request);
                    self.book_start(now);
                    started
                }
                None => {
                    self.manager.set_pending(now, 0);
                    Ok(())
                }
            },
        };
        started.inspect_err(|_| self.fail(now))
    }
}
