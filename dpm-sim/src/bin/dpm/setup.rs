//! From the arguments of `run` and `compare` to a board, its traffic and a goal that it can meet.

use crate::devices::{DeviceOrBoardArgs, built_in_board};
use crate::log_args::{Input, LogArgs};
use crate::report::words::life;
use crate::setup_args::{GoalArgs, LimitArgs};
use anyhow::{Context, Result, bail, ensure};
use dpm_sim::board::{Board, BoardScenario, solar_traffic, tracker_traffic};
use dpm_sim::text::{printable, watts};
use dpm_sim::units;
use dpm_traits::{Duration, Goal, Target};
use std::fs::File;
use std::path::Path;

/// The days of traffic that stand in for a board's log.
const SYNTHETIC_DAYS: u32 = 14;

#[derive(clap::Args)]
pub struct SetupArgs {
    #[command(flatten)]
    hardware: DeviceOrBoardArgs,
    /// The time after which the log's traffic repeats [default: its span plus its mean gap]
    #[arg(long, value_name = "TIME", value_parser = units::duration, allow_negative_numbers = true)]
    duration: Option<Duration>,
    /// Exit with an error if a goal or a deadline is missed, or a request is lost
    #[arg(long)]
    pub check: bool,
    /// Seeds the policies that explore
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    log: LogArgs,
    #[command(flatten)]
    goal: GoalArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

impl SetupArgs {
    /// The board; a device is one of a single part.
    pub fn board(&self) -> Result<Board> {
        let Some(path) = &self.hardware.board else {
            return Ok(Board::of_device(self.hardware.load()?));
        };
        let name = printable(&path.to_string_lossy());
        let board = match built_in_board(&name) {
            Some(text) => Board::read(text.as_bytes(), &name, Path::new(""))?,
            None => {
                let file = File::open(path).with_context(|| {
                    format!("{name} is not a built-in board (tracker, solar), nor a file that can be opened")
                })?;
                Board::read(file, &name, path.parent().unwrap_or(Path::new("")))?
            }
        };
        if let Some(harvest) = &board.harvest {
            (harvest.warnings.iter())
                .for_each(|warning| eprintln!("note: {}: {warning}", harvest.name));
        }
        Ok(board)
    }

    pub fn scenario(&self, board: Board) -> Result<(BoardScenario, Input)> {
        let names = Vec::from_iter(board.parts.iter().map(|part| part.name.clone()));
        let (input, period) = match board.is_device() {
            true => (self.log.load()?, None),
            false => match self.log.load_parts(names.clone())? {
                Some(input) => (input, None),
                None => (synthetic(&names)?, Some(Duration::DAY * SYNTHETIC_DAYS)),
            },
        };
        let named = || input.name.clone();
        let mut scenario = BoardScenario::new(board, &input.trace).with_context(named)?;
        if let Some(period) = self.duration.or(period) {
            scenario = scenario.with_period(period).with_context(named)?;
        }
        scenario.limits = self.limits.limits();
        (scenario.blocking, scenario.seed) = (self.limits.blocking, self.seed);
        Ok((scenario, input))
    }

    /// The goal, unless none is given. One that a board cannot meet is an error.
    pub fn goal(&self, scenario: &BoardScenario) -> Result<Option<Goal>> {
        let board = scenario.board();
        if let Some(wanted) = self.hardware.battery_life {
            ensure!(
                board.harvest.is_none(),
                "{} has a harvest, so it has no battery life to keep; leave the goal out",
                board.name
            );
            let battery = board.battery.with_context(|| {
                format!("--battery-life needs a battery in {}, such as battery = {{ capacity = \"2000 mAh\" }}", board.name)
            })?;
            let most_w = battery.mean_power_w(wanted.as_secs_f64());
            require_reach(
                scenario,
                most_w,
                &format!("last {}", life(wanted.as_secs_f64())),
            )?;
            let horizon = self.goal.horizon.unwrap_or(Duration::DAY);
            return Ok(Some(Goal::mean_power(most_w)?.with_horizon(horizon)));
        }
        let goal = self.goal.goal(board.supply_v)?;
        match goal
            .filter(|_| !board.is_device())
            .map(|goal| goal.target())
        {
            None | Some(Target::Price(_)) => {}
            Some(Target::MeanPower(most)) => {
                let most_w = most.as_watts();
                require_reach(scenario, most_w, &format!("keep to {}", watts(most_w)))?;
            }
            Some(_) => bail!(
                "a board's goal is --price, --mean-power or --battery-life; to bound latency, give requests deadlines"
            ),
        }
        Ok(goal)
    }
}

/// The traffic of a built-in board, which also suits a copy of its file with other figures.
fn synthetic(parts: &[String]) -> Result<Input> {
    let traces = [
        ("tracker", tracker_traffic as fn(_, _) -> _),
        ("solar", solar_traffic),
    ];
    let (name, trace) = (traces.into_iter())
        .map(|(name, traffic)| (name, traffic(SYNTHETIC_DAYS, 0)))
        .find(|(_, trace)| trace.part_names().iter().all(|name| parts.contains(name)))
        .context("a board needs a log, with a `part` column that says what each request is for")?;
    eprintln!("No log given: using two weeks of synthetic {name} traffic.");
    Ok(Input::synthetic(format!("synthetic {name} traffic"), trace))
}

fn require_reach(scenario: &BoardScenario, most_w: f64, aim: &str) -> Result<()> {
    let Some(least_w) = scenario.least_power_over(most_w)? else {
        return Ok(());
    };
    let board = scenario.board();
    let lasting = board.battery.map_or(String::new(), |battery| {
        format!(", for a battery life of {}", life(battery.life_s(least_w)))
    });
    let skipping = match scenario.has_optional() {
        true => ", even with no optional work",
        false => "",
    };
    bail!(
        "{} cannot {aim} with this traffic{skipping}. The best that it can do is a mean power of {}{lasting}. \
         `dpm compare` with no goal lists the changes that would help",
        board.name,
        watts(least_w),
    )
}
