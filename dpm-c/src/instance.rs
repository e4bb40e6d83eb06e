//! What lives in a `dpm_manager`, and the checks on the way into it.

use crate::callbacks::Host;
use crate::policy::AnyPolicy;
use crate::shared::{Manager, Shared};
use crate::status::dpm_status::{self, *};
use crate::storage::dpm_manager;
use core::mem::ManuallyDrop;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, compiler_fence};
use dpm_traits::{Device, Instant};

#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub host: Host,
    /// Ends each call. It is a pointer so that firmware which attaches nothing does not link it.
    pub set_alarm: fn(&Shared, Host),
}

const IN_CALL: usize = 1;
const ATTACHED: usize = 2;

#[repr(C)]
struct Instance {
    /// First, within reach of Thumb's short loads.
    contents: Contents,
    /// Its own address, which tells it from storage that is blank or has been moved, plus `IN_CALL`
    /// and `ATTACHED`. One comparison thus lets a report in.
    gate: AtomicUsize,
    /// Written once, before the manager is shared, so it can be read without the mutex.
    attachment: Option<Attachment>,
}

const _: () = assert!(size_of::<Instance>() <= size_of::<dpm_manager>());

/// The first until there is an attachment, and then the second.
#[repr(C)]
union Contents {
    manager: ManuallyDrop<Manager>,
    shared: ManuallyDrop<Shared>,
}

/// A manager during a call.
pub(crate) enum Entered<'a> {
    Polled(&'a mut Manager),
    Attached(&'a mut Shared, Host),
}

impl Entered<'_> {
    #[inline(always)]
    pub fn manager(&mut self) -> &mut Manager {
        match self {
            Self::Polled(manager) => manager,
            Self::Attached(shared, _) => shared.manager(),
        }
    }
}

/// Makes a manager in `place`, which must outlive its use.
#[inline(always)] // Builds it in place.
pub(crate) unsafe fn install(
    place: *mut dpm_manager,
    policy: AnyPolicy,
    device: &'static Device,
    now: Instant,
) -> *mut Manager {
    let this = place.cast::<Instance>();
    // SAFETY: the memory is the caller's to give, and fits.
    unsafe {
        let manager = Manager::new(device, policy, now);
        (&raw mut (*this).gate).write(AtomicUsize::new(this.addr()));
        (&raw mut (*this).attachment).write(None);
        (&raw mut (*this).contents.manager).write(ManuallyDrop::new(manager));
        (&raw mut (*this).contents.manager).cast()
    }
}

/// Gives callbacks to a manager that has none.
pub(crate) unsafe fn attach(place: *mut dpm_manager, attachment: Attachment) -> dpm_status {
    let instance = place.cast::<Instance>();
    // SAFETY: the pointer is valid if it is not null. Once entered, the instance is this call's alone.
    dpm_status::of(|| unsafe {
        enter_unattached(instance)?;
        let contents = &mut (*instance).contents;
        let manager = ManuallyDrop::take(&mut contents.manager);
        contents.shared = ManuallyDrop::new(Shared::new(manager, attachment.host.now()));
        (*instance).attachment = Some(attachment);
        (attachment.set_alarm)(&contents.shared, attachment.host);
        set_gate(instance, ATTACHED);
        Ok(())
    })
}

/// Makes a call that only a manager without callbacks takes.
#[inline(always)]
pub(crate) unsafe fn report(
    place: *mut dpm_manager,
    call: impl FnOnce(&mut Manager) -> Result<(), dpm_status>,
) -> dpm_status {
    let instance = place.cast::<Instance>();
    // SAFETY: the pointer is valid if it is not null. Once entered, the instance is this call's alone.
    dpm_status::of(|| unsafe {
        enter_unattached(instance)?;
        let outcome = call(&mut (*instance).contents.manager);
        set_gate(instance, 0);
        outcome
    })
}

/// Makes a call that any manager takes.
#[inline(always)]
pub(crate) unsafe fn call_shared(
    place: *mut dpm_manager,
    call: impl FnOnce(Entered<'_>) -> Result<(), dpm_status>,
) -> dpm_status {
    let instance = place.cast::<Instance>();
    // SAFETY: as above.
    dpm_status::of(|| unsafe {
        enter(instance).into_result()?;
        let contents = &mut (*instance).contents;
        let outcome = call(match (*instance).attachment {
            None => Entered::Polled(&mut contents.manager),
            Some(Attachment { host, .. }) => Entered::Attached(&mut contents.shared, host),
        });
        leave(instance);
        outcome
    })
}

/// As [`call_shared`], for a call that needs only the manager.
#[inline(always)]
pub(crate) unsafe fn call(
    place: *mut dpm_manager,
    call: impl FnOnce(&mut Manager) -> Result<(), dpm_status>,
) -> dpm_status {
    // SAFETY: as above.
    unsafe { call_shared(place, |mut entered| call(entered.manager())) }
}

/// Makes a call that only a manager with callbacks takes.
#[inline(always)]
pub(crate) unsafe fn call_attached(
    place: *mut dpm_manager,
    call: impl FnOnce(&mut Shared, Host) -> Result<(), dpm_status>,
) -> dpm_status {
    // SAFETY: as above.
    unsafe {
        call_shared(place, |entered| match entered {
            Entered::Polled(_) => Err(DPM_ERROR_NOT_ATTACHED),
            Entered::Attached(shared, host) => call(shared, host),
        })
    }
}

// The gate keeps an interrupt or a callback from making a second reference to the manager. Cortex-M0
// cannot swap it atomically, nor need it: a handler ends before the code that it interrupted.

#[inline(always)]
unsafe fn enter_unattached(instance: *mut Instance) -> Result<(), dpm_status> {
    // SAFETY: the pointer is valid if it is not null.
    unsafe {
        if instance.is_null() || flags(instance) != 0 {
            return Err(why_shut(instance));
        }
        set_gate(instance, IN_CALL);
    }
    Ok(())
}

#[inline(never)]
unsafe fn enter(instance: *mut Instance) -> dpm_status {
    // SAFETY: the pointer is valid if it is not null, and the flags show that it is an instance.
    unsafe {
        if instance.is_null() || flags(instance) & !IN_CALL != ATTACHED {
            return dpm_status::of(|| enter_unattached(instance));
        }
        let host = (*instance).attachment.map(|it| it.host);
        host.inspect(|host| host.lock());
        if flags(instance) != ATTACHED {
            host.inspect(|host| host.unlock());
            return DPM_ERROR_BUSY;
        }
        set_gate(instance, ATTACHED | IN_CALL);
    }
    DPM_OK
}

#[inline(never)]
unsafe fn leave(instance: *mut Instance) {
    // SAFETY: the instance has been entered.
    unsafe {
        let Some(Attachment { host, set_alarm }) = (*instance).attachment else {
            return set_gate(instance, 0);
        };
        set_alarm(&(*instance).contents.shared, host);
        set_gate(instance, ATTACHED);
        host.unlock();
    }
}

#[cold]
#[inline(never)]
unsafe fn why_shut(instance: *mut Instance) -> dpm_status {
    // SAFETY: the pointer is valid if it is not null.
    match (!instance.is_null()).then(|| unsafe { flags(instance) }) {
        None => DPM_ERROR_ARGUMENT,
        Some(IN_CALL) => DPM_ERROR_BUSY,
        Some(flags) if flags & !IN_CALL == ATTACHED => DPM_ERROR_ATTACHED,
        Some(_) => DPM_ERROR_UNINITIALISED,
    }
}

/// Any bit but the two flags means that this is no instance.
#[inline(always)]
unsafe fn flags(instance: *mut Instance) -> usize {
    // SAFETY: the caller has checked the pointer, and any bytes are an integer.
    unsafe { (*instance).gate.load(Relaxed) ^ instance.addr() }
}

#[inline(always)]
unsafe fn set_gate(instance: *mut Instance, flags: usize) {
    compiler_fence(SeqCst);
    // SAFETY: it is an instance.
    unsafe { (*instance).gate.store(instance.addr() ^ flags, Relaxed) };
    compiler_fence(SeqCst);
}
