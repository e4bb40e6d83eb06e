//! What goes into a manager about requests: that they have come, been served, or gone.

use super::power_manager::PowerManager;
use crate::demand::{Demand, Waiting};
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::state::{Fault, Priority, QueueFull, State};
use crate::status::{Action, Flag, Record};
use crate::time::Instant;
use core::borrow::Borrow;

impl<P: Policy, D: Borrow<Device>> PowerManager<P, D> {
    /// Reports that a request has arrived.
    ///
    /// # Errors
    /// If a [capacity](Self::set_capacity) is set and reached. Do not queue the request.
    #[inline]
    pub fn request(&mut self, now: Instant) -> Result<(), QueueFull> {
        self.request_with(now, Demand::NORMAL)
    }

    /// Reports that a request has arrived with a [`Priority`], or with a [`Demand`]. Serve the queue
    /// in the order of [`Waiting::rank`].
    ///
    /// The wake comes early enough for each deadline, by the device's nominal times. One that the
    /// device cannot meet wakes it at once.
    ///
    /// # Errors
    /// If a [capacity](Self::set_capacity) is set and reached; an urgent request has one slot more.
    #[inline]
    pub fn request_with(
        &mut self,
        now: Instant,
        demand: impl Into<Demand>,
    ) -> Result<(), QueueFull> {
        let (demand, status) = (demand.into(), self.0.status());
        let room = (status.capacity).saturating_add((demand.priority == Priority::Urgent).into());
        if status.pending >= room && self.is_full(room) {
            self.0.record.advance(now);
            self.count_lost(1);
            return Err(QueueFull);
        }
        self.admit(now, demand);
        Ok(())
    }

    /// The lock that counts as pending takes no place in the queue.
    #[cold]
    #[inline]
    fn is_full(&self, room: u32) -> bool {
        self.pending() >= room || self.0.status().pending == u32::MAX
    }

    /// Counts a request that the queue has taken.
    #[inline(always)]
    pub(crate) fn admit(&mut self, now: Instant, demand: Demand) {
        if demand.deadline.is_some() {
            self.link_rules();
            if !self.state().is_awake() {
                self.0.record.status.set(Flag::Restricted, true);
            }
        }
        self.0.record.advance_quickly(now);
        if self.0.status().is(Flag::Restricted) {
            self.before_restricted_arrival(demand.deadline.is_none());
        }
        let machine = &mut self.0;
        let record = &mut machine.record;
        let now = record.status.now;
        record.layers.totals.start_waits(now, 1);
        if !record.status.state.is_awake() {
            record.hold(
                machine.device.borrow(),
                now,
                demand,
                record.status.requests(),
            );
        }
        if demand.deadline.is_some() || demand.source.is_some() {
            // Its wait must not show in the totals before it is pending.
            machine.record.layers.totals.end_waits(now, 1);
            machine.tell(Event::Demand(demand));
            machine.record.layers.totals.start_waits(now, 1);
        }
        machine.arrive(demand.priority);
    }

    #[cold]
    #[inline(never)]
    fn before_restricted_arrival(&mut self, is_undated: bool) {
        self.before_use();
        if let Some(rules) = self.0.linked.0 {
            (rules.arriving)(&mut self.0.record, is_undated);
        }
    }

    /// Tells the policy if a limit has kept the device from the sleep that it wished for by now.
    #[inline]
    pub(super) fn before_use(&mut self) {
        let (machine, status) = (&self.0, self.0.status());
        if let Some(cause) = status.cause
            && status.action != Action::Wake
            && status.pending == 0
            && (machine.policy.sleep(&machine.context())).is_some_and(|sleep| sleep.at < status.now)
        {
            self.0.tell(Event::Overridden(cause));
        }
    }

    /// Reports that one request has been served.
    #[inline]
    pub fn served(&mut self, now: Instant) {
        self.0.record.advance_quickly(now);
        if self.state() == State::Busy || self.start_unasked(now) {
            self.finish(1);
        }
    }

    /// Reports that `count` requests have been served, or all that were pending if those are fewer.
    ///
    /// Service shows that the device is awake, whatever the manager believed.
    pub fn served_batch(&mut self, now: Instant, count: u32) {
        self.0.record.advance(now);
        if count == 0 && self.state() != State::Busy {
            self.awake(now);
        } else if self.state() == State::Busy || self.start_unasked(now) {
            self.finish(count.min(self.pending()));
        }
    }

    /// Takes a service that was not commanded to have begun, if there was anything to serve.
    #[inline(never)]
    fn start_unasked(&mut self, now: Instant) -> bool {
        self.awake(now);
        let has_work = self.pending() > 0;
        if has_work {
            _ = self.0.serve();
        }
        has_work
    }

    #[inline(always)]
    fn finish(&mut self, count: u32) {
        let record = &mut self.0.record;
        if record.status.is(Flag::Restricted) {
            record.succeed();
            if let Some(rules) = self.0.linked.0 {
                (rules.leaving)(record, count);
            }
        }
        let totals = &mut record.layers.totals;
        totals.end_waits(record.status.now, count);
        totals.served = totals.served.wrapping_add(count.into());
        self.0.finish(count);
    }

    /// Reports that the service in progress has stopped, through no fault of the device or of the
    /// request. The request stays pending, and is offered again at once.
    ///
    /// Call it after [`resume`](Self::resume) if the service did not outlive the manager's RAM.
    pub fn interrupted(&mut self, now: Instant) {
        self.0.record.advance(now);
        if self.state() == State::Busy {
            self.0.enter(State::Idle);
            self.0.replan();
        }
    }

    /// Reports that the service in progress has failed, and that its request will not be tried
    /// again. It counts as lost.
    pub fn give_up(&mut self, now: Instant) {
        if self.state() != State::Busy {
            return;
        }
        let record = self.restrict(now);
        record.note_done(1);
        record.fail(Fault::ServiceFailed);
        self.count_lost(1);
        self.0.enter(State::Idle);
        self.0.tell(Event::Failed(Fault::ServiceFailed));
        self.drop_requests(self.0.status().now, 1);
        self.0.announce(Event::Withdrawn);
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
        self.0.record.advance(now);
        let Record { status, layers } = &self.0.record;
        let (own_now, reading) = (status.now, layers.reading);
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
    #[inline]
    pub(crate) fn stamp(&self, now: Instant, demand: Demand) -> Waiting {
        let Record { status, layers } = &self.0.record;
        let since = status.now + (now - layers.reading);
        Waiting { since, demand }
    }

    /// [`withdraw`](Self::withdraw), for requests that have been [stamped](Self::stamp).
    pub(crate) fn withdraw_stamped(
        &mut self,
        now: Instant,
        request: Waiting,
        rest: impl Iterator<Item = Waiting>,
    ) {
        self.0.record.advance(now);
        // Any request with a deadline has linked the rules.
        self.0.record.status.set(Flag::Restricted, true);
        let now = self.0.status().now;
        match self.pending() {
            0 => return,
            1 if self.state() == State::Busy => _ = self.0.enter(State::Idle),
            _ => {}
        }
        self.drop_requests(request.since.min(now), 1);

        let (record, device) = (&mut self.0.record, self.0.device.borrow());
        if !record.status.state.is_awake() {
            record.clear_holds();
            let mut known = 0;
            for waiting in rest {
                let since = waiting.since.min(now);
                let status = &mut record.status;
                if known == 0 || since < status.pending_since {
                    status.pending_since = since;
                }
                record.hold(device, since, waiting.demand, known);
                if waiting.demand.deadline.is_none() && record.status.is(Flag::SomeDated) {
                    record.hold_among_dated(since);
                }
                known = known.saturating_add(1);
            }
            // Requests of unknown age are not held.
            if known < record.status.requests() {
                record.status.set(Flag::Urgent, true);
            }
        }
        self.0.announce(Event::Withdrawn);
    }

    /// Corrects the number of pending requests, after a restart in which the queue outlived the
    /// manager or the reverse.
    ///
    /// Requests that have gone are counted as lost. New ones are of unknown age, so are not held.
    pub fn set_pending(&mut self, now: Instant, pending: u32) {
        self.0.record.advance(now);
        let (before, now) = (self.pending(), self.0.status().now);
        if pending < before {
            self.count_lost(before - pending);
            self.drop_requests(now, before - pending);
        } else if pending > before {
            let record = &mut self.0.record;
            let more = (pending - before).min(u32::MAX - record.status.pending);
            record.layers.totals.start_waits(now, more);
            (0..more.min(u8::MAX.into())).for_each(|_| record.note_untried());
            let status = &mut record.status;
            status.set_pending(status.pending + more);
            status.set(Flag::Urgent, !status.state.is_awake());
        }
        if pending == 0 && self.state() == State::Busy {
            self.0.enter(State::Idle);
        }
        self.0.replan();
    }

    /// Counts requests that were turned away before the manager heard of them.
    pub fn count_lost(&mut self, count: u32) {
        let lost = &mut self.0.record.layers.totals.lost;
        *lost = lost.saturating_add(count);
    }

    /// Gives each request that is backing off one attempt more, without a pause.
    #[inline]
    pub(crate) fn try_all_again(&mut self) {
        let record = &mut self.0.record;
        if record.is_backing_off() {
            record.layers.failures.untried = record.status.requests().try_into().unwrap_or(u8::MAX);
        }
    }

    /// Whether the service in progress may be one that was commanded before a resume.
    pub(crate) fn has_inherited_service(&self) -> bool {
        self.0.status().is(Flag::Inherited) && self.state() == State::Busy
    }

    pub(crate) fn last_reading(&self) -> Instant {
        self.0.record.layers.reading
    }

    #[inline]
    pub(crate) fn disown_inheritance(&mut self) {
        self.0.record.status.set(Flag::Inherited, false);
    }

    /// Takes away requests that were not served, with their waits counted up to `until`.
    fn drop_requests(&mut self, until: Instant, count: u32) {
        self.0.end_uses(count);
        let record = &mut self.0.record;
        record.layers.totals.end_waits(until, count);
        if record.status.requests() == 0 {
            record.clear_holds();
        }
        record.note_gone();
    }
}
