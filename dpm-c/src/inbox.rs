//! What an interrupt may say of a part at any moment, even in the middle of another call.

use crate::driver::DPM_PENDING;
use core::ffi::c_int;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::SeqCst;
#[cfg(target_has_atomic = "32")]
use core::sync::atomic::{AtomicI32, AtomicU32};
use dpm_runtime::sans_io::Found;
#[cfg(not(target_has_atomic = "32"))]
use portable_atomic::{AtomicI32, AtomicU32};

// As `found`. Any other value is a depth.
const NOTHING: i32 = -1;
const AWAKE: i32 = -2;

pub(crate) struct Inbox {
    pub has_news: AtomicBool,
    /// Gets that have not been put.
    holders: AtomicU32,
    found: AtomicI32,
    /// What dpm_finish was given.
    outcome: AtomicI32,
}

impl Inbox {
    pub fn new() -> Self {
        Self {
            has_news: AtomicBool::new(false),
            holders: AtomicU32::new(0),
            found: AtomicI32::new(NOTHING),
            outcome: AtomicI32::new(DPM_PENDING),
        }
    }

    pub fn holders(&self) -> u32 {
        self.holders.load(SeqCst)
    }

    pub fn add_holder(&self) {
        _ = (self.holders).fetch_update(SeqCst, SeqCst, |count| count.checked_add(1));
    }

    /// Whether there was one.
    pub fn remove_holder(&self) -> bool {
        let before = (self.holders).fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
        before.is_ok()
    }

    pub fn post_found(&self, asleep_at: Option<u8>) {
        self.found.store(asleep_at.map_or(AWAKE, i32::from), SeqCst);
    }

    pub fn take_found(&self) -> Option<Found> {
        match self.found.swap(NOTHING, SeqCst) {
            NOTHING => None,
            depth => Some(depth.try_into().map_or(Found::Awake, Found::Asleep)),
        }
    }

    pub fn post_outcome(&self, error: c_int) {
        self.outcome.store(error, SeqCst);
    }

    /// `DPM_PENDING` if there is none.
    pub fn take_outcome(&self) -> c_int {
        self.outcome.swap(DPM_PENDING, SeqCst)
    }
}
