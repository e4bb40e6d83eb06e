//! `dpm compare`: which policies to use, what to change, and the Rust that sets it up.

use crate::output::Force;
use crate::page::{chart, html};
use crate::setup::SetupArgs;
use crate::setup_args::at_supply;
use crate::study::{Advice, Study};
use crate::{progress, report};
use anyhow::{Context, Result, ensure};
use dpm_sim::PolicySpec;
use dpm_sim::board::{Battery, BoardComparison, BoardScenario};
use dpm_sim::compare::Comparison;
use dpm_sim::controller::ControllerFile;
use dpm_sim::units::{self, Unit};
use dpm_traits::Goal;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The battery's capacity: "7.4 Wh", or "2000 mAh" at the supply voltage. It replaces a board's
    #[arg(long, value_name = "CAPACITY", value_parser = capacity)]
    battery: Option<(f64, Unit)>,
    /// Also run this controller from `dpm solve`; repeat for several
    #[arg(long, value_name = "FILE.json")]
    controller: Vec<PathBuf>,
    /// Write a self-contained page with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the plot of power against latency alone; for a board, of the shares of energy
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    setup: SetupArgs,
}

fn capacity(text: &str) -> Result<(f64, Unit)> {
    ensure!(
        text.trim().parse::<f64>().is_err(),
        "give the unit too, such as \"2000 mAh\", \"7.4 Wh\" or \"500 J\""
    );
    let capacity = units::parse(text, &[Unit::Joule, Unit::Coulomb])?;
    ensure!(capacity.0 > 0.0, "it must be more than zero");
    Ok(capacity)
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let page = args.force.output(&args.report, &[html::HEADER])?;
    let plot = args.force.output(&args.plot, &[chart::HEADER])?;
    let mut board = args.setup.board()?;
    ensure!(
        board.is_device() || args.controller.is_empty(),
        "on a board, a controller goes with its part: policy = \"controller:FILE\""
    );
    if let Some(capacity) = args.battery {
        let capacity_j = at_supply(capacity, board.supply_v)
            .context("there is no supply voltage, so give --battery in Wh")?;
        let battery = board.battery.unwrap_or(Battery::new(capacity_j));
        board.battery = Some(Battery {
            capacity_j,
            ..battery
        });
    }
    let (scenario, input) = args.setup.scenario(board)?;
    let is_device = scenario.board().is_device();
    ensure!(
        !(input.trace.duration().is_zero() && is_device),
        "{}: all requests arrive at once, which leaves no idle time to manage",
        input.name
    );
    let goal = args.setup.goal(&scenario)?;

    // Hindsight can score one device, so there it also picks the policy.
    let (goal, comparison, ranking) = if is_device {
        let ranking = rank(&scenario, goal, &args.controller)?;
        let scenario = scenario.with_policy(&sized(&ranking));
        let comparison = BoardComparison::with_own_policies(&scenario, ranking.goal)?;
        (ranking.goal, comparison, Some(ranking))
    } else {
        let goal = goal.unwrap_or(Goal::price(0.0)?);
        let comparison = BoardComparison::new(&scenario, goal).context(input.name.clone())?;
        (goal, comparison, None)
    };
    let scenario = comparison.scenario.clone();
    let study = Study {
        input,
        goal: Some(goal),
        outcome: scenario.run(Some(goal))?,
        steady: Some(comparison.steady.clone()),
        one_more_request: comparison.one_more_request.clone(),
        advice: Some(Advice {
            rust: scenario.rust_lines_from(goal, &comparison.steady)?,
            sizes: scenario.sizes(Some(goal))?,
            comparison,
            ranking,
        }),
        scenario,
    };

    // Whatever becomes of the files or of standard output, the other is not lost.
    let printed = report::print(&study, args.setup.json, out);
    page.save(|| report::page(&study))?;
    plot.save(|| report::plot(&study))?;
    printed?;
    study.check(args.setup.check)
}

fn rank(
    scenario: &BoardScenario,
    goal: Option<Goal>,
    controllers: &[PathBuf],
) -> Result<Comparison> {
    let part = scenario.part(0);
    let mut policies = PolicySpec::all(part.device);
    policies.dedup();
    for path in controllers {
        let controller = ControllerFile::read(path)?;
        controller.check_device(part.device)?;
        policies.push(PolicySpec::Controller(controller));
    }
    Ok(progress::compare(&policies, &part, goal, scenario.seed))
}

/// The recommended policy; a forecast gets only the places that it needs.
fn sized(ranking: &Comparison) -> PolicySpec {
    match (&ranking.recommended.policy, ranking.forecast_places) {
        (PolicySpec::ShadowQForecast(_), Some(places)) => PolicySpec::ShadowQForecast(places),
        (policy, _) => policy.clone(),
    }
}
