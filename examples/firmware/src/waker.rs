//! The least waker that an executor can have.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::task::{RawWaker, RawWakerVTable, Waker};

/// Says whether a task has been woken.
#[derive(Default)]
pub struct Flag(AtomicBool);

static RAISE_FLAG: RawWakerVTable =
    RawWakerVTable::new(|flag| RawWaker::new(flag, &RAISE_FLAG), raise, raise, drop);

unsafe fn raise(flag: *const ()) {
    // SAFETY: `waker` made the pointer from a static flag.
    unsafe { &*flag.cast::<Flag>() }.raise();
}

impl Flag {
    /// One that is not raised.
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    /// A waker that raises it.
    pub fn waker(&'static self) -> Waker {
        // SAFETY: the table's functions only store to the flag, from any thread.
        unsafe { Waker::new((&raw const *self).cast(), &RAISE_FLAG) }
    }

    /// Raises it.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Lowers it, and returns whether it was raised. No interrupt may raise it meanwhile.
    pub fn take(&self) -> bool {
        let was_raised = self.0.load(Relaxed);
        self.0.store(false, Relaxed);
        was_raised
    }
}
