//! Exclusive access that lasts, without holding a mutex.

use super::mutex::RawMutex;
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicBool, Ordering};

/// Lends its value to one borrower at a time, like a `RefCell` that threads and interrupts share.
pub struct Lender<M, T> {
    /// Stands in for an atomic swap, which the smallest cores lack.
    raw: M,
    slot: Slot<T>,
}

struct Slot<T> {
    is_lent: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder of the one `Loan` reaches the value.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<M: RawMutex, T> Lender<M, T> {
    pub const fn new(value: T) -> Self {
        Self {
            raw: M::INIT,
            slot: Slot {
                is_lent: AtomicBool::new(false),
                value: UnsafeCell::new(value),
            },
        }
    }

    pub fn lend(&self) -> Option<Loan<'_, T>> {
        self.raw.with_lock(|| {
            let is_free = !self.slot.is_lent.load(Ordering::Acquire);
            is_free.then(|| {
                self.slot.is_lent.store(true, Ordering::Relaxed);
                Loan {
                    slot: &self.slot,
                    borrow: PhantomData,
                }
            })
        })
    }

    #[cfg(feature = "embedded-storage")]
    pub fn get_mut(&mut self) -> &mut T {
        self.slot.value.get_mut()
    }

    pub fn into_inner(self) -> T {
        self.slot.value.into_inner()
    }
}

pub struct Loan<'a, T> {
    slot: &'a Slot<T>,
    /// Makes a loan `Sync` only if `T` is.
    borrow: PhantomData<&'a mut T>,
}

impl<T> Deref for Loan<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this loan raised the flag, so there is no other until it is dropped.
        unsafe { &*self.slot.value.get() }
    }
}

impl<T> DerefMut for Loan<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.slot.value.get() }
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        self.slot.is_lent.store(false, Ordering::Release);
    }
}
