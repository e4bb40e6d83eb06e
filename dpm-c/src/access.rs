//! The ways in which a function of the header reaches its manager.

use crate::instance::{Instance, Member, Outcome};
use crate::policy::Manager;
use crate::shared::Shared;
use crate::status::dpm_status;
use crate::storage::dpm_manager;
use dpm_traits::Instant;

/// A manager during a call.
pub(crate) enum Entered<'a> {
    Polled(&'a mut Manager),
    Attached(&'a mut Shared, Member),
}

impl Entered<'_> {
    pub fn manager(&mut self, now: Instant) -> &mut Manager {
        match self {
            Self::Polled(manager) => manager,
            Self::Attached(shared, _) => shared.part.manager_mut(now),
        }
    }
}

/// Makes a call that only a manager with no callbacks takes.
pub(crate) unsafe fn report(
    place: *mut dpm_manager,
    now_us: u64,
    call: impl FnOnce(&mut Manager, Instant) -> Outcome,
) -> dpm_status {
    // SAFETY: the pointer is valid if it is not null.
    let instance = unsafe { Instance::at(place) };
    dpm_status::of(|| instance?.report(|manager| call(manager, Instant::from_micros(now_us))))
}

/// Makes a call that any manager takes. One on a board goes by the board's clock, not by `now_us`.
pub(crate) unsafe fn enter(
    place: *mut dpm_manager,
    now_us: u64,
    call: &mut dyn FnMut(Entered<'_>, Instant) -> Outcome,
) -> dpm_status {
    // SAFETY: the pointer is valid if it is not null.
    let Ok(member) = (unsafe { Member::at(place) }) else {
        return unsafe { report(place, now_us, |it, now| call(Entered::Polled(it), now)) };
    };
    dpm_status::of(|| {
        (member.link().call)(member, None, &mut |state| {
            let now = state.clock.now();
            call(Entered::Attached(state.edit(member), member), now)
        })
    })
}

/// As [`enter`], for a call that needs only the manager.
pub(crate) unsafe fn call(
    place: *mut dpm_manager,
    now_us: u64,
    mut call: impl FnMut(&mut Manager, Instant) -> Outcome,
) -> dpm_status {
    // SAFETY: as above.
    unsafe { enter(place, now_us, &mut |mut it, now| call(it.manager(now), now)) }
}

/// Makes a call that only a manager on a board takes.
pub(crate) unsafe fn attached(
    place: *mut dpm_manager,
    mut call: impl FnMut(&mut Shared, Instant) -> Outcome,
) -> dpm_status {
    // SAFETY: as above.
    unsafe {
        enter(place, 0, &mut |entered, now| match entered {
            Entered::Polled(_) => Err(dpm_status::DPM_ERROR_NOT_ATTACHED),
            Entered::Attached(shared, _) => call(shared, now),
        })
    }
}
