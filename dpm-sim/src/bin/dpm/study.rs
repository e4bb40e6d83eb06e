//! What `run` and `compare` have found, for the text, the JSON and the page alike.

use crate::log_args::Input;
use anyhow::{Result, ensure};
use dpm_sim::Outcome;
use dpm_sim::board::{
    Battery, Board, BoardComparison, BoardOutcome, BoardScenario, Excess, Saving, Sizes, Steady,
};
use dpm_sim::compare::Comparison;
use dpm_sim::text::{counted, seconds};
use dpm_traits::{Goal, Target};

pub struct Study {
    pub input: Input,
    pub scenario: BoardScenario,
    pub goal: Option<Goal>,
    /// One pass.
    pub outcome: BoardOutcome,
    /// The long run, unless it has no period or nothing needs it.
    pub steady: Option<Steady>,
    pub one_more_request: Option<Saving>,
    pub advice: Option<Advice>,
}

/// What `compare` adds.
pub struct Advice {
    pub comparison: BoardComparison,
    /// For one device, every policy beside hindsight.
    pub ranking: Option<Comparison>,
    pub sizes: Option<Sizes>,
    pub rust: String,
}

impl Study {
    pub fn board(&self) -> &Board {
        self.scenario.board()
    }

    pub fn ranking(&self) -> Option<&Comparison> {
        self.advice.as_ref()?.ranking.as_ref()
    }

    /// How long the battery supplies `mean_power_w`.
    pub fn life_s(&self, mean_power_w: f64) -> Option<f64> {
        Some(self.battery()?.life_s(mean_power_w))
    }

    /// The battery life that a change would add.
    pub fn added_s(&self, comparison: &BoardComparison, saving: &Saving) -> Option<f64> {
        let power_w = comparison.reference.mean_power_w();
        Some(self.life_s(power_w - saving.power_w)? - self.life_s(power_w)?)
    }

    /// How the pass stands to the goal, if that is a mean.
    pub fn pass_excess(&self) -> Option<Excess> {
        Excess::new(self.goal?, &self.outcome.totals)
    }

    /// How the long run does.
    pub fn steady_excess(&self) -> Option<Excess> {
        Excess::of(self.goal?, self.steady.as_ref()?)
    }

    /// What the pass used beyond its mean goal: joules, or seconds of latency.
    pub fn owed(&self) -> Option<f64> {
        let (excess, totals) = (self.pass_excess()?, &self.outcome.totals);
        let over = match self.has_power_goal() {
            true => totals.duration.as_secs_f64(),
            false => totals.served as f64,
        };
        Some((excess.reached - excess.most).max(0.0) * over)
    }

    /// The long run, if the report is of that. With a harvest it is of the pass, which decides how
    /// much optional work is done.
    pub fn long_run(&self) -> Option<&Steady> {
        (self.steady.as_ref()).filter(|_| self.outcome.store.is_none())
    }

    /// Each part's mean power in watts, by its use.
    pub fn uses_w(&self) -> Vec<[f64; 4]> {
        match self.long_run() {
            Some(steady) => steady.parts.iter().map(|part| part.uses_w).collect(),
            None => self.outcome.parts.iter().map(Outcome::uses_w).collect(),
        }
    }

    pub fn power_w(&self) -> f64 {
        (self.long_run()).map_or(self.outcome.totals.mean_power_w(), Steady::mean_power_w)
    }

    /// Whether it is `run` on one device, which reports one pass in more detail.
    pub fn is_lone_run(&self) -> bool {
        self.board().is_device() && self.advice.is_none()
    }

    pub fn has_power_goal(&self) -> bool {
        (self.goal).is_some_and(|goal| matches!(goal.target(), Target::MeanPower(_)))
    }

    /// The battery, unless a harvest charges it.
    pub fn battery(&self) -> Option<Battery> {
        (self.board().battery).filter(|_| self.board().harvest.is_none())
    }

    /// The baseline's part of that, which is less while the board is dark.
    pub fn baseline_w(&self) -> f64 {
        let dark_s = (self.outcome.store.as_ref()).map_or(0.0, |store| store.dark.as_secs_f64());
        let duration_s = self.outcome.totals.duration.as_secs_f64();
        self.board().baseline_w * (1.0 - dark_s / duration_s.max(f64::MIN_POSITIVE))
    }

    pub fn share(&self, watts: f64) -> f64 {
        watts / self.power_w().max(f64::MIN_POSITIVE)
    }

    /// If `is_asked`, fails with all that went wrong, in the pass or in the long run.
    pub fn check(&self, is_asked: bool) -> Result<()> {
        let steady = self.steady.as_ref().map(Steady::total).unwrap_or_default();
        let failure = |count: u64, rate: f64, noun: &str, verb: &str| match count {
            0 => (rate > 0.0).then(|| format!("{noun}s {verb} in the long run")),
            _ => Some(format!("{} {verb}", counted(count as usize, noun))),
        };
        let excess = self.steady_excess().or(self.pass_excess());
        let dark = self.outcome.store.as_ref().map(|store| store.dark);
        let failures = [
            (excess.filter(|excess| !excess.is_met()))
                .map(|excess| format!("{:.1}% over the goal", 100.0 * excess.share())),
            failure(self.outcome.missed(), steady.missed, "deadline", "missed"),
            failure(self.outcome.lost(), steady.lost, "request", "lost"),
            (dark.filter(|dark| !dark.is_zero()))
                .map(|dark| format!("dark for {}", seconds(dark.as_secs_f64()))),
        ];
        let failures = Vec::from_iter(failures.into_iter().flatten());
        ensure!(
            !is_asked || failures.is_empty(),
            "the check failed: {}",
            failures.join(", ")
        );
        Ok(())
    }
}
