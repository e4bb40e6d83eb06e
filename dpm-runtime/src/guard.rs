//! What is given back when it is dropped: the driver, or a lock.

use crate::control::Control;
use crate::host::Host;
use crate::part::Part;
use crate::sync::Loan;
use core::fmt;
use core::ops::{Deref, DerefMut};
use dpm_traits::{Activity, Policy, Reason};

/// A [`Control`] of any type, as guards see it.
pub trait Owner {
    fn release(&self);

    fn doing(&self, activity: Option<Activity>);

    fn is_wanted(&self) -> bool;

    fn doing_while_locked(&self, activity: Option<Activity>);

    fn end_lock(&self, kind: LockKind);
}

#[derive(Clone, Copy, Debug)]
pub enum LockKind {
    Awake(Reason),
    Depth(u8),
}

impl<P: Policy, K, C: Host<K>, const N: usize> Owner for Control<P, K, C, N> {
    fn release(&self) {
        self.end_stretch(Part::release);
    }

    fn doing(&self, activity: Option<Activity>) {
        self.end_stretch(|part, now| part.doing(now, activity));
    }

    fn is_wanted(&self) -> bool {
        self.turn(|part, _| part.is_wanted())
    }

    fn doing_while_locked(&self, activity: Option<Activity>) {
        self.turn(|part, now| part.doing_while_locked(now, activity));
    }

    fn end_lock(&self, kind: LockKind) {
        // It fails only if somebody else has released this lock.
        _ = self.turn(|part, now| match kind {
            LockKind::Awake(reason) => part.unlock(now, reason),
            LockKind::Depth(depth) => part.manager_mut(now).unlock_depth(now, depth),
        });
    }
}

/// The driver `T` of a part that is awake, under the `Managed` `M`. Dropping the guard ends the use,
/// and idle time begins.
#[must_use = "the use ends when the guard is dropped"]
pub struct Guard<'a, T, M: Deref<Target: Owner>> {
    // Dropped first, so that the driver is back before the next user is told.
    driver: Loan<'a, T>,
    using: Using<'a, M>,
}

struct Using<'a, M: Deref<Target: Owner>>(&'a M);

impl<M: Deref<Target: Owner>> Drop for Using<'_, M> {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl<'a, T, M: Deref<Target: Owner>> Guard<'a, T, M> {
    /// Says what the part is doing from now on, so that it is billed at that power. `None` is the
    /// device's usual work. A guard starts with the activity of its `Demand`.
    pub fn doing(&mut self, activity: impl Into<Option<Activity>>) {
        self.using.0.doing(activity.into());
    }

    /// Whether to give the driver up: another caller waits for it, the part has been told to sleep,
    /// or it has lost power.
    pub fn is_wanted(&self) -> bool {
        self.using.0.is_wanted()
    }

    pub(crate) fn new(driver: Loan<'a, T>, managed: &'a M) -> Self {
        Self {
            driver,
            using: Using(managed),
        }
    }

    pub(crate) fn managed(this: &Self) -> &'a M {
        this.using.0
    }

    /// Gives the driver back, and leaves it to the caller to end the use.
    pub(crate) fn into_managed(this: Self) -> &'a M {
        drop(this.driver);
        core::mem::ManuallyDrop::new(this.using).0
    }
}

impl<T, M: Deref<Target: Owner>> Deref for Guard<'_, T, M> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.driver
    }
}

impl<T, M: Deref<Target: Owner>> DerefMut for Guard<'_, T, M> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.driver
    }
}

impl<T, M: Deref<Target: Owner>> fmt::Debug for Guard<'_, T, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").finish_non_exhaustive()
    }
}

/// A lock that is released when this is dropped. It leaves the driver to others.
#[must_use = "the lock is released when this is dropped"]
pub struct Lock<'a, O: Owner> {
    owner: &'a O,
    kind: LockKind,
    has_activity: bool,
}

impl<'a, O: Owner> Lock<'a, O> {
    /// Says what the part does while it is locked awake and no caller has it, such as receiving.
    /// That ends with this lock.
    pub fn doing(&mut self, activity: impl Into<Option<Activity>>) {
        let activity = activity.into();
        self.has_activity = activity.is_some();
        self.owner.doing_while_locked(activity);
    }

    pub(crate) fn new(owner: &'a O, kind: LockKind) -> Self {
        Self {
            owner,
            kind,
            has_activity: false,
        }
    }
}

impl<O: Owner> Drop for Lock<'_, O> {
    fn drop(&mut self) {
        if self.has_activity {
            self.owner.doing_while_locked(None);
        }
        self.owner.end_lock(self.kind);
    }
}

impl<O: Owner> fmt::Debug for Lock<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lock").field(&self.kind).finish()
    }
}
