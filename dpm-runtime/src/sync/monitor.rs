//! A value behind a mutex, and the tasks that wait for it to meet their conditions.
//!
//! Each waiter lives in its own future and is linked into a list, so there can be any number. No
//! waker is cloned, woken or dropped while the mutex is held.

use super::mutex::{Mutex, RawMutex};
use core::cell::Cell;
use core::marker::PhantomPinned;
use core::pin::Pin;
use core::ptr::{self, NonNull};
use core::task::{Context, Poll, Waker};

pub struct Monitor<M, T>(Mutex<M, Watched<T>>);

#[repr(C)]
struct Watched<T> {
    first: Link,
    value: T,
}

/// Points to a `Waiter<T>` that is pinned, and that unlinks itself before it is dropped.
type Link = Cell<Option<NonNull<()>>>;

/// Its cells are used only under the monitor's mutex.
struct Waiter<'a, T> {
    is_met: &'a (dyn Fn(&T) -> bool + Sync),
    waker: Cell<Option<Waker>>,
    next: Link,
}

// SAFETY: the list leads only to wakers, and to conditions that are `Sync`.
unsafe impl<T: Send> Send for Watched<T> {}

impl<T> Watched<T> {
    /// Unlinks the first waiter that is `wanted`, and returns its waker. If there is none, it
    /// returns the link at the end of the list.
    fn remove(&self, wanted: impl Fn(&Waiter<'_, T>) -> bool) -> Result<Option<Waker>, &Link> {
        let mut link = &self.first;
        while let Some(pointer) = link.get() {
            // SAFETY: a waiter in the list is alive, and cannot leave while the mutex is held.
            let waiter = unsafe { pointer.cast::<Waiter<'_, T>>().as_ref() };
            if wanted(waiter) {
                link.set(waiter.next.take());
                return Ok(waiter.waker.take());
            }
            link = &waiter.next;
        }
        Err(link)
    }
}

impl<M: RawMutex, T> Monitor<M, T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(Watched {
            first: Cell::new(None),
            value,
        }))
    }

    /// If `work` changes the value, follow with [`notify`](Self::notify).
    pub fn lock<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.0.lock(|watched| work(&mut watched.value))
    }

    /// Wakes each waiter whose condition is met.
    pub fn notify(&self) {
        let next =
            |watched: &mut Watched<T>| watched.remove(|it| (it.is_met)(&watched.value)).ok()?;
        while let Some(waker) = self.0.lock(next) {
            waker.wake();
        }
    }

    /// Completes when it finds that `is_met`.
    pub fn until<'a>(&'a self, is_met: &'a (dyn Fn(&T) -> bool + Sync)) -> Until<'a, M, T> {
        Until {
            monitor: self,
            waiter: Waiter {
                is_met,
                waker: Cell::new(None),
                next: Cell::new(None),
            },
            may_be_linked: Cell::new(false),
            _pinned: PhantomPinned,
        }
    }
}

pub struct Until<'a, M: RawMutex, T> {
    monitor: &'a Monitor<M, T>,
    waiter: Waiter<'a, T>,
    may_be_linked: Cell<bool>,
    _pinned: PhantomPinned,
}

// SAFETY: the waiter is used only under the mutex, which other threads may then share.
unsafe impl<M: RawMutex + Sync, T: Send> Send for Until<'_, M, T> {}

impl<M: RawMutex, T> Until<'_, M, T> {
    fn unlink(&self) {
        if self.may_be_linked.take() {
            let is_own = |waiter: &Waiter<'_, T>| ptr::addr_eq(waiter, &self.waiter);
            drop(self.monitor.0.lock(|watched| watched.remove(is_own).ok()));
        }
    }
}

impl<M: RawMutex, T> Future for Until<'_, M, T> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = self.into_ref().get_ref();
        this.unlink();
        let mut waker = Some(cx.waker().clone());
        this.monitor.0.lock(|watched| {
            if (this.waiter.is_met)(&watched.value) {
                return Poll::Ready(());
            }
            if let Err(end) = watched.remove(|_| false) {
                waker = this.waiter.waker.replace(waker.take());
                end.set(Some(NonNull::from(&this.waiter).cast()));
                this.may_be_linked.set(true);
            }
            Poll::Pending
        })
    }
}

impl<M: RawMutex, T> Drop for Until<'_, M, T> {
    fn drop(&mut self) {
        self.unlink();
    }
}
