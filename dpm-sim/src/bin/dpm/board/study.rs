//! The figures that a board's text, JSON and report share.

use crate::log_args::Input;
use dpm_sim::Outcome;
use dpm_sim::board::{Board, BoardComparison, BoardOutcome, BoardScenario, Saving};
use dpm_sim::compare::Excess;
use dpm_traits::{Goal, State};

/// What a part's energy is split into.
pub const USES: [&str; 4] = ["serving", "idling", "transitions", "sleep"];

/// One run of a board, and all that it was made from.
pub struct Study<'a> {
    pub input: &'a Input,
    pub scenario: &'a BoardScenario,
    pub goal: Option<Goal>,
    pub outcome: &'a BoardOutcome,
}

impl Study<'_> {
    pub fn board(&self) -> &Board {
        self.scenario.board()
    }

    pub fn title(&self) -> String {
        format!("{} with {}", self.board().name, self.input.name)
    }

    pub fn life_s(&self, outcome: &BoardOutcome) -> Option<f64> {
        Some(self.board().battery?.life_s(outcome.totals.mean_power_w()))
    }

    /// How a run stands to the goal, if that is a mean.
    pub fn excess(&self, outcome: &BoardOutcome) -> Option<Excess> {
        Excess::new(self.goal?, &outcome.totals)
    }

    /// A part's energy for each of the [`USES`], as shares of the board's.
    pub fn shares(&self, part: &Outcome) -> [f64; 4] {
        let mut shares = [0.0; 4];
        for total in &part.states {
            let place = match total.state {
                State::Busy => 0,
                State::Idle => 1,
                State::Entering(_) | State::Waking(_) => 2,
                State::Asleep(_) => 3,
            };
            shares[place] += self.share(total.energy_j);
        }
        shares
    }

    pub fn baseline_share(&self) -> f64 {
        self.share(self.board().baseline_w * self.outcome.totals.duration.as_secs_f64())
    }

    pub fn share(&self, joules: f64) -> f64 {
        joules / self.outcome.totals.energy_j.max(f64::MIN_POSITIVE)
    }

    /// The battery life that a change would add.
    pub fn added_s(&self, comparison: &BoardComparison, saving: &Saving) -> Option<f64> {
        let (battery, power_w) = (
            self.board().battery?,
            comparison.reference.totals.mean_power_w(),
        );
        Some(battery.life_s(power_w - saving.power_w) - battery.life_s(power_w))
    }
}
