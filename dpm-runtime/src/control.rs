//! A part behind its mutex. Every change is one [`turn`](Control::turn).

use crate::driver::Denial;
use crate::host::{Host, Join, Outlook, Rail, Time};
use crate::part::{News, Part, Place, Use};
use crate::sync::Monitor;
use crate::sync::platform::{self, Thread};
use crate::totals::Tally;
use core::fmt;
use core::marker::PhantomData;
use dpm_traits::{Demand, Instant, Policy};

/// The settings and totals of a managed part. Both kinds of `Managed` deref to this.
///
/// Each call takes effect at once, and may come from any task or interrupt that the part's mutex
/// allows. The manager's methods of the same names say more.
#[repr(C)]
pub struct Control<P, K, C: Host<K>, const N: usize> {
    pub(crate) monitor: Monitor<C::Mutex, Locked<P, N, C::Tally>>,
    pub(crate) host: C,
    kind: PhantomData<K>,
}

#[repr(C)]
pub struct Locked<P, const N: usize, T> {
    /// Counts the calls that may have changed the part.
    pub turns: u32,
    /// The last to have been given the driver.
    user: Thread,
    pub part: Part<P, N>,
    pub tally: T,
}

impl<P: Policy, K, C: Host<K>, const N: usize> Control<P, K, C, N> {
    pub(crate) const fn new(part: Part<P, N>, host: C) -> Self {
        Self {
            monitor: Monitor::new(Locked {
                turns: 0,
                user: Thread::NONE,
                part,
                tally: C::Tally::NEW,
            }),
            host,
            kind: PhantomData,
        }
    }

    /// Changes the part under its mutex, keeps its rails in step, and then tells those who wait.
    pub(crate) fn turn<R>(&self, change: impl FnOnce(&mut Part<P, N>, Instant) -> R) -> R {
        self.turn_all(|locked, now| change(&mut locked.part, now))
    }

    pub(crate) fn turn_all<R>(
        &self,
        change: impl FnOnce(&mut Locked<P, N, C::Tally>, Instant) -> R,
    ) -> R {
        let result = self.enter(change);
        Rail::notify(self);
        result
    }

    /// Lets the part take hold of its rail, before that can decide to sleep.
    pub(crate) fn join_rail(&self) {
        if self.host.rail().is_some() {
            self.turn(|_, _| ());
        }
    }

    /// Looks under the mutex, and changes nothing.
    pub(crate) fn peek<R>(&self, look: impl FnOnce(&Part<P, N>) -> R) -> R {
        self.monitor.lock(|locked| look(&locked.part))
    }

    pub(crate) fn now(&self) -> Instant {
        self.host.clock().now()
    }

    /// Says whether an optional request is skipped, and logs it if so.
    pub(crate) fn skips(&self, demand: Demand) -> bool {
        let is_skipped = demand.is_optional && self.turn(|part, now| part.skips(now, demand));
        if is_skipped && C::LOGS {
            self.host.log(Use::skipped(self.now(), demand));
        }
        is_skipped
    }

    /// Begins a caller's use, or else returns its place in line.
    pub(crate) fn arrive(&self, demand: Demand) -> Result<Option<InLine<'_, P, K, C, N>>, Denial> {
        let place = self.turn(|part, now| part.arrive(now, demand));
        Ok(place
            .or(Err(Denial::NoPlace))?
            .map(|place| self.in_line(place)))
    }

    pub(crate) fn in_line(&self, place: Place) -> InLine<'_, P, K, C, N> {
        InLine {
            control: self,
            place: Some(place),
        }
    }

    /// A turn that ends the use in progress or a stretch of it, which is then logged.
    pub(crate) fn end_stretch<R>(&self, change: impl FnOnce(&mut Part<P, N>, Instant) -> R) -> R {
        let (used, result) = self.turn(|part, now| {
            let used = C::LOGS.then(|| part.current_use(now)).flatten();
            (used, change(part, now))
        });
        if let Some(used) = used {
            self.host.log(used);
        }
        result
    }

    /// Waits while another thread keeps the part `busy`. Returns false if this one does.
    pub(crate) fn outwait_while(&self, busy: fn(&Part<P, N>) -> bool) -> bool {
        let own = Thread::current();
        match self
            .monitor
            .lock(|locked| busy(&locked.part).then_some(locked.user))
        {
            Some(user) if user == own => return false,
            Some(_) => platform::block_on(self.monitor.until(&|locked| !busy(&locked.part))),
            None => {}
        }
        true
    }

    /// Whether this thread has the driver, so that it would wait for it in vain.
    pub(crate) fn is_used_here(&self) -> bool {
        (self.monitor).lock(|locked| locked.part.is_in_use() && locked.user == Thread::current())
    }

    fn enter<R>(&self, change: impl FnOnce(&mut Locked<P, N, C::Tally>, Instant) -> R) -> R {
        let apply = |locked: &mut Locked<P, N, C::Tally>, now, join: Join<'_, P, N>| {
            let was_in_use = locked.part.is_in_use();
            join(&mut locked.part);
            let result = change(locked, now);
            join(&mut locked.part);
            self.end_turn(locked, now, was_in_use);
            result
        };
        match self.host.rail() {
            Some(rail) => {
                rail.power(|now, join| self.monitor.lock(|locked| apply(locked, now, join)))
            }
            // Read under the mutex: the manager takes a clock that goes back to have been reset.
            None => self
                .monitor
                .lock(|locked| apply(locked, self.now(), &mut |_| ())),
        }
    }

    fn end_turn(&self, locked: &mut Locked<P, N, C::Tally>, now: Instant, was_in_use: bool) {
        let part = &locked.part;
        locked.turns = locked.turns.wrapping_add(1);
        if part.is_in_use() && !was_in_use {
            locked.user = Thread::current();
        }
        locked.tally.update(part, now);
        self.host.clock().set_alarm(|| blocking_alarm(part));
    }
}

/// When a blocking part must next be polled. A poll can do nothing until a transition is over.
pub(crate) fn blocking_alarm<P: Policy, const N: usize>(part: &Part<P, N>) -> Option<Instant> {
    part.poll_at().filter(|_| !part.is_in_transition())
}

impl<Q: Policy, K, C: Host<K>, const M: usize> Rail for Control<Q, K, C, M> {
    fn power<P: Policy, const N: usize, R>(
        &self,
        work: impl FnOnce(Instant, Join<'_, P, N>) -> R,
    ) -> R {
        self.enter(|rail, now| {
            let lead = rail.part.lead();
            work(now, &mut |part| _ = part.join(now, &mut rail.part, lead))
        })
    }

    fn notify(&self) {
        if C::Clock::HAS_WAITERS {
            self.monitor.notify();
            self.host.rail().inspect(|rail| rail.notify());
        }
    }

    async fn news(&self, heard: News) {
        self.monitor
            .until(&move |locked| locked.part.news() != heard)
            .await;
    }

    fn outlook(&self) -> Outlook {
        let above = self.host.rail().map(Rail::outlook).unwrap_or_default();
        self.turn(|part, _| Outlook {
            alarm: Instant::earliest(above.alarm, blocking_alarm(part)),
            is_in_transition: above.is_in_transition || part.is_in_transition(),
        })
    }

    fn outwait(&self) -> bool {
        self.host.rail().is_none_or(Rail::outwait) && self.outwait_while(Part::is_in_transition)
    }
}

impl<P: Policy, K, C: Host<K>, const N: usize> fmt::Debug for Control<P, K, C, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (state, fault) = self.turn(|part, now| {
            let manager = part.manager_mut(now);
            (manager.state(), manager.fault())
        });
        let mut out = f.debug_struct("Managed");
        out.field("state", &state)
            .field("fault", &fault)
            .finish_non_exhaustive()
    }
}

/// A caller's place, which it gives up when dropped.
pub(crate) struct InLine<'a, P: Policy, K, C: Host<K>, const N: usize> {
    pub control: &'a Control<P, K, C, N>,
    /// `None` once it has been answered.
    pub place: Option<Place>,
}

impl<P: Policy, K, C: Host<K>, const N: usize> InLine<'_, P, K, C, N> {
    /// [`Part::take`], if the caller `may` have its answer.
    pub fn take(
        &mut self,
        may: impl FnOnce(&Part<P, N>, Place) -> bool,
    ) -> Option<Result<(), Denial>> {
        let place = self.place?;
        let answer = self
            .control
            .turn(|part, now| may(part, place).then(|| part.take(now, place))?)?;
        self.place = None;
        Some(answer.map_err(Denial::Refused))
    }
}

impl<P: Policy, K, C: Host<K>, const N: usize> Drop for InLine<'_, P, K, C, N> {
    fn drop(&mut self) {
        if let Some(place) = self.place {
            self.control.turn(|part, now| part.withdraw(now, place));
        }
    }
}
