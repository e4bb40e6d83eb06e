//! The mutex that a part's manager and policy run under.

use super::platform::Exclusion;
use core::cell::{Cell, UnsafeCell};
use mutex_traits::{ConstInit, ScopedRawMutex};

/// Keeps others out while a part's manager and policy run. Choose one with
/// [`WithMutex`](crate::WithMutex).
///
/// It is any mutex that has the traits of the crate `mutex-traits`, as those of embassy-sync 0.9 do.
pub trait RawMutex: ScopedRawMutex + ConstInit {}

impl<M: ScopedRawMutex + ConstInit> RawMutex for M {}

/// Masks nothing. A part that has it is not `Sync`, so only the tasks of one executor can share it.
#[derive(Debug)]
pub struct NoopMutex {
    is_locked: Cell<bool>,
}

impl ConstInit for NoopMutex {
    const INIT: Self = Self {
        is_locked: Cell::new(false),
    };
}

// SAFETY: it is not `Sync`, and its flag keeps out a call from within `work`.
unsafe impl ScopedRawMutex for NoopMutex {
    fn try_with_lock<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        (!self.is_locked()).then(|| self.with_lock(work))
    }

    fn with_lock<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Unlock<'a>(&'a Cell<bool>);
        impl Drop for Unlock<'_> {
            fn drop(&mut self) {
                self.0.set(false);
            }
        }
        // Only a call from within `work` finds it locked. That is a deadlock, as with any mutex.
        while self.is_locked.replace(true) {}
        let _unlock = Unlock(&self.is_locked);
        work()
    }

    fn is_locked(&self) -> bool {
        self.is_locked.get()
    }
}

/// A critical section, so that a part can be used from interrupts. On Linux, macOS and Windows it is
/// the system's mutex.
pub struct DefaultMutex {
    others: Exclusion,
    own: NoopMutex,
}

// SAFETY: `own` is reached only while all others are excluded.
unsafe impl Sync for DefaultMutex {}

impl ConstInit for DefaultMutex {
    const INIT: Self = Self {
        others: Exclusion::NEW,
        own: NoopMutex::INIT,
    };
}

// SAFETY: one of its halves keeps out other threads and interrupts, and the other its own.
unsafe impl ScopedRawMutex for DefaultMutex {
    fn try_with_lock<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        self.others.try_with(|| self.own.try_with_lock(work))?
    }

    fn with_lock<R>(&self, work: impl FnOnce() -> R) -> R {
        self.others.with(|| self.own.with_lock(work))
    }

    fn is_locked(&self) -> bool {
        self.try_with_lock(|| ()).is_none()
    }
}

impl core::fmt::Debug for DefaultMutex {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("DefaultMutex").finish_non_exhaustive()
    }
}

/// A value behind a [`RawMutex`].
#[repr(C)]
pub struct Mutex<M, T> {
    raw: M,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only while `raw` is held.
unsafe impl<M: RawMutex + Sync, T: Send> Sync for Mutex<M, T> {}

impl<M: RawMutex, T> Mutex<M, T> {
    pub const fn new(value: T) -> Self {
        Self {
            raw: M::INIT,
            value: UnsafeCell::new(value),
        }
    }

    pub fn lock<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: a `ScopedRawMutex` runs one closure at a time.
        self.raw
            .with_lock(|| work(unsafe { &mut *self.value.get() }))
    }
}
