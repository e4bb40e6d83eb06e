//! What lives in the caller's storage.
//!
//! The manager is compiled once, and reaches its policy through a table of functions. Firmware thus
//! links only the policies whose `dpm_init_*` it calls.

use crate::status::dpm_status::{self, *};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, Ordering::SeqCst, compiler_fence};
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{ConfigError, Context, Device, Event, Goal, Instant, Policy, PowerManager, Sleep};

/// A power manager. Pass the address of this member of a policy's storage to every function.
#[repr(C)]
pub struct dpm_manager {
    /// Private.
    pub opaque: [u64; 108],
}

pub(crate) type Manager = PowerManager<AnyPolicy, Device>;

struct Instance {
    /// Its own address, which tells it from storage that is blank or has been moved.
    this: *const Instance,
    in_call: AtomicBool,
    manager: Manager,
}

const _: () = assert!(size_of::<Instance>() <= size_of::<dpm_manager>());

/// Makes a manager at the start of `storage`, with `policy` after it.
#[inline(always)]
pub(crate) unsafe fn install<S, P: Policy + Persist + 'static>(
    storage: *mut S,
    policy: P,
    device: &Device,
    now: Instant,
) {
    const {
        let needed = size_of::<dpm_manager>() + size_of::<P>();
        assert!(
            needed <= size_of::<S>(),
            "the policy has outgrown its storage"
        );
        assert!(align_of::<P>() <= align_of::<S>() && align_of::<Instance>() <= align_of::<S>());
    }
    // SAFETY: the storage is the caller's to give, and is large and aligned enough. The reference is
    // used only while `this` shows that the storage is where it was.
    unsafe {
        let room = storage.cast::<dpm_manager>().add(1).cast::<P>();
        room.write(policy);
        let manager = PowerManager::new(*device, AnyPolicy(&mut *room), now);
        let this = storage.cast::<Instance>();
        this.write(Instance {
            this,
            in_call: AtomicBool::new(false),
            manager,
        });
    }
}

/// Makes one call on the manager at `place`.
#[inline(always)]
pub(crate) unsafe fn call(
    place: *mut dpm_manager,
    call: impl FnOnce(&mut Manager) -> Result<(), dpm_status>,
) -> dpm_status {
    let instance = place.cast::<Instance>();
    // SAFETY: the pointer is valid if it is not null, and `this` shows that `install` has run.
    // The flag keeps an interrupt from making a second reference to the manager.
    unsafe {
        let entered = enter(instance);
        if entered != DPM_OK {
            return entered;
        }
        let status = dpm_status::of(|| call(&mut (*instance).manager));
        compiler_fence(SeqCst);
        (*instance).in_call.store(false, Relaxed);
        status
    }
}

/// As [`call`], for one that cannot fail.
#[inline(always)]
pub(crate) unsafe fn tell(place: *mut dpm_manager, tell: impl FnOnce(&mut Manager)) -> dpm_status {
    // SAFETY: as for `call`.
    unsafe {
        call(place, |manager| {
            tell(manager);
            Ok(())
        })
    }
}

unsafe fn enter(instance: *mut Instance) -> dpm_status {
    if instance.is_null() {
        return DPM_ERROR_ARGUMENT;
    }
    // SAFETY: the pointer is valid, and the flag is read only once it is known to be one.
    let in_call = unsafe {
        if (*instance).this != instance {
            return DPM_ERROR_UNINITIALISED;
        }
        &(*instance).in_call
    };
    // Cortex-M0 cannot swap atomically, nor need it: a handler ends before the code it interrupted.
    if in_call.load(Relaxed) {
        return DPM_ERROR_BUSY;
    }
    in_call.store(true, Relaxed);
    compiler_fence(SeqCst);
    DPM_OK
}

/// [`Persist`] without its constant, which a trait object cannot have.
trait SavedPolicy: Policy {
    fn save(&self, out: &mut Writer<'_>);
    fn restore(&mut self, input: &mut Reader<'_>);
}

impl<P: Policy + Persist> SavedPolicy for P {
    fn save(&self, out: &mut Writer<'_>) {
        Persist::save(self, out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        Persist::restore(self, input);
    }
}

pub(crate) struct AnyPolicy(&'static mut dyn SavedPolicy);

impl Policy for AnyPolicy {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.0.sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.0.wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        self.0.on_event(event, cx);
    }

    fn timer(&self) -> Option<Instant> {
        self.0.timer()
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        self.0.set_goal(goal, cx)
    }
}

impl Persist for AnyPolicy {
    /// The header has a bound for each policy instead.
    const MAX_BYTES: usize = 0;

    fn save(&self, out: &mut Writer<'_>) {
        self.0.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        self.0.restore(input);
    }
}
