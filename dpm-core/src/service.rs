//! The three parts of a managed system, as both papers name them. A [`Driver`](crate::Driver)
//! joins them.

use crate::demand::{Demand, Waiting};
use crate::state::Priority;
use crate::time::Instant;

/// News from a [`ServiceProvider`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Report {
    /// The request has been served, and may leave the queue.
    Served,
    /// The device is asleep, whether or not it was told to sleep.
    Asleep,
    /// The device is awake, whether or not it was told to wake.
    Awake,
    /// The device declined the last command, and is as it was before.
    Refused,
}

/// The device that sleeps and serves.
///
/// # For implementers
///
/// `sleep`, `wake` and `serve` start their work and need not wait for it. Each is answered by
/// exactly one [`Report`] or error from [`poll`](Self::poll), unless it returned an error itself.
/// No other command comes until then, or until a transition has timed out. An error means that the
/// command in progress has failed, and the device is as it was before.
pub trait ServiceProvider {
    /// What is served.
    type Request;
    /// What the hardware can fail with.
    type Error;

    /// Starts to enter the sleep state of this depth.
    ///
    /// # Errors
    /// If that cannot be started.
    fn sleep(&mut self, now: Instant, depth: u8) -> Result<(), Self::Error>;

    /// Starts to wake.
    ///
    /// # Errors
    /// If that cannot be started.
    fn wake(&mut self, now: Instant) -> Result<(), Self::Error>;

    /// Starts to serve `request`, which stays queued until [`Report::Served`].
    ///
    /// The manager puts no limit on service time: a provider that can hang must time itself out.
    ///
    /// # Errors
    /// If that cannot be started. The same request is offered again later.
    fn serve(&mut self, now: Instant, request: &Self::Request) -> Result<(), Self::Error>;

    /// Returns the next piece of news, if any.
    ///
    /// # Errors
    /// If the command in progress has failed.
    fn poll(&mut self, now: Instant) -> Result<Option<Report>, Self::Error>;

    /// When to be polled at the latest. The default relies on an interrupt to cause a poll.
    fn poll_at(&self) -> Option<Instant> {
        None
    }

    /// Whether `request`, whose service has just failed, can never be served. It then goes back to
    /// its sender. By default every request is tried again.
    fn gives_up(&mut self, request: &Self::Request) -> bool {
        let _ = request;
        false
    }
}

/// Where requests wait: urgent ones first, and otherwise in order of arrival.
///
/// The five required methods make a working queue. The others add deadlines, withdrawal, and a
/// count of each request's failures; [`FixedQueue`](crate::FixedQueue) has them all.
pub trait ServiceQueue {
    /// What waits.
    type Request;

    /// Adds a request.
    ///
    /// # Errors
    /// Hands the request back if there is no room.
    fn push(&mut self, request: Self::Request, priority: Priority) -> Result<(), Self::Request>;

    /// The request to serve. It stays in the queue, and stays the answer whatever is pushed, until
    /// [`finish`](Self::finish).
    fn begin(&mut self) -> Option<&Self::Request>;

    /// Removes the request that [`begin`](Self::begin) returned.
    fn finish(&mut self) -> Option<Self::Request>;

    /// The number of requests held, the one in service included.
    fn len(&self) -> usize;

    /// Whether no request is held.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length at which normal requests are refused, or `None` if there is none. An urgent
    /// request must fit one beyond it.
    fn capacity(&self) -> Option<usize>;

    /// Adds a request, in the order of [`Waiting::rank`]. The default heeds only its priority, so a
    /// request may miss its deadline by the service of those that came before it.
    ///
    /// # Errors
    /// Hands the request back if there is no room.
    fn push_with(&mut self, request: Self::Request, waiting: Waiting) -> Result<(), Self::Request> {
        self.push(request, waiting.demand.priority)
    }

    /// Moves the request that [`begin`](Self::begin) returned, whose service has failed, behind all
    /// that have failed less often, those still to come included.
    ///
    /// The default only moves it to the back, so it may be tried again ahead of a later request.
    ///
    /// # Errors
    /// Hands the request back if it could not be kept.
    fn set_aside(&mut self) -> Result<(), Self::Request> {
        let Some(request) = self.finish() else {
            return Ok(());
        };
        self.push(request, Priority::Normal)
            .or_else(|request| self.push(request, Priority::Urgent))
    }

    /// How often the request that [`begin`](Self::begin) returned has been set aside. It is `None`
    /// if, and only if, the queue does not count that.
    fn failures(&self) -> Option<u8> {
        None
    }

    /// Removes the first request that is `unwanted`, other than the one in service. The default
    /// removes none.
    fn remove(
        &mut self,
        unwanted: &mut dyn FnMut(&Self::Request) -> bool,
    ) -> Option<(Self::Request, Waiting)> {
        let _ = unwanted;
        None
    }

    /// What was pushed with the request at `place` in the order of service. The default keeps none.
    fn waiting(&self, place: usize) -> Option<Waiting> {
        let _ = place;
        None
    }
}

/// The source of requests. It gets each one back exactly once, served, rejected or given up.
pub trait ServiceRequestor {
    /// What is asked for.
    type Request;
    /// What the hardware can fail with.
    type Error;

    /// Returns the next request that has arrived by `now`, if any.
    ///
    /// # Errors
    /// If the source has failed. It is polled again on the next call of the driver.
    fn poll(&mut self, now: Instant) -> Result<Option<(Self::Request, Priority)>, Self::Error>;

    /// The deadline and the source of a request that [`poll`](Self::poll) has just returned with
    /// `priority`. By default it has neither.
    fn demand(&self, request: &Self::Request, priority: Priority) -> Demand {
        let _ = request;
        priority.into()
    }

    /// Takes back a request that will not be tried again. The default takes it as rejected.
    fn given_up(&mut self, now: Instant, request: Self::Request) {
        self.rejected(now, request);
    }

    /// Takes back a request that found the queue full.
    fn rejected(&mut self, now: Instant, request: Self::Request);

    /// Takes back a request that has been served. The default drops it.
    fn served(&mut self, now: Instant, request: Self::Request) {
        let _ = (now, request);
    }

    /// When to be polled at the latest. The default relies on an interrupt to cause a poll.
    fn poll_at(&self) -> Option<Instant> {
        None
    }
}

impl<T: ServiceProvider + ?Sized> ServiceProvider for &mut T {
    type Request = T::Request;
    type Error = T::Error;

    fn sleep(&mut self, now: Instant, depth: u8) -> Result<(), T::Error> {
        T::sleep(self, now, depth)
    }

    fn wake(&mut self, now: Instant) -> Result<(), T::Error> {
        T::wake(self, now)
    }

    fn serve(&mut self, now: Instant, request: &T::Request) -> Result<(), T::Error> {
        T::serve(self, now, request)
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Report>, T::Error> {
        T::poll(self, now)
    }

    fn poll_at(&self) -> Option<Instant> {
        T::poll_at(self)
    }

    fn gives_up(&mut self, request: &T::Request) -> bool {
        T::gives_up(self, request)
    }
}
