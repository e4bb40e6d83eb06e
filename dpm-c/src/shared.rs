//! A part that any number of callers hold at once, as drivers under Linux and Zephyr do.
//!
//! [`Part`] decides everything, but lends its part to one caller at a time. So each new holder ends
//! the use of the one before and begins its own at the same instant, and the last put ends that.

use crate::callbacks::{Host, dpm_waiter};
use crate::policy::AnyPolicy;
use crate::status::dpm_status::{self, *};
use core::ffi::c_int;
use core::ptr;
use dpm_runtime::sans_io::{Part, Place, Work};
use dpm_traits::{Demand, Duration, Instant, PowerManager};

/// How many calls of dpm_get_within can wait for one part.
pub const DPM_MAX_WAITERS: usize = 4;

pub(crate) type Manager = PowerManager<AnyPolicy>;

#[repr(C)]
pub(crate) struct Shared {
    /// Gets that have not been put.
    pub holders: u32,
    /// What the last callback that failed has returned.
    pub callback_error: c_int,
    /// By place.
    waiters: [Option<&'static dpm_waiter>; DPM_MAX_WAITERS],
    /// Finds the waiter whose turn it is. It is set with the first waiter, and linked only then.
    find_next: Option<fn(&Self) -> Option<Place>>,
    pub part: Part<AnyPolicy, DPM_MAX_WAITERS>,
}

impl Shared {
    /// Requests that `manager` counts have no callers, and are lost.
    #[inline(always)] // Builds it in place.
    pub fn new(manager: Manager, now: Instant) -> Self {
        let mut part = Part::new(manager);
        part.manager_mut(now);
        Self {
            holders: 0,
            callback_error: 0,
            waiters: [None; DPM_MAX_WAITERS],
            find_next: None,
            part,
        }
    }

    /// [`Part::manager_mut`], without the code that `new` has run. Every setting would link that,
    /// even in firmware that attaches nothing.
    #[inline(always)] // The offset is a constant.
    pub fn manager(&mut self) -> &mut Manager {
        let address = ptr::from_ref(self.part.manager()).addr();
        // SAFETY: the manager lies inside the part, which is borrowed exclusively.
        unsafe { &mut *(&raw mut self.part).with_addr(address).cast() }
    }

    /// Returns once the part is awake and held, or has failed to wake.
    pub fn get(&mut self, host: Host, demand: Demand) -> Result<(), dpm_status> {
        let now = host.now();
        self.release(now);
        if let Some(place) = self.part.arrive(now, demand)? {
            loop {
                let now = self.step(host);
                if let Some(answer) = self.part.take(now, place) {
                    break answer.or(Err(DPM_ERROR_RESUME))?;
                }
                if let Some(at) = self.part.poll_at().filter(|&at| at > now) {
                    host.delay(at - now);
                }
            }
        }
        self.holders = self.holders.saturating_add(1);
        Ok(())
    }

    pub fn put(&mut self, host: Host) -> Result<(), dpm_status> {
        self.holders = self.holders.checked_sub(1).ok_or(DPM_ERROR_UNBALANCED)?;
        if self.holders == 0 {
            self.release(host.now());
        }
        Ok(())
    }

    pub fn enqueue(
        &mut self,
        now: Instant,
        demand: Demand,
        waiter: &'static dpm_waiter,
    ) -> Result<(), dpm_status> {
        let place = self.part.enqueue(now, demand)?;
        self.find_next = Some(|shared| places().find(|&place| shared.part.is_next(place)));
        // Only an urgent caller is given a place beyond these.
        if let Some(entry) = self.waiters.get_mut(usize::from(place.0)) {
            *entry = Some(waiter);
        }
        Ok(())
    }

    pub fn cancel(&mut self, now: Instant, waiter: *const dpm_waiter) -> Result<(), dpm_status> {
        let mut outcome = Err(DPM_ERROR_NOT_WAITING);
        for (entry, place) in self.waiters.iter_mut().zip(places()) {
            if entry.take_if(|it| ptr::eq(*it, waiter)).is_some() {
                self.part.withdraw(now, place);
                outcome = Ok(());
            }
        }
        outcome
    }

    /// Carries out the transition that is due, if any, and returns the time after it.
    #[inline(never)]
    pub fn step(&mut self, host: Host) -> Instant {
        let now = host.now();
        let Some(work) = self.part.step(now) else {
            return now;
        };
        // A part that was found asleep can have holders and no use.
        let is_refused = self.holders > 0 && work != Work::Resume;
        let error = if is_refused { 0 } else { host.carry_out(work) };
        if error != 0 {
            self.callback_error = error;
        }
        let now = host.now();
        self.part.finish(now, error == 0 && !is_refused);
        now
    }

    /// Takes the waiter whose turn has come out of the line. With `DPM_OK` it is a holder.
    pub fn next_waiter(&mut self, now: Instant) -> Option<(&'static dpm_waiter, dpm_status)> {
        // Those that were refused need no use to end.
        if self.has_waiters() && self.next_place().is_none() {
            self.release(now);
        }
        let place = self.next_place()?;
        let answer = self.part.take(now, place)?;
        let waiter = self.waiters.get_mut(usize::from(place.0))?.take()?;
        self.holders = self.holders.saturating_add(answer.is_ok().into());
        Some((waiter, answer.map_or(DPM_ERROR_RESUME, |()| DPM_OK)))
    }

    /// How long until there is a transition to carry out, or a waiter to call.
    #[inline(never)]
    pub fn time_to_run(&self, host: Host) -> Option<Duration> {
        if self.has_waiters() && (self.part.is_in_use() || self.next_place().is_some()) {
            return Some(Duration::ZERO);
        }
        Some(self.part.poll_at()? - host.now())
    }

    #[inline(never)]
    fn release(&mut self, now: Instant) {
        self.part.release(now);
    }

    fn has_waiters(&self) -> bool {
        self.waiters.iter().any(Option::is_some)
    }

    fn next_place(&self) -> Option<Place> {
        self.find_next?(self)
    }
}

fn places() -> impl Iterator<Item = Place> {
    (0..DPM_MAX_WAITERS as u8).map(Place)
}
