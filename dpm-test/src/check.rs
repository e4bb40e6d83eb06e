//! The trial of a policy on one case.

use crate::audit::audit;
use crate::case::Case;
use crate::journal::{Entry, first_difference};
use crate::run::{Polling, run};
use crate::violation::{Rule, Violation, ensure};
use dpm_traits::Policy;

impl Case {
    /// Runs `policy` under a real manager and driver, and has a separate model judge what they did.
    ///
    /// `twin` must equal `policy`. It gets the same steps with needless polls and questions between
    /// them, and must be told and decide the same.
    ///
    /// # Errors
    /// The first broken [`Rule`]. A timer left in the past, which the manager
    /// survives, is reported only if all else holds.
    pub fn check(&self, policy: impl Policy, twin: impl Policy) -> Result<(), Violation> {
        let journal = run(self, policy, Polling::WhenDue)?;
        audit(self, &journal)?;
        if let Some(change) = first_difference(&journal, &run(self, twin, Polling::Needlessly)?) {
            let detail = format!("{change} with extra polls and questions");
            return Err(Violation::new(Rule::Repeatable, detail));
        }
        for &(now, entry) in &journal {
            ensure!(
                entry != Entry::TimerStuck,
                Progress,
                "at {now}, the policy's timer is still due after its event"
            );
        }
        Ok(())
    }
}
