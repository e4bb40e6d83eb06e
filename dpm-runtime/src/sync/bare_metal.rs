//! A microcontroller, where whoever is interrupted cannot go on until the interrupt has ended.

/// Whether blocking code can wait for another thread.
pub const HAS_THREADS: bool = false;

/// A critical section.
pub struct Exclusion;

impl Exclusion {
    pub const NEW: Self = Self;

    pub fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        critical_section::with(|_| work())
    }

    pub fn try_with<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        Some(self.with(work))
    }
}

/// All code counts as one thread, since none can wait for another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread;

impl Thread {
    pub const NONE: Self = Self;

    pub fn current() -> Self {
        Self
    }
}

/// Never called, as there is no other thread.
pub fn block_on(_: impl Future<Output = ()>) {}

pub fn pause(_: dpm_traits::Duration) {
    core::hint::spin_loop();
}
