//! One run, and all that it was made from.

use crate::log_args::Input;
use dpm_sim::compare::Excess;
use dpm_sim::device::Description;
use dpm_sim::{Outcome, PolicySpec, Scenario};
use dpm_traits::Goal;

pub struct Study<'a> {
    pub input: &'a Input,
    pub description: &'a Description,
    pub policy: &'a PolicySpec,
    pub scenario: Scenario<'a>,
    pub goal: Option<Goal>,
    pub outcome: Outcome,
}

impl Study<'_> {
    /// How the run stands to its goal, if that is a mean.
    pub fn excess(&self) -> Option<Excess> {
        Excess::new(self.goal?, &self.outcome.totals)
    }
}
