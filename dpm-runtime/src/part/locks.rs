//! Locks, and who keeps a part awake.

use super::line::Places;
use super::state::{Part, User};
use crate::tie::Tie;
use core::borrow::Borrow;
use dpm_traits::{Activity, Device, Instant, LockError, Policy, Reason, Source};

/// Who keeps a part awake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Holder {
    /// A caller, with the source that it named.
    Caller(Option<Source>),
    /// A lock, timed or not.
    Lock(Reason),
    /// The part of this number on a rail. Those from 32 up show as one lock for [`Tie::REASON`].
    Part(u8),
}

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// The manager's `lock`.
    ///
    /// # Errors
    /// If 255 locks are already held for `reason`.
    pub fn lock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        self.manager_mut(now).lock(now, reason)?;
        self.own_locks = self
            .own_locks
            .saturating_add((reason == Tie::REASON).into());
        Ok(())
    }

    /// The manager's `unlock`, which here spares the locks of the parts on a rail.
    ///
    /// # Errors
    /// If no other lock is held for `reason`.
    pub fn unlock(&mut self, now: Instant, reason: Reason) -> Result<(), LockError> {
        if reason == Tie::REASON {
            if self.own_locks == 0 && self.parts.joined > 0 {
                return Err(LockError::NotHeld);
            }
            self.own_locks = self.own_locks.saturating_sub(1);
        }
        self.manager_mut(now).unlock(now, reason)
    }

    /// Says what the part does while it is locked awake and no caller has the driver; `None` is to idle.
    pub fn doing_while_locked(&mut self, now: Instant, activity: Option<Activity>) {
        self.advance(now);
        self.background = activity;
        self.settle();
    }

    /// All who keep the part awake: the caller that has the driver, then locks, then parts.
    pub fn holders(&self) -> impl Iterator<Item = Holder> + use<P, N, D, S> {
        let caller =
            (self.user == User::Caller).then_some(Holder::Caller(self.request.demand.source));
        let parts = self.parts.holders;
        let is_listed =
            parts != 0 && self.own_locks == 0 && parts.count_ones() == self.parts.holding.into();
        let locks = self
            .manager
            .locks()
            .filter(move |&reason| reason != Tie::REASON || !is_listed);
        let parts = (0..32).filter(move |number| parts >> number & 1 == 1);
        caller
            .into_iter()
            .chain(locks.map(Holder::Lock))
            .chain(parts.map(Holder::Part))
    }

    /// The first holder, or else the caller that is served next.
    pub(crate) fn first_holder(&self) -> Option<Holder> {
        self.holders().next().or_else(|| {
            let next = self.line.caller(self.line.first()?)?;
            Some(Holder::Caller(next.request.demand.source))
        })
    }
}
