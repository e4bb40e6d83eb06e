//! From a policy's name to the policy.

use super::error::PolicyError;
use super::forecast;
use super::list::PolicySpec;
use crate::sim::Scenario;
use dpm_hmm::ControllerPolicy;
use dpm_policies::{FixedTimeout, NPolicy};
use dpm_traits::{ConfigError, Goal, Policy, PortableRng};

impl PolicySpec {
    /// Makes the policy. It is shown the scenario's device and limits, never its trace.
    ///
    /// A policy that needs randomness gets `PortableRng::new(seed)`, after its estimator has drawn
    /// its weights from that.
    ///
    /// # Errors
    /// If it needs a goal or a hold that it is not given, refuses the goal, or is for another device.
    pub fn build(
        &self,
        scenario: &Scenario<'_>,
        goal: Option<Goal>,
        seed: u64,
    ) -> Result<Box<dyn Policy + Send>, PolicyError> {
        let goal = match goal {
            Some(goal) => goal,
            None if self.needs_goal() => return Err(PolicyError::NeedsGoal(self.to_string())),
            None => Goal::price(0.0)?,
        };
        // A controller was solved for one hold, which deadlines do not stand in for.
        let has_deadlines = scenario.trace.has_deadlines() && !matches!(self, Self::Controller(_));
        if self.needs_hold() && scenario.limits.hold().is_zero() && !has_deadlines {
            return Err(PolicyError::NeedsHold(self.to_string()));
        }
        let device = scenario.device;
        Ok(match *self {
            Self::Timeout(timeout) => Box::new(FixedTimeout::new(timeout)),
            Self::NPolicy(batch) => Box::new(NPolicy::new(batch)),
            Self::FixedRule(rule) if rule.depth > device.deepest() => {
                let problem = "is not one of the device's sleep states, which count from 0";
                return Err(ConfigError::new("depth", problem).into());
            }
            Self::FixedRule(rule) => Box::new(rule.policy()),
            Self::ShadowQForecast(places) => forecast::build(places, device, goal)
                .ok_or_else(|| PolicyError::Unknown(self.to_string()))?,
            Self::Controller(ref file) => {
                file.check_device(device)
                    .map_err(|error| PolicyError::File(error.to_string()))?;
                let table = file.table.clone();
                Box::new(ControllerPolicy::new(table, &scenario.limits, seed as u32)?)
            }
            _ => {
                let listed = self.listed().expect("every other policy is listed");
                (listed.maker(goal).make)(*device, goal, PortableRng::new(seed))?
            }
        })
    }
}
