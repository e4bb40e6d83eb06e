//! What a board needs of its operating system, or of its main loop.

use core::ffi::c_void;
use dpm_traits::Duration;

/// The clock, the alarm and the mutex that all the parts of a board share. Only `now_us` is required.
///
/// Each is given the context that dpm_board_start was given. None may call the library.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct dpm_port {
    /// The time. If it stops while the processor sleeps, call dpm_rebase after each sleep.
    pub now_us: Option<unsafe extern "C" fn(context: *mut c_void) -> u64>,
    /// The reading at which the clock starts again from 0. It may be left 0 for a clock that never
    /// does, and for 32 bits of microseconds or of milliseconds.
    pub wraps_at_us: u64,
    /// Asks for a call of dpm_board_run after this long, in place of any earlier request; DPM_FOREVER
    /// withdraws it. Where `in_interrupt` is true it is called without the mutex, and only with 0.
    pub set_alarm: Option<unsafe extern "C" fn(context: *mut c_void, after_us: u64)>,
    /// For a port with no `wait`: waits for this long, or until an interrupt. Without it, a get spins.
    pub delay: Option<unsafe extern "C" fn(context: *mut c_void, span_us: u64)>,
    /// Takes a mutex, so that threads can share the board. With no `wait`, it is also held during
    /// each suspend, resume and delay.
    pub lock: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Gives that mutex back.
    pub unlock: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// As a condition variable's: gives the mutex back, blocks until `wake` is called with this
    /// channel or the span has passed, and takes the mutex again. It may return early.
    pub wait:
        Option<unsafe extern "C" fn(context: *mut c_void, channel: *const c_void, span_us: u64)>,
    /// Ends the wait on this channel, if there is one. It may end others too. The mutex is held.
    pub wake: Option<unsafe extern "C" fn(context: *mut c_void, channel: *const c_void)>,
    /// Whether the caller is an interrupt, which must not take the mutex.
    pub in_interrupt: Option<unsafe extern "C" fn(context: *mut c_void) -> bool>,
}

/// From dpm_run: nothing is due until some other function is called.
const FOREVER: u64 = u64::MAX;

/// A span as C is given it.
pub(crate) fn micros(span: Option<Duration>) -> u64 {
    span.map_or(FOREVER, Duration::as_micros)
}

/// A port that has been checked, with its context.
pub(crate) struct Port {
    calls: dpm_port,
    context: *mut c_void,
    /// The `set_alarm` of a dpm_callbacks is never given DPM_FOREVER.
    pub can_cancel_alarm: bool,
}

// SAFETY, of each call: whoever gave the port vouches for it and for its context.
impl Port {
    /// `None` if a callback is missing.
    pub unsafe fn new(calls: dpm_port, context: *mut c_void) -> Option<Self> {
        let is_complete = calls.now_us.is_some()
            && calls.lock.is_some() == calls.unlock.is_some()
            && calls.wait.is_some() == calls.wake.is_some();
        is_complete.then_some(Self {
            calls,
            context,
            can_cancel_alarm: true,
        })
    }

    pub fn reading(&self) -> u64 {
        (self.calls.now_us).map_or(0, |it| unsafe { it(self.context) })
    }

    pub fn set_alarm(&self, after: Option<Duration>) {
        if let Some(set_alarm) = self.calls.set_alarm
            && (after.is_some() || self.can_cancel_alarm)
        {
            unsafe { set_alarm(self.context, micros(after)) };
        }
    }

    pub fn lock(&self) {
        if let Some(lock) = self.calls.lock {
            unsafe { lock(self.context) };
        }
    }

    pub fn unlock(&self) {
        if let Some(unlock) = self.calls.unlock {
            unsafe { unlock(self.context) };
        }
    }

    /// Whether a caller can wait for another.
    pub fn can_wait(&self) -> bool {
        self.calls.wait.is_some()
    }

    /// Threads that cannot wait for each other must queue at the mutex instead.
    pub fn keeps_lock(&self) -> bool {
        self.calls.lock.is_some() && !self.can_wait()
    }

    pub fn wait<T>(&self, channel: *const T, span: Option<Duration>) {
        match (self.calls.wait, self.calls.delay, span) {
            (Some(wait), ..) => unsafe { wait(self.context, channel.cast(), micros(span)) },
            (_, Some(delay), Some(span)) => unsafe { delay(self.context, span.as_micros()) },
            _ => {}
        }
    }

    pub fn wake<T>(&self, channel: *const T) {
        if let Some(wake) = self.calls.wake {
            unsafe { wake(self.context, channel.cast()) };
        }
    }

    pub fn in_interrupt(&self) -> bool {
        (self.calls.in_interrupt).is_some_and(|it| unsafe { it(self.context) })
    }
}
