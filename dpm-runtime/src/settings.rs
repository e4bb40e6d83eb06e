//! What both kinds of `Managed` can be asked and told, apart from getting the driver.

use crate::control::Control;
use crate::error::RestartError;
use crate::guard::{Lock, LockKind};
use crate::host::{Host, Time};
use crate::part::{Found, Holder, Part};
use crate::totals::{Tally, Total, Totals};
use dpm_traits::snapshot::Persist;
use dpm_traits::{
    ConfigError, Duration, Fault, Goal, Instant, Limits, LockError, Policy, PowerManager, Reason,
    State,
};

impl<P: Policy, K, C: Host<K>, const N: usize> Control<P, K, C, N> {
    /// A copy of the manager as it is now, for its statistics, its policy and snapshots.
    pub fn manager(&self) -> PowerManager<P>
    where
        P: Clone,
    {
        let (mut copy, now) = self.manage(|manager, now| (manager.clone(), now));
        copy.advance(now);
        copy
    }

    /// Shows the manager to `look`, with no copy. That runs under the mutex, so it must be brief and
    /// must not call this part.
    pub fn with_manager<R>(&self, look: impl FnOnce(&PowerManager<P>) -> R) -> R {
        self.manage(|manager, now| {
            manager.advance(now);
            look(manager)
        })
    }

    /// What the part is doing.
    pub fn state(&self) -> State {
        self.manage(|manager, _| manager.state())
    }

    /// What went wrong with the last transition, until one succeeds.
    pub fn fault(&self) -> Option<Fault> {
        self.manage(|manager, _| manager.fault())
    }

    /// All who keep the part awake: the caller that has the driver, locks, and parts on this rail.
    pub fn holders(&self) -> impl Iterator<Item = Holder> + use<P, K, C, N> {
        self.turn(|part, now| {
            part.manager_mut(now).advance(now);
            part.holders()
        })
    }

    /// Its number among its rail's [`holders`](Self::holders). Parts count from 0, in the order of
    /// their first calls, of which this may be one.
    pub fn number_on_rail(&self) -> Option<u8> {
        self.turn(|part, _| part.number_on_rail())
    }

    /// What each holder has cost since the start or the last [`restart`](Self::restart), for a part
    /// that was made [`WithTotals`](crate::WithTotals). The last, with no holder, is all the rest.
    pub fn totals<const HOLDERS: usize>(&self) -> impl Iterator<Item = (Option<Holder>, Total)>
    where
        C: Host<K, Tally = Totals<HOLDERS>>,
    {
        self.turn_all(|locked, now| locked.tally.book(&locked.part, now));
        (0..).map_while(|index| self.monitor.lock(|locked| locked.tally.get(index)))
    }

    /// Gives the policy a new goal.
    ///
    /// # Errors
    /// If the policy cannot pursue that kind of goal. The old one stays.
    pub fn set_goal(&self, goal: Goal) -> Result<(), ConfigError> {
        self.manage(|manager, now| manager.set_goal(now, goal))
    }

    /// Replaces the limits.
    pub fn set_limits(&self, limits: Limits) {
        self.manage(|manager, now| manager.set_limits(now, limits));
    }

    /// Announces a use that will come `after` from now, so that the part is awake for it.
    pub fn expect(&self, after: Duration) {
        self.manage(|manager, now| manager.expect(now, after));
    }

    /// Wakes the part and keeps it awake, without taking the driver from other callers.
    ///
    /// # Errors
    /// If 255 locks are already held for `reason`.
    pub fn lock(&self, reason: Reason) -> Result<(), LockError> {
        self.turn(|part, now| part.lock(now, reason))
    }

    /// Releases one lock.
    ///
    /// # Errors
    /// If you hold none for `reason`.
    pub fn unlock(&self, reason: Reason) -> Result<(), LockError> {
        self.turn(|part, now| part.unlock(now, reason))
    }

    /// As [`lock`](Self::lock), until the guard that it returns is dropped.
    ///
    /// # Errors
    /// As for `lock`.
    pub fn keep_awake(&self, reason: Reason) -> Result<Lock<'_, Self>, LockError> {
        self.lock(reason)?;
        Ok(Lock::new(self, LockKind::Awake(reason)))
    }

    /// Wakes the part, and keeps it awake for `span`.
    pub fn lock_for(&self, reason: Reason, span: Duration) {
        self.manage(|manager, now| manager.lock_for(now, reason, span));
    }

    /// Ends the [`lock_for`](Self::lock_for) of this reason early, if there is one.
    pub fn end_lock_for(&self, reason: Reason) {
        self.manage(|manager, now| manager.end_lock_for(now, reason));
    }

    /// Forbids the states that are deeper than `depth`, and keeps the part's rail on.
    ///
    /// # Errors
    /// If 255 such locks are already held.
    pub fn lock_depth(&self, depth: u8) -> Result<(), LockError> {
        self.manage(|manager, now| manager.lock_depth(now, depth))
    }

    /// Releases one [`lock_depth`](Self::lock_depth).
    ///
    /// # Errors
    /// If none is held for `depth`.
    pub fn unlock_depth(&self, depth: u8) -> Result<(), LockError> {
        self.manage(|manager, now| manager.unlock_depth(now, depth))
    }

    /// As [`lock_depth`](Self::lock_depth), until the guard that it returns is dropped.
    ///
    /// # Errors
    /// As for `lock_depth`.
    pub fn keep_shallow(&self, depth: u8) -> Result<Lock<'_, Self>, LockError> {
        self.lock_depth(depth)?;
        Ok(Lock::new(self, LockKind::Depth(depth)))
    }

    /// Wakes neither this part nor any on it, until [`allow_wakes`](Self::allow_wakes). One that is
    /// awake still serves.
    ///
    /// Locks wait, and so do callers until their deadlines. A caller that can wait no longer gets
    /// [`Error::WakesForbidden`](crate::Error::WakesForbidden): from `get`, at once.
    pub fn forbid_wakes(&self) {
        self.tell_parts(Part::forbid_wakes);
    }

    /// Undoes [`forbid_wakes`](Self::forbid_wakes).
    pub fn allow_wakes(&self) {
        self.tell_parts(Part::allow_wakes);
    }

    /// Reports that the part has woken by itself. It will be put to sleep again.
    pub fn found_awake(&self) {
        self.turn(|part, now| part.found(now, Found::Awake));
    }

    /// Reports that the part has fallen asleep by itself. It is resumed before its next use, or at
    /// once if it is locked. If it is a rail, the parts on it have lost power.
    pub fn found_asleep(&self, depth: u8) {
        self.turn(|part, now| part.found(now, Found::Asleep(depth)));
    }

    /// Takes the learning and the totals from a snapshot, as after a reset.
    ///
    /// # Errors
    /// If the part is in use or locked, or the snapshot is corrupt or of another device or policy.
    pub fn restart(&self, snapshot: &[u8]) -> Result<(), RestartError>
    where
        P: Persist + Clone,
    {
        // The snapshot is checked and read into a copy, with no mutex held. If another call comes in
        // meanwhile, the copy may lack its change, and is made afresh.
        loop {
            let (mut copy, then, turns) = self.turn_all(|locked, now| {
                (
                    locked.part.manager_mut(now).clone(),
                    now,
                    locked.turns.wrapping_add(1),
                )
            });
            copy.restart(then, snapshot)?;
            let outcome = self.turn_all(|locked, now| {
                (locked.turns == turns).then(|| {
                    let restarted = locked.part.restart_by(now, |manager| {
                        core::mem::swap(manager, &mut copy);
                        Ok(())
                    });
                    restarted.map(|()| locked.tally = C::Tally::NEW)
                })
            });
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }

    pub(crate) fn manage<R>(&self, change: impl FnOnce(&mut PowerManager<P>, Instant) -> R) -> R {
        self.turn(|part, now| change(part.manager_mut(now), now))
    }

    /// A change that blocking parts on this rail hear of only when they are polled.
    pub(crate) fn tell_parts(&self, change: fn(&mut Part<P, N>, Instant)) {
        self.turn(|part, now| {
            change(part, now);
            self.host.clock().set_alarm(|| Some(now));
        });
    }
}

/// An order to a part, which ends when this is dropped.
pub(crate) struct Standing<'a, P: Policy, K, C: Host<K>, const N: usize>(
    pub &'a Control<P, K, C, N>,
);

impl<P: Policy, K, C: Host<K>, const N: usize> Drop for Standing<'_, P, K, C, N> {
    fn drop(&mut self) {
        self.0.tell_parts(Part::end_order);
    }
}
