//! The caller's code that the library calls.

use crate::status::dpm_status;
use core::ffi::{c_int, c_void};
use dpm_runtime::sans_io::Work;
use dpm_traits::{Duration, Instant};

/// How a manager drives its part. The first three are required.
///
/// Each is given the context that dpm_attach was given. None may call a function on the same manager.
#[repr(C)]
pub struct dpm_callbacks {
    /// Puts the part in the sleep state of this depth, and returns 0 once it is there. Any other
    /// value means that it is as it was. On a part with one sleep state the depth is always 0.
    pub suspend: Option<unsafe extern "C" fn(context: *mut c_void, depth: u8) -> c_int>,
    /// Wakes the part, and returns 0 once it can be used. Any other value means that it still sleeps.
    pub resume: Option<unsafe extern "C" fn(context: *mut c_void) -> c_int>,
    /// The time. It must keep counting while the processor sleeps.
    pub now_us: Option<unsafe extern "C" fn(context: *mut c_void) -> u64>,
    /// Asks for a call of dpm_run after this long, in place of any earlier request. A main loop that
    /// calls dpm_run before it sleeps needs none.
    pub set_alarm: Option<unsafe extern "C" fn(context: *mut c_void, after_us: u64)>,
    /// Waits for this long, or less. dpm_get calls it during the pause after a failed resume, and
    /// during a sleep state's minimum time. Without it, dpm_get spins.
    pub delay: Option<unsafe extern "C" fn(context: *mut c_void, span_us: u64)>,
    /// Takes a mutex, so that threads can share the manager. It is held for the whole of each call.
    pub lock: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Gives that mutex back.
    pub unlock: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

/// A caller that can wait for the part.
#[repr(C)]
pub struct dpm_waiter {
    /// Called once, from dpm_run. With DPM_OK the part is awake and held for you, as by dpm_get:
    /// call dpm_put, now or later. With DPM_ERROR_RESUME it is not. This may call any function.
    pub ready: Option<unsafe extern "C" fn(context: *mut c_void, status: dpm_status)>,
    /// What to give it.
    pub context: *mut c_void,
    /// What causes these requests, by a number of your choice. 0: not said.
    pub source: u16,
}

/// Callbacks that have been checked, with their context.
#[derive(Clone, Copy)]
pub(crate) struct Host {
    callbacks: &'static dpm_callbacks,
    context: *mut c_void,
}

// SAFETY, of each call: whoever attached the callbacks vouches for them and for their context.
impl Host {
    /// `None` if a callback is missing.
    pub unsafe fn new(callbacks: &'static dpm_callbacks, context: *mut c_void) -> Option<Self> {
        let is_complete = callbacks.suspend.is_some()
            && callbacks.resume.is_some()
            && callbacks.now_us.is_some()
            && callbacks.lock.is_some() == callbacks.unlock.is_some();
        is_complete.then_some(Self { callbacks, context })
    }

    pub fn now(self) -> Instant {
        let now_us = self.callbacks.now_us;
        Instant::from_micros(now_us.map_or(0, |now_us| unsafe { now_us(self.context) }))
    }

    /// Returns what the callback does.
    pub fn carry_out(self, work: Work) -> c_int {
        let Self { callbacks, context } = self;
        match work {
            Work::Suspend(depth) => callbacks
                .suspend
                .map_or(0, |it| unsafe { it(context, depth) }),
            Work::Resume => callbacks.resume.map_or(0, |it| unsafe { it(context) }),
        }
    }

    /// `after` is asked only if there is an alarm to set.
    pub fn set_alarm(self, after: impl FnOnce() -> Option<Duration>) {
        if let Some(set_alarm) = self.callbacks.set_alarm
            && let Some(after) = after()
        {
            unsafe { set_alarm(self.context, after.as_micros()) };
        }
    }

    pub fn delay(self, span: Duration) {
        if let Some(delay) = self.callbacks.delay {
            unsafe { delay(self.context, span.as_micros()) };
        }
    }

    pub fn lock(self) {
        if let Some(lock) = self.callbacks.lock {
            unsafe { lock(self.context) };
        }
    }

    pub fn unlock(self) {
        if let Some(unlock) = self.callbacks.unlock {
            unsafe { unlock(self.context) };
        }
    }
}
