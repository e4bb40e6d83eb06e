//! Joins a requestor, a queue and a provider to a manager.

use crate::{
    Command, Device, Instant, Policy, PowerManager, Priority, Report, ServiceProvider,
    ServiceQueue, ServiceRequestor, State,
};
use core::borrow::Borrow;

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
        }
    }

    /// The queue.
    pub fn queue(&self) -> &Q {
        &self.queue
    }

    /// Takes the parts back, to run them in another way or to shut down.
    pub fn into_parts(self) -> (R, Q, S, PowerManager<P, D>) {
        (self.requestor, self.queue, self.provider, self.manager)
    }

    /// Does all that is due at `now`.
    ///
    /// # Errors
    /// The first error of a part. The other parts still had their turn.
    #[inline]
    pub fn poll(&mut self, now: Instant) -> Result<(), DriverError<R::Error, S::Error>> {
        let mut outcome = Ok(());
        loop {
            let heard = self.hear_provider(now).map_err(DriverError::Provider);
            let admitted = self.admit_requests(now).map_err(DriverError::Requestor);
            outcome = outcome.and(heard).and(admitted);
            let Some(command) = self.manager.poll(now) else {
                return outcome;
            };
            if let Err(error) = self.start(now, command) {
                return outcome.and(Err(DriverError::Provider(error)));
            }
        }
    }

    /// When to call [`poll`](Self::poll) at the latest.
    #[inline]
    pub fn poll_at(&self) -> Option<Instant> {
        Instant::earliest(
            Instant::earliest(self.requestor.poll_at(), self.provider.poll_at()),
            self.manager.poll_at(),
        )
    }

    #[inline]
    fn hear_provider(&mut self, now: Instant) -> Result<(), S::Error> {
        while let Some(report) = self
            .provider
            .poll(now)
            .inspect_err(|_| self.manager.failed(now))?
        {
            match report {
                // A stray confirmation must not remove a request that nobody has served.
                Report::Served if self.manager.state() != State::Busy => {}
                Report::Served => {
                    self.manager.served(now);
                    if let Some(request) = self.queue.finish() {
                        self.requestor.served(now, request);
                    }
                }
                Report::Asleep => self.manager.asleep(now),
                Report::Awake => self.manager.awake(now),
                Report::Refused => self.manager.failed(now),
            }
        }
        Ok(())
    }

    #[inline]
    fn admit_requests(&mut self, now: Instant) -> Result<(), R::Error> {
        while let Some((request, priority)) = self.requestor.poll(now)? {
            self.admit(now, request, priority);
        }
        Ok(())
    }

    #[inline]
    fn admit(&mut self, now: Instant, request: R::Request, priority: Priority) {
        match self.queue.push(request, priority) {
            Ok(()) => self.manager.admit(now, priority),
            Err(request) => {
                self.manager.count_lost(1);
                self.requestor.rejected(now, request);
            }
        }
    }

    #[inline]
    fn start(&mut self, now: Instant, command: Command) -> Result<(), S::Error> {
        let started = match command {
            Command::Sleep(depth) => self.provider.sleep(now, depth),
            Command::Wake => self.provider.wake(now),
            Command::Serve => match self.queue.begin() {
                Some(request) => self.provider.serve(now, request),
                None => {
                    self.manager.set_pending(now, 0);
                    Ok(())
                }
            },
        };
        started.inspect_err(|_| self.manager.failed(now))
    }
}
