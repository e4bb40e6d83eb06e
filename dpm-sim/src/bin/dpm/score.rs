//! `dpm score`: one policy against hindsight, on any number of logs.

use crate::devices::DeviceArgs;
use crate::log_args::{Input, LogArgs};
use crate::setup_args::LimitArgs;
use crate::table::Table;
use anyhow::Result;
use dpm_sim::device::Description;
use dpm_sim::text::{figure, printable};
use dpm_sim::{Hindsight, PolicySpec, Scenario, units};
use dpm_traits::{Device, Duration, Goal};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;

/// The longest hold of the tuned rule's grid, in break-even times.
const DEFAULT_HOLD: u32 = 16;

/// As shares of the power that sleep saves.
const DEFAULT_PRICES: [f64; 5] = [0.02, 0.1, 0.4, 1.0, 4.0];

#[derive(clap::Args)]
#[command(mut_arg("hold", |hold| hold.help(
    "How long the oldest request may be kept waiting on purpose [default: 16 break-even times]"
)))]
pub struct Args {
    #[command(flatten)]
    device: DeviceArgs,
    /// Prices of waiting in J/s, such as 1,4,10 or 2mJ/s [default: five that suit the device]
    #[arg(
        long,
        alias = "price",
        value_name = "LIST",
        value_delimiter = ',',
        value_parser = units::price,
        allow_negative_numbers = true
    )]
    prices: Vec<f64>,
    /// The policy to score
    #[arg(long, value_name = "NAME", default_value = "shadow-q")]
    policy: PolicySpec,
    /// Seeds a policy that explores
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    log: LogArgs,
    /// More logs, read with the same flags
    #[arg(value_name = "TRACE", help_heading = "Arguments")]
    more_logs: Vec<PathBuf>,
    #[command(flatten)]
    limits: LimitArgs,
}

/// One log at one price. Costs are avoidable costs.
#[derive(Serialize)]
struct Case {
    trace: String,
    price_j_per_s: f64,
    score: f64,
    /// `None` for a policy that needs a hold.
    plain_score: Option<f64>,
    clairvoyant_score: f64,
    tuned_rule: String,
    tuned_cost_j: f64,
    plain_cost_j: f64,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let description = args.device.load()?;
    let prices = match args.prices.as_slice() {
        [] => default_prices(&description.device),
        prices => prices.to_vec(),
    };
    let more = args.more_logs.iter().map(|path| args.log.read(path));
    let mut cases = Vec::new();
    for input in std::iter::once(args.log.load()).chain(more) {
        cases.extend(score(args, &description, &input?, &prices)?);
    }

    let scores = Summary::of(cases.iter().map(|case| Some(case.score)));
    let plain = Summary::of(cases.iter().map(|case| case.plain_score));
    let bound = Summary::of(cases.iter().map(|case| Some(case.clairvoyant_score)));
    if args.json {
        let object = json!({
            "device": description.name,
            "policy": args.policy.to_string(),
            "cases": cases,
            "score": scores,
            "plain_score": plain,
            "clairvoyant_score": bound,
        });
        return Ok(writeln!(out, "{object:#}")?);
    }
    let policy = printable(&args.policy.to_string());
    writeln!(out, "{policy} on {}\n", description.name)?;
    write!(out, "{}", table(&cases, [scores, plain, bound]))?;
    Ok(writeln!(
        out,
        "\nA score is avoidable cost over that of the tuned rule, which is picked after seeing the log.\n\
         The plain score allows no hold to either. No policy can score under the clairvoyant bound."
    )?)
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
    prices: &[f64],
) -> Result<Vec<Case>> {
    let given = args.limits.scenario(description, &input.trace);
    let hold = (args.limits.hold).unwrap_or(description.device.break_even() * DEFAULT_HOLD);
    let [holding, prompt] =
        [hold, Duration::ZERO].map(|hold| given.with_limits(given.limits.with_hold(hold)));
    let hindsight = Hindsight::new(&holding);

    let case = |&price: &f64| {
        let goal = Goal::price(price)?;
        let cost_j = |scenario: &Scenario<'_>| -> Result<f64> {
            let mut policy = args.policy.build(scenario, Some(goal), args.seed)?;
            Ok(hindsight.cost_j(&scenario.run(&mut *policy).totals, price))
        };
        let tuned = hindsight.tuned(price);
        Ok(Case {
            trace: input.name.clone(),
            price_j_per_s: price,
            score: hindsight.score(cost_j(&holding)?, price),
            plain_score: if args.policy.needs_hold() {
                None
            } else {
                Some(hindsight.plain_score(cost_j(&prompt)?, price))
            },
            clairvoyant_score: hindsight.score(hindsight.clairvoyant_cost_j(price), price),
            tuned_rule: tuned.rule.to_string(),
            tuned_cost_j: hindsight.cost_j(&tuned.totals, price),
            plain_cost_j: hindsight.cost_j(&hindsight.best_timeout(price).totals, price),
        })
    };
    prices.par_iter().map(case).collect()
}

#[derive(Clone, Copy, Serialize)]
struct Summary {
    geometric_mean: f64,
    worst: f64,
}

impl Summary {
    fn of(scores: impl Iterator<Item = Option<f64>>) -> Option<Self> {
        let scores = scores.collect::<Option<Vec<_>>>()?;
        let mean_log = scores.iter().map(|score| score.ln()).sum::<f64>() / scores.len() as f64;
        Some(Self {
            geometric_mean: mean_log.exp(),
            worst: scores.into_iter().fold(0.0, f64::max),
        })
    }
}

fn table(cases: &[Case], summaries: [Option<Summary>; 3]) -> Table {
    let mut table = Table::new([
        "log",
        "price",
        "score",
        "plain",
        "clairvoyant",
        "tuned rule",
    ]);
    let mut push = |label: &str, price: String, scores: [Option<f64>; 3], rule: &str| {
        let scores = scores.map(|score| score.map_or("-".into(), |score| format!("{score:.3}")));
        table
            .rows
            .push([&[label.into(), price], &scores[..], &[rule.into()]].concat());
    };
    for case in cases {
        let scores = [
            Some(case.score),
            case.plain_score,
            Some(case.clairvoyant_score),
        ];
        push(
            &case.trace,
            figure(case.price_j_per_s),
            scores,
            &case.tuned_rule,
        );
    }
    push(
        "geometric mean",
        String::new(),
        summaries.map(|summary| Some(summary?.geometric_mean)),
        "",
    );
    push(
        "worst",
        String::new(),
        summaries.map(|summary| Some(summary?.worst)),
        "",
    );
    table
}
