//! Taking up what was learned before a reset.

use super::line::Places;
use super::state::Part;
use crate::error::RestartError;
use crate::tie::Tie;
use core::borrow::Borrow;
use dpm_traits::snapshot::{Persist, SnapshotError};
use dpm_traits::{Device, Instant, Policy, PowerManager, State};

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// Takes the learning and the totals from `snapshot`. The part stays awake or asleep, and keeps
    /// powering the parts on it.
    ///
    /// # Errors
    /// If the part is in use or locked, or the manager refuses the snapshot.
    pub fn restart(&mut self, now: Instant, snapshot: &[u8]) -> Result<(), RestartError>
    where
        P: Persist,
    {
        self.restart_by(now, |manager| manager.restart(now, snapshot))
    }

    pub(crate) fn restart_by(
        &mut self,
        now: Instant,
        restart: impl FnOnce(&mut PowerManager<P, D>) -> Result<(), SnapshotError>,
    ) -> Result<(), RestartError> {
        self.advance(now);
        let is_own =
            |reason| reason != Tie::REASON || self.parts.holding == 0 || self.own_locks > 0;
        let is_locked = self.manager.locks().any(is_own) || self.manager.is_depth_locked();
        if self.is_in_use() || self.unfinished().is_some() || !self.line.is_empty() || is_locked {
            return Err(RestartError::InUse);
        }
        let state = self.manager.state();
        restart(&mut self.manager)?;
        if let State::Asleep(depth) = state {
            self.manager.found_asleep(now, depth);
        }
        self.settle();
        (0..self.parts.holding).for_each(|_| _ = self.manager.lock(now, Tie::REASON));
        Ok(())
    }
}
