//! The paper's simplest rival.

use super::components::Components;
use crate::check::check_index;
use crate::error::{Error, Result};
use crate::solve::Controller;
use std::prelude::rust_2024::*;
use std::vec;

const WAKE: usize = 0;
const SLEEP: usize = 1;

impl Components {
    /// The N-policy of the paper's section 4: sleep until `n` requests wait, then work until none does.
    ///
    /// # Errors
    /// If `n` is not from 1 to the queue's capacity, and as [`compose`](Self::compose).
    pub fn n_policy(&self, n: usize) -> Result<Controller> {
        self.check()?;
        check_index(
            "provider_transitions",
            "action",
            SLEEP,
            self.provider_transitions.len(),
        )?;
        if !(1..=self.queue_capacity).contains(&n) {
            let problem = std::format!(
                "N must be from 1 to the queue's capacity, {}",
                self.queue_capacity
            );
            return Err(Error::invalid("N-policy", problem));
        }
        let observations = self.providers() * self.classes() * self.levels();
        let node = |observation| {
            let (provider, _, queue) = self.parts(observation, self.classes());
            let wakes_at = if provider == 0 { 1 } else { n };
            vec![(if queue >= wakes_at { WAKE } else { SLEEP }, 1.0)]
        };
        let next: Vec<_> = (0..observations).map(node).collect();
        Ok(Controller::with_fixed_actions(
            SLEEP,
            self.provider_transitions.len(),
            [(WAKE, next.clone()), (SLEEP, next)],
        ))
    }
}
