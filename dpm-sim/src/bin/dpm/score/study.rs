//! A policy's scores on each log at each price.

use super::args::Args;
use crate::log_args::Input;
use anyhow::Result;
use dpm_sim::Hindsight;
use dpm_sim::device::Description;
use dpm_traits::{Device, Duration, Goal};
use rayon::prelude::*;
use serde::Serialize;

/// In break-even times.
const DEFAULT_HOLD: u32 = 16;

/// As shares of the power that sleep saves.
const DEFAULT_PRICES: [f64; 5] = [0.02, 0.1, 0.4, 1.0, 4.0];

/// It serialises as `dpm score --json`.
#[derive(Serialize)]
pub struct Study {
    pub device: String,
    pub policy: String,
    pub hold_s: f64,
    pub cases: Vec<Case>,
    pub score: Option<Summary>,
    pub plain_score: Option<Summary>,
    pub clairvoyant_score: Option<Summary>,
}

/// One log at one price. Costs are avoidable costs.
#[derive(Serialize)]
pub struct Case {
    pub trace: String,
    pub price_j_per_s: f64,
    /// `None` if the policy loses more requests than always-on.
    pub score: Option<f64>,
    pub lost: u64,
    pub missed: u64,
    /// The same with no hold. A policy that needs one has neither.
    pub plain_score: Option<f64>,
    pub plain_lost: Option<u64>,
    pub always_on_lost: u64,
    pub clairvoyant_score: f64,
    pub tuned_rule: String,
    tuned_cost_j: f64,
    plain_cost_j: f64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Summary {
    pub geometric_mean: f64,
    pub worst: f64,
}

impl Study {
    pub fn new(args: &Args) -> Result<Self> {
        let description = args.device.load()?;
        let device = &description.device;
        let prices = match args.prices.as_slice() {
            [] => default_prices(device),
            prices => prices.to_vec(),
        };
        // A hold only delays a caller that blocks.
        let usual_hold = device.break_even() * DEFAULT_HOLD * u32::from(!args.limits.blocking);
        let hold = args.limits.hold.unwrap_or(usual_hold);
        let more = args.more_logs.iter().map(|path| args.log.read(path));
        let mut cases = Vec::new();
        for input in std::iter::once(args.log.load()).chain(more) {
            cases.extend(score(args, &description, &input?, hold, &prices)?);
        }
        Ok(Self {
            device: description.name,
            policy: args.policy.to_string(),
            hold_s: hold.as_secs_f64(),
            score: Summary::of(cases.iter().map(|case| case.score)),
            plain_score: Summary::of(cases.iter().map(|case| case.plain_score)),
            clairvoyant_score: Summary::of(cases.iter().map(|case| Some(case.clairvoyant_score))),
            cases,
        })
    }
}

fn default_prices(device: &Device) -> Vec<f64> {
    let asleep = device.sleep_state(device.deepest()).power;
    let saving_w = device.idle_power().as_watts() - asleep.as_watts();
    DEFAULT_PRICES.map(|share| share * saving_w).to_vec()
}

fn score(
    args: &Args,
    description: &Description,
    input: &Input,
    hold: Duration,
    prices: &[f64],
) -> Result<Vec<Case>> {
    let given = args.limits.scenario(description, &input.trace);
    let scenarios =
        [hold, Duration::ZERO].map(|hold| given.with_limits(given.limits.with_hold(hold)));
    let [holding, prompt] = scenarios.each_ref().map(Hindsight::new);

    let case = |&price: &f64| {
        let goal = Goal::price(price)?;
        let [outcome, plain] = scenarios.each_ref().map(|scenario| {
            let policy = args.policy.build(scenario, Some(goal), args.seed);
            policy.map(|mut policy| scenario.run(&mut *policy))
        });
        let (outcome, plain) = (outcome?, plain.ok());
        Ok(Case {
            trace: input.name.clone(),
            price_j_per_s: price,
            score: holding.run_score(&outcome.totals, price),
            lost: outcome.lost,
            missed: outcome.missed,
            plain_score: (plain.as_ref()).and_then(|plain| prompt.run_score(&plain.totals, price)),
            plain_lost: plain.map(|plain| plain.lost),
            always_on_lost: input.trace.len() as u64 - holding.always_on().served,
            clairvoyant_score: holding.score(holding.clairvoyant_cost_j(price), price),
            tuned_rule: holding.tuned(price).rule.to_string(),
            tuned_cost_j: holding.cost_j(&holding.tuned(price).totals, price),
            plain_cost_j: prompt.cost_j(&prompt.tuned(price).totals, price),
        })
    };
    prices.par_iter().map(case).collect()
}

impl Summary {
    /// `None` unless every case has a score.
    fn of(scores: impl Iterator<Item = Option<f64>>) -> Option<Self> {
        let scores = scores.collect::<Option<Vec<_>>>()?;
        let mean_log = scores.iter().map(|score| score.ln()).sum::<f64>() / scores.len() as f64;
        Some(Self {
            geometric_mean: mean_log.exp(),
            worst: scores.into_iter().fold(0.0, f64::max),
        })
    }
}
