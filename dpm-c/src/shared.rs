//! One part and its callers, any number of whom may hold it at once, as under Linux and Zephyr.
//!
//! [`Part`] decides everything, but lends its part to one caller at a time. So each new holder ends
//! the use of the one before and begins its own at the same instant, and the last put ends that.

use crate::driver::{DPM_PENDING, Driver, dpm_waiter};
use crate::inbox::Inbox;
use crate::policy::{AnyPolicy, Manager};
use crate::status::dpm_status::{self, *};
use crate::storage::{Fits, dpm_place, shortfall};
use core::cell::Cell;
use core::ffi::c_int;
use core::mem::replace;
use core::{ptr, slice};
use dpm_runtime::sans_io::{News, Part, Place, Slot};
use dpm_traits::{Demand, Device, Instant};

/// What a blocked task keeps on its stack. Its address is the channel that the task waits on.
#[derive(Default)]
pub(crate) struct Task {
    pub answer: Cell<Option<dpm_status>>,
    /// When it will look again by itself.
    pub alarm: Cell<Option<Instant>>,
}

/// Each outlives its wait.
#[derive(Clone, Copy)]
pub(crate) enum Caller {
    Task(&'static Task),
    Waiter(&'static dpm_waiter),
}

const _: Fits = [(); shortfall::<(Slot, Option<Caller>), dpm_place>()];

pub(crate) struct Shared {
    pub driver: Driver,
    /// What the last callback that failed has returned.
    pub callback_error: c_int,
    /// The transition in progress ends with dpm_finish.
    pub is_pending: bool,
    /// A task waits for this part or one that it powers, and so will wake it.
    pub is_attended: Cell<bool>,
    has_told_holder: Cell<bool>,
    /// What it heard when it was last joined to its rail, and when to join again; `None` after a change.
    pub joined: Option<(News, Option<Instant>)>,
    /// By place, and then for the place that is kept for an urgent caller.
    callers: &'static mut [Option<Caller>],
    spare: Option<Caller>,
    /// How many of them are of each kind. Most calls find none, and need not look.
    task_count: u8,
    waiter_count: u8,
    pub part: Part<AnyPolicy, 0, &'static Device, &'static mut [Slot]>,
}

impl Shared {
    /// `places` must be left to the result for as long as that is used.
    pub unsafe fn new(manager: Manager, driver: Driver, places: *mut dpm_place, count: u8) -> Self {
        let count = usize::from(count.min(254));
        // SAFETY: there is room for the slots and then the callers, which are no more aligned.
        let (slots, callers) = unsafe {
            let slots = places.cast::<Slot>();
            let callers = slots.add(count).cast::<Option<Caller>>();
            for index in 0..count {
                slots.add(index).write(Slot::EMPTY);
                callers.add(index).write(None);
            }
            let slots = slice::from_raw_parts_mut(slots, count);
            (slots, slice::from_raw_parts_mut(callers, count))
        };
        Self {
            driver,
            callback_error: 0,
            is_pending: false,
            is_attended: Cell::new(false),
            has_told_holder: Cell::new(false),
            joined: None,
            callers,
            spare: None,
            task_count: 0,
            waiter_count: 0,
            part: Part::with_places(manager, slots),
        }
    }

    /// Takes up what has been put and reported.
    pub fn read(&mut self, now: Instant, inbox: &Inbox) {
        if self.is_pending {
            self.finish(now, inbox.take_outcome());
        }
        if let Some(found) = inbox.take_found() {
            self.part.found(now, found);
        }
        if inbox.holders() == 0 {
            self.part.release(now);
        }
    }

    /// Takes what a callback has returned.
    pub fn finish(&mut self, now: Instant, error: c_int) {
        self.is_pending = error == DPM_PENDING;
        if !self.is_pending {
            self.part.finish(now, error == 0);
            if error != 0 {
                self.callback_error = error;
            }
        }
    }

    /// Gives the caller a place to wait in. A task that finds the part free needs none, and has it.
    pub fn arrive(
        &mut self,
        now: Instant,
        demand: Demand,
        it: Caller,
    ) -> Result<Option<Place>, dpm_status> {
        if self.part.skips(now, demand) {
            return Err(DPM_ERROR_SKIPPED);
        }
        let place = match it {
            Caller::Task(_) => self.part.arrive(now, demand)?,
            Caller::Waiter(_) => Some(self.part.enqueue(now, demand)?),
        };
        Ok(place.inspect(|&place| self.set_caller(place, Some(it))))
    }

    pub fn withdraw(&mut self, now: Instant, place: Place) {
        self.set_caller(place, None);
        self.part.withdraw(now, place);
    }

    pub fn cancel(&mut self, now: Instant, waiter: &dpm_waiter) -> Result<(), dpm_status> {
        let find = |shared: &Self| shared.waiters().find(|(_, it)| ptr::eq(*it, waiter));
        find(self).ok_or(DPM_ERROR_NOT_WAITING)?;
        while let Some((place, _)) = find(self) {
            self.withdraw(now, place);
        }
        Ok(())
    }

    /// Takes a caller that is ready out of the line. With `DPM_OK` it is a holder.
    pub fn take(&mut self, now: Instant, place: Place, inbox: &Inbox) -> Option<dpm_status> {
        let answer = self.part.take(now, place)?;
        self.set_caller(place, None);
        let answer = answer.map(|()| inbox.add_holder());
        Some(answer.map_or_else(dpm_status::from, |()| DPM_OK))
    }

    pub fn tasks(&self) -> impl Iterator<Item = (Place, &'static Task)> {
        self.line(self.has_tasks()).filter_map(|entry| match entry {
            (place, Caller::Task(task)) => Some((place, task)),
            _ => None,
        })
    }

    pub fn waiters(&self) -> impl Iterator<Item = (Place, &'static dpm_waiter)> {
        self.line(self.has_waiters())
            .filter_map(|entry| match entry {
                (place, Caller::Waiter(waiter)) => Some((place, waiter)),
                _ => None,
            })
    }

    pub fn has_tasks(&self) -> bool {
        self.task_count > 0
    }

    pub fn has_waiters(&self) -> bool {
        self.waiter_count > 0
    }

    pub fn next_waiter(&self) -> Option<(Place, &'static dpm_waiter)> {
        self.waiters().find(|&(place, _)| self.part.is_next(place))
    }

    pub fn is_held(&self) -> bool {
        self.part.is_in_use() && !self.part.is_in_transition()
    }

    /// Whether a callback of this part has not returned yet.
    pub fn is_in_callback(&self) -> bool {
        self.part.is_in_transition() && !self.is_pending
    }

    /// When it next has a transition to begin or to give up.
    pub fn step_at(&self) -> Option<Instant> {
        self.part.poll_at().filter(|_| !self.is_in_callback())
    }

    /// Whether that is the business of a task that waits, and not of whoever runs the board.
    pub fn is_left_to_task(&self) -> bool {
        self.is_attended.get() && !self.part.manager().is_surely_awake()
    }

    /// Tells the holder that it should give way, once for each time that it becomes so.
    pub fn tell_holder(&self) {
        let can_share = || !self.driver.is_exclusive && (self.has_tasks() || self.has_waiters());
        let is_wanted = self.is_held() && self.part.is_wanted() && !can_share();
        if !self.has_told_holder.replace(is_wanted) && is_wanted {
            self.driver.tell_holder();
        }
    }

    fn line(&self, has_any: bool) -> impl Iterator<Item = (Place, Caller)> {
        (0..if has_any { self.callers.len() + 1 } else { 0 }).filter_map(|index| {
            let caller = self.callers.get(index).unwrap_or(&self.spare);
            Some((Place(index as u8), (*caller)?))
        })
    }

    fn set_caller(&mut self, place: Place, caller: Option<Caller>) {
        let entry = (self.callers.get_mut(usize::from(place.0))).unwrap_or(&mut self.spare);
        let count = match replace(entry, caller).or(caller) {
            Some(Caller::Task(_)) => &mut self.task_count,
            Some(Caller::Waiter(_)) => &mut self.waiter_count,
            None => return,
        };
        *count = count.wrapping_add_signed(if caller.is_some() { 1 } else { -1 });
    }
}
