//! What goes into a manager about requests: that they have come, been served, or gone.

use super::power_manager::PowerManager;
use crate::activity::Activity;
use crate::demand::{Demand, Waiting};
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::record::plan::Action;
use crate::state::{Fault, Priority, QueueFull, State};
use crate::time::Instant;
use core::borrow::Borrow;

impl<P: Policy + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// Reports that a request has arrived.
    ///
    /// # Errors
    /// If a [capacity](Self::set_capacity) is set and reached. Do not queue the request.
    pub fn request(&mut self, now: Instant) -> Result<(), QueueFull> {
        self.request_with(now, Demand::NORMAL)
    }

    /// Reports that a request has arrived with a [`Priority`], or with a [`Demand`]. Serve the queue
    /// in the order of [`Waiting::rank`].
    ///
    /// The wake comes early enough for each deadline, by the device's nominal times, or by its
    /// slowest recent wake if that was longer. One that the device cannot meet wakes it at once.
    ///
    /// # Errors
    /// If a [capacity](Self::set_capacity) is set and reached; an urgent request has one slot more.
    pub fn request_with(
        &mut self,
        now: Instant,
        demand: impl Into<Demand>,
    ) -> Result<(), QueueFull> {
        self.admit_if_room(now, demand.into())
    }

    #[cfg_attr(not(target_os = "none"), inline)]
    fn admit_if_room(&mut self, now: Instant, demand: Demand) -> Result<(), QueueFull> {
        let spare = demand.priority == Priority::Urgent;
        let room = self.record.settings.capacity.saturating_add(spare.into());
        if self.pending() >= room || self.record.status.pending == u32::MAX {
            self.advance(now);
            self.count_lost(1);
            return Err(QueueFull);
        }
        self.admit(now, demand);
        Ok(())
    }

    /// Says whether a request that has just arrived is to be skipped, and if so counts it. Ask this
    /// before [`request_with`](Self::request_with), and do not report one that is skipped.
    ///
    /// Only an [optional](Demand::optional) request ever is. Of each source's, an evenly spread
    /// share is served: the lesser of the [policy's](Policy::optional_share) and
    /// [yours](Self::set_optional_share).
    #[inline]
    pub fn skips(&mut self, now: Instant, demand: Demand) -> bool {
        if !demand.is_optional {
            return false;
        }
        self.advance(now);
        let share = self.policy.optional_share(&self.context());
        let record = &mut self.record;
        let share = share.min(record.settings.optional_share);
        let is_skipped = !record.thinning.serves(demand.source, share);
        if is_skipped {
            record.totals.skipped = record.totals.skipped.saturating_add(1);
            self.announce(Event::Skipped);
        }
        is_skipped
    }

    /// Counts a request that the queue has taken.
    pub(crate) fn admit(&mut self, now: Instant, demand: Demand) {
        self.advance(now);
        self.before_use();
        let record = &mut self.record;
        record.note_untried(1);
        if !record.status.state.is_awake() {
            let since = record.status.now;
            record.hold(self.device.borrow(), Waiting { since, demand });
        }
        if demand.deadline.is_some() || demand.source.is_some() {
            self.tell(Event::Demand(demand));
        }
        let arrival = self.record.status.begin_use(demand.priority);
        self.announce(arrival);
    }

    /// Tells the policy if a limit has kept the device from the sleep that it wished for by now.
    pub(super) fn before_use(&mut self) {
        let (plan, cx) = (&self.record.plan, self.context());
        if let (Some(cause), Action::Sleep(_) | Action::Nothing) = (plan.cause, plan.action)
            && cx.pending() == 0
            && (self.policy.sleep(&cx)).is_some_and(|sleep| sleep.at < cx.now())
        {
            self.tell(Event::Overridden(cause));
        }
    }

    /// Says what the awake device is doing, so that the totals count that activity's power. `None`
    /// is its usual busy or idle power.
    ///
    /// It holds until the state changes, as it does when a service begins or ends, or until the last
    /// lock ends while the device is idle.
    pub fn doing(&mut self, now: Instant, activity: Option<Activity>) {
        self.advance(now);
        self.record.activity = activity.filter(|_| self.state().is_awake());
    }

    /// What the device was last said to be [`doing`](Self::doing), while that holds.
    pub fn activity(&self) -> Option<Activity> {
        self.record.activity
    }

    /// Reports that one request has been served.
    pub fn served(&mut self, now: Instant) {
        self.advance(now);
        if self.state() == State::Busy || self.start_unasked(now) {
            self.finish(1);
        }
    }

    /// Reports that `count` requests have been served, or all that were pending if those are fewer.
    ///
    /// Service shows that the device is awake, whatever the manager believed.
    pub fn served_batch(&mut self, now: Instant, count: u32) {
        self.advance(now);
        if count == 0 && self.state() != State::Busy {
            self.awake(now);
        } else if self.state() == State::Busy || self.start_unasked(now) {
            self.finish(count.min(self.pending()));
        }
    }

    /// Takes a service that was not commanded to have begun, if there was anything to serve.
    fn start_unasked(&mut self, now: Instant) -> bool {
        self.awake(now);
        let has_work = self.pending() > 0;
        if has_work {
            _ = self.record.begin_service(false);
        }
        has_work
    }

    fn finish(&mut self, count: u32) {
        let took = self.record.end_service(count);
        self.announce(Event::Served { count, took });
    }

    /// Reports that the service in progress has stopped, through no fault of the device or of the
    /// request. The request stays pending, and is offered again at once.
    ///
    /// Call it after [`resume`](Self::resume) if the service did not outlive the manager's RAM.
    pub fn interrupted(&mut self, now: Instant) {
        self.advance(now);
        if self.state() == State::Busy {
            self.stop_service();
            self.replan();
        }
    }

    /// Reports that the service in progress has failed, and that its request will not be tried
    /// again. It counts as lost.
    pub fn give_up(&mut self, now: Instant) {
        if self.state() != State::Busy {
            return;
        }
        self.advance(now);
        let record = &mut self.record;
        let left = record.requests().saturating_sub(1);
        record.back_off.note_done(record.status.now, 1, left);
        record.undo(self.device.borrow(), Fault::ServiceFailed);
        self.count_lost(1);
        self.tell(Event::Failed(Fault::ServiceFailed));
        self.record.drop_requests(1);
        self.announce(Event::Withdrawn);
    }

    /// Reports that a request has left the queue unserved, because nobody wants it any more. It
    /// counts as neither served nor lost, and its wait is taken out of the totals.
    ///
    /// `rest` is all that is still queued, in order of arrival or of service; the wake is planned
    /// afresh from it. To withdraw the request in service, first call
    /// [`interrupted`](Self::interrupted).
    pub fn withdraw(
        &mut self,
        now: Instant,
        request: Waiting,
        rest: impl IntoIterator<Item = Waiting>,
    ) {
        self.advance(now);
        let (own_now, reading) = (self.record.status.now, self.record.reading);
        let on_own_clock = |waiting: Waiting| Waiting {
            since: own_now - (reading - waiting.since),
            ..waiting
        };
        self.withdraw_stamped(
            now,
            on_own_clock(request),
            rest.into_iter().map(on_own_clock),
        );
    }

    /// What to queue with a request that arrives at `now`. It is on the manager's own clock, so it
    /// stays right if the caller's is set.
    pub(crate) fn stamp(&self, now: Instant, demand: Demand) -> Waiting {
        let since = self.record.status.now + (now - self.record.reading);
        Waiting { since, demand }
    }

    /// [`withdraw`](Self::withdraw), for requests that have been [stamped](Self::stamp).
    pub(crate) fn withdraw_stamped(
        &mut self,
        now: Instant,
        request: Waiting,
        rest: impl Iterator<Item = Waiting>,
    ) {
        self.advance(now);
        match self.pending() {
            0 => return,
            1 => self.stop_service(),
            _ => {}
        }
        let (record, device) = (&mut self.record, self.device.borrow());
        let now = record.status.now;
        let waited = (now - request.since).as_micros();
        record.totals.latency = record.totals.latency.wrapping_sub(waited);
        record.drop_requests(1);

        if !record.status.state.is_awake() {
            record.clear_backlog();
            for Waiting { since, demand } in rest {
                let (since, status) = (since.min(now), &mut record.status);
                if record.backlog.count == 0 || since < status.pending_since {
                    status.pending_since = since;
                }
                record.hold(device, Waiting { since, demand });
            }
            // Requests of unknown age are not held.
            record.backlog.is_urgent |= record.backlog.count < record.requests();
        }
        self.announce(Event::Withdrawn);
    }

    /// Corrects the number of pending requests, after a restart in which the queue outlived the
    /// manager or the reverse.
    ///
    /// Requests that have gone are counted as lost. New ones are of unknown age, so are not held.
    pub fn set_pending(&mut self, now: Instant, pending: u32) {
        self.advance(now);
        let before = self.pending();
        if pending < before {
            self.count_lost(before - pending);
            self.record.drop_requests(before - pending);
        } else if pending > before {
            let record = &mut self.record;
            let more = (pending - before).min(u32::MAX - record.status.pending);
            record.note_untried(more);
            record.status.set_pending(record.status.pending + more);
            record.backlog.is_urgent = !record.status.state.is_awake();
        }
        if pending == 0 {
            self.stop_service();
        }
        self.replan();
    }

    /// Counts requests that were turned away before the manager heard of them.
    pub fn count_lost(&mut self, count: u32) {
        self.record.totals.lost = self.record.totals.lost.saturating_add(count);
    }

    /// Counts requests whose service began after their deadline. Only the queue knows those.
    pub fn count_late(&mut self, count: u32) {
        self.record.totals.late = self.record.totals.late.saturating_add(count);
    }

    /// Gives each request that is backing off one attempt more, without a pause.
    pub(crate) fn try_all_again(&mut self) {
        if self.record.back_off.is_running() {
            self.record.back_off.untried = self.pending();
        }
    }

    /// Whether the service in progress may be one that was commanded before a resume.
    pub(crate) fn has_inherited_service(&self) -> bool {
        self.record.is_service_inherited && self.state() == State::Busy
    }

    pub(crate) fn last_reading(&self) -> Instant {
        self.record.reading
    }

    pub(crate) fn disown_inheritance(&mut self) {
        self.record.is_service_inherited = false;
    }

    fn stop_service(&mut self) {
        if self.state() == State::Busy {
            self.record.enter(self.device.borrow(), State::Idle);
        }
    }
}
