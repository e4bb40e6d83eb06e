//! The caller's code for one part.

use crate::demand::dpm_demand;
use crate::status::dpm_status;
use crate::storage::dpm_place;
use core::ffi::{c_int, c_void};
use dpm_runtime::sans_io::Work;

/// From a suspend or a resume: it has begun, and dpm_finish will report its end. If that takes longer
/// than the device's transition timeout, the part's state is unknown, and either may be called next.
/// A port with a `lock` needs a `wait` for this.
pub const DPM_PENDING: c_int = 0x7FFF_D0D0;

/// The state in which a part is handed over.
#[repr(u8)]
pub enum dpm_start {
    /// Any, as after a reset. It is resumed before its first use, and suspended if it has none.
    DPM_STARTS_UNKNOWN = 0,
    /// Awake.
    DPM_STARTS_AWAKE = 1,
    /// In its deepest sleep state.
    DPM_STARTS_ASLEEP = 2,
}

/// How to drive one part of a board. Only the first two are required.
#[repr(C)]
pub struct dpm_part {
    /// Puts the part in the sleep state of this depth, and returns 0 once it is there. Any other
    /// value but DPM_PENDING means that it is as it was. It may use other parts, but not this one.
    pub suspend: Option<unsafe extern "C" fn(context: *mut c_void, depth: u8) -> c_int>,
    /// Likewise wakes the part. It must also work on a part that is awake, or has lost power.
    pub resume: Option<unsafe extern "C" fn(context: *mut c_void) -> c_int>,
    /// What each callback is given.
    pub context: *mut c_void,
    /// A dpm_start.
    pub starts: u8,
    /// The part is awake when it gets power, so it is suspended whenever its rail comes on for another.
    pub wakes_with_rail: bool,
    /// Only one get holds it at a time, and the others wait: urgent ones first, then by deadline.
    pub exclusive: bool,
    /// How many callers can wait, from 1 to 254, if `places` is given. One dpm_get more always can.
    pub place_count: u8,
    /// Memory for them, which the manager keeps. Null: it has its own, for DPM_MAX_WAITERS.
    pub places: *mut dpm_place,
    /// Tells a holder that should put the part: a caller waits for an exclusive one, or it is to sleep
    /// now, or has lost power. It must only signal, and not call the library.
    pub on_wanted: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

/// A caller that can wait for the part.
#[repr(C)]
pub struct dpm_waiter {
    /// Called once, from dpm_run, with what dpm_get would return. With DPM_OK the part is awake and
    /// held for you: call dpm_put, now or later. This may call any function.
    pub ready: Option<unsafe extern "C" fn(context: *mut c_void, status: dpm_status)>,
    /// What to give it.
    pub context: *mut c_void,
    /// What causes these requests, by a number of your choice. 0: not said.
    pub source: u16,
    /// As in dpm_demand.
    pub optional: bool,
    /// As in dpm_demand.
    pub activity: u8,
}

impl dpm_waiter {
    pub(crate) fn demand(&self, deadline_us: u64) -> dpm_demand {
        dpm_demand {
            deadline_us,
            source: self.source,
            urgent: false,
            has_deadline: true,
            optional: self.optional,
            activity: self.activity,
        }
    }
}

/// The callbacks of a dpm_part, once they have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Driver {
    suspend: unsafe extern "C" fn(*mut c_void, u8) -> c_int,
    resume: unsafe extern "C" fn(*mut c_void) -> c_int,
    on_wanted: Option<unsafe extern "C" fn(*mut c_void)>,
    context: *mut c_void,
    pub is_exclusive: bool,
}

// SAFETY, of each call: whoever added the part vouches for its callbacks and their context.
impl Driver {
    /// `None` if a callback is missing.
    pub unsafe fn new(part: &dpm_part) -> Option<Self> {
        Some(Self {
            suspend: part.suspend?,
            resume: part.resume?,
            on_wanted: part.on_wanted,
            context: part.context,
            is_exclusive: part.exclusive,
        })
    }

    /// Returns what the callback does.
    pub fn carry_out(self, work: Work) -> c_int {
        match work {
            Work::Suspend(depth) => unsafe { (self.suspend)(self.context, depth) },
            Work::Resume => unsafe { (self.resume)(self.context) },
        }
    }

    pub fn tell_holder(self) {
        if let Some(on_wanted) = self.on_wanted {
            unsafe { on_wanted(self.context) };
        }
    }
}
