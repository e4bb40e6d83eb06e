//! Exclusive access through a shared reference. This is all the crate's unsafe code.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicBool, Ordering};

pub use section::Section;

/// A desktop has no `critical-section` unless the program brings one, but it can swap atomically.
#[cfg(any(target_os = "linux", target_os = "macos", windows))]
mod section {
    use core::sync::atomic::{AtomicBool, Ordering};

    #[derive(Clone, Copy)]
    pub struct Section<'a>(core::marker::PhantomData<&'a ()>);

    impl Section<'_> {
        #[inline]
        pub fn run<R>(work: impl FnOnce(Section<'_>) -> R) -> R {
            work(Section(core::marker::PhantomData))
        }

        #[inline]
        pub(super) fn raise(self, flag: &AtomicBool) -> bool {
            !flag.swap(true, Ordering::Acquire)
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
mod section {
    use core::sync::atomic::{AtomicBool, Ordering};

    #[derive(Clone, Copy)]
    pub struct Section<'a>(core::marker::PhantomData<critical_section::CriticalSection<'a>>);

    impl Section<'_> {
        #[inline]
        pub fn run<R>(work: impl FnOnce(Section<'_>) -> R) -> R {
            critical_section::with(|_| work(Section(core::marker::PhantomData)))
        }

        /// Flags are raised only in critical sections, so nothing comes between load and store.
        #[inline]
        pub(super) fn raise(self, flag: &AtomicBool) -> bool {
            let was_raised = flag.load(Ordering::Acquire);
            if !was_raised {
                flag.store(true, Ordering::Relaxed);
            }
            !was_raised
        }
    }
}

/// Lends its value to one borrower at a time, like a `RefCell` that threads and interrupts share.
#[repr(C)]
pub struct Lender<T> {
    is_lent: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder of the one `Loan` reaches the value.
unsafe impl<T: Send> Sync for Lender<T> {}

impl<T> Lender<T> {
    pub const fn new(value: T) -> Self {
        Self {
            is_lent: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline]
    pub fn lend(&self, section: Section<'_>) -> Option<Loan<'_, T>> {
        section.raise(&self.is_lent).then(|| Loan {
            lender: self,
            borrow: PhantomData,
        })
    }

    /// Runs `work` in a critical section, or on a desktop under a spin lock. As with any mutex,
    /// a call from within `work` never returns.
    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T, Section<'_>) -> R) -> R {
        Section::run(|section| {
            loop {
                if let Some(mut value) = self.lend(section) {
                    return work(&mut value, section);
                }
                core::hint::spin_loop();
            }
        })
    }

    #[cfg(feature = "embedded-storage")]
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

pub struct Loan<'a, T> {
    lender: &'a Lender<T>,
    /// Makes a loan `Sync` only if `T` is.
    borrow: PhantomData<&'a mut T>,
}

impl<T> Deref for Loan<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this loan raised the flag, so there is no other until it is dropped.
        unsafe { &*self.lender.value.get() }
    }
}

impl<T> DerefMut for Loan<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.lender.value.get() }
    }
}

impl<T> Drop for Loan<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lender.is_lent.store(false, Ordering::Release);
    }
}
