//! Linux, macOS and Windows, where a thread that must wait can sleep.

extern crate std;

use core::pin::pin;
use core::task::{Context, Waker};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::task::Wake;
use std::thread;

/// Whether blocking code can wait for another thread.
pub const HAS_THREADS: bool = true;

/// The system's mutex.
pub struct Exclusion(Mutex<()>);

impl Exclusion {
    #[expect(
        clippy::declare_interior_mutable_const,
        reason = "each use is to be a new mutex"
    )]
    pub const NEW: Self = Self(Mutex::new(()));

    pub fn with<R>(&self, work: impl FnOnce() -> R) -> R {
        let _held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        work()
    }

    pub fn try_with<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        let held = self.0.try_lock();
        (!matches!(held, Err(TryLockError::WouldBlock))).then(work)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread(Option<thread::ThreadId>);

impl Thread {
    pub const NONE: Self = Self(None);

    pub fn current() -> Self {
        Self(Some(thread::current().id()))
    }
}

pub fn block_on(future: impl Future<Output = ()>) {
    struct Unpark(thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (waker, mut future) = (
        Waker::from(Arc::new(Unpark(thread::current()))),
        pin!(future),
    );
    while future
        .as_mut()
        .poll(&mut Context::from_waker(&waker))
        .is_pending()
    {
        thread::park();
    }
}

/// Lets up to `span` pass, in steps, since the caller's clock may not run at the system's rate.
pub fn pause(span: dpm_traits::Duration) {
    thread::sleep(span.min(dpm_traits::Duration::from_millis(10)).into());
}
