//! Loses the manager's RAM after every poll, and carries on from a snapshot.

use super::journal::first_difference;
use super::run::{Manager, Polling, run, run_with};
use super::stage::Spy;
use super::violation::{Rule, Violation};
use crate::case::Case;
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{Goal, Instant, Policy, PowerManager};

impl Case {
    /// Runs a policy from `make` twice: straight through, and made anew and resumed from a snapshot
    /// after every poll. A third run also loses the provider in the middle of a service, and must
    /// still answer every request.
    ///
    /// # Errors
    /// [`Rule::Resumes`] if a snapshot does not fit or is refused, or the two runs differ.
    pub fn check_persist<P: Policy + Persist>(
        &self,
        make: impl Fn() -> P,
    ) -> Result<(), Violation> {
        let steady = run(self, make(), Polling::WhenDue)?;
        let resumed = |polling| {
            run_with(self, make(), polling, &|manager, now, goal| {
                self.replace(manager, make(), now, goal)
            })
        };
        if let Some(change) = first_difference(&steady, &resumed(Polling::WhenDue)?) {
            return Err(broken(format!("{change} once resumed")));
        }
        resumed(Polling::WithFreshProvider).map(drop)
    }

    fn replace<P: Policy + Persist>(
        &self,
        manager: &mut Manager<'_, P>,
        policy: P,
        now: Instant,
        goal: Option<Goal>,
    ) -> Result<(), Violation> {
        let mut buffer = vec![0; Manager::<P>::SNAPSHOT_BYTES];
        let snapshot = manager
            .save(&mut buffer)
            .map_err(|error| broken(format!("MAX_BYTES is too small: {error}")))?;

        let stage = manager.policy().stage;
        let entries = stage.borrow().journal.len();
        let spy = Spy {
            stage,
            policy,
            asks_twice: false,
        };
        *manager = PowerManager::new(*manager.device(), spy, now).with_limits(*manager.limits());
        manager.set_capacity(now, self.capacity);
        if let Some(goal) = goal {
            _ = manager.set_goal(now, goal);
        }
        // Setting up is no part of the run.
        stage.borrow_mut().journal.truncate(entries);
        manager
            .resume(now, snapshot)
            .map_err(|error| broken(format!("`restore` does not match `save`: {error}")))
    }
}

fn broken(detail: String) -> Violation {
    Violation::new(Rule::Resumes, detail)
}

impl<P: Persist> Persist for Spy<'_, P> {
    const MAX_BYTES: usize = P::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        self.policy.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        self.policy.restore(input);
    }
}
