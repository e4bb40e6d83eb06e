//! The figures that the text, the JSON and the report share.

use crate::log_args::Input;
use dpm_sim::compare::{Comparison, Entry, rust_lines};
use dpm_sim::device::Description;
use dpm_sim::{Outcome, PolicySpec, Scenario};
use dpm_traits::Target;

/// What a battery's life leaves out when one part is simulated.
pub const LEFT_OUT: &str =
    "the rest of the board, self-discharge, regulators' losses, and capacity lost to cold and age";

/// A comparison and all that it was made from.
pub struct Study<'a> {
    pub input: &'a Input,
    pub description: &'a Description,
    pub scenario: Scenario<'a>,
    pub comparison: Comparison,
    pub battery_j: Option<f64>,
    pub seed: u64,
}

impl Study<'_> {
    pub fn rust_lines(&self) -> String {
        let Comparison {
            recommended,
            forecast_places,
            goal,
            ..
        } = &self.comparison;
        let policy = match (&recommended.policy, forecast_places) {
            (PolicySpec::ShadowQForecast(_), Some(places)) => &PolicySpec::ShadowQForecast(*places),
            (policy, _) => policy,
        };
        let mut lines = rust_lines(
            self.description,
            self.scenario.limits,
            policy,
            *goal,
            self.seed,
        );
        if self.input.trace.has_deadlines() {
            lines +=
                "// Pass each deadline on: manager.request_with(now, Demand::within(deadline))\n";
        }
        let is_forecast = matches!(policy, PolicySpec::ShadowQForecast(_));
        if is_forecast && self.input.trace.has_sources() {
            lines += "// Give each source a number: demand.with_source(Source::new(number))\n";
        }
        lines
    }

    /// The share of always-on's mean power that `watts` saves.
    pub fn saving(&self, watts: f64) -> f64 {
        1.0 - watts / self.comparison.always_on.mean_power_w()
    }

    /// How long the battery would last if it fed this part and nothing else.
    pub fn battery_life_s(&self, watts: f64) -> Option<f64> {
        self.battery_j.map(|joules| joules / watts)
    }

    /// The bound on what the goal minimises: a cost, a mean power or a mean latency.
    pub fn bound(&self) -> Bounded {
        let Comparison {
            bound,
            criterion,
            goal,
            always_on,
            ..
        } = &self.comparison;
        let mut bounded = Bounded {
            cost_j: criterion.price().map(|price| bound.cost_j(price)),
            ..Bounded::default()
        };
        match goal.target() {
            Target::MeanLatency(most) if most.as_secs_f64() >= always_on.mean_latency_s() => {
                bounded.mean_power_w = Some(bound.power_w(most.as_secs_f64()));
            }
            Target::MeanPower(most) => bounded.mean_latency_s = bound.latency_s(most.as_watts()),
            _ => {}
        }
        bounded
    }
}

/// Has no figure if the goal is out of any policy's reach.
#[derive(Default, PartialEq)]
pub struct Bounded {
    pub cost_j: Option<f64>,
    pub mean_power_w: Option<f64>,
    pub mean_latency_s: Option<f64>,
}

/// A policy's name in tables and plots, where the tuned rule's figures would not fit.
pub fn label(entry: &Entry) -> String {
    if entry.is_tuned() {
        "tuned fixed-rule".into()
    } else {
        entry.policy.to_string()
    }
}

pub fn cycles_per_day(outcome: &Outcome) -> f64 {
    outcome.sleep_cycles as f64 * 86_400.0 / outcome.totals.duration.as_secs_f64()
}
