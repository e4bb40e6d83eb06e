//! From the arguments to a board, its traffic and a goal that it can meet.

use super::words::life;
use crate::devices::DeviceOrBoardArgs;
use crate::log_args::{Input, LogArgs};
use crate::setup_args::{GoalArgs, LimitArgs};
use anyhow::{Context, Result, bail};
use dpm_sim::board::{Board, BoardScenario, tracker, tracker_traffic};
use dpm_sim::text::{printable, watts};
use dpm_traits::{Duration, Goal, Target};
use std::fs::File;
use std::path::Path;

const TRACKER: &str = "tracker";

pub fn board(path: &Path) -> Result<Board> {
    if path == Path::new(TRACKER) {
        return Ok(tracker());
    }
    let name = printable(&path.to_string_lossy());
    let file = File::open(path).with_context(|| {
        format!("{name} is not the built-in board `{TRACKER}`, nor a file that can be opened")
    })?;
    Ok(Board::read(
        file,
        &name,
        path.parent().unwrap_or(Path::new("")),
    )?)
}

pub fn scenario(
    board: Board,
    log: &LogArgs,
    limits: &LimitArgs,
    seed: u64,
) -> Result<(BoardScenario, Input)> {
    let names = Vec::from_iter(board.parts.iter().map(|part| part.name.clone()));
    let input = match log.load_parts(names.clone())? {
        Some(input) => input,
        None => synthetic(&names)?,
    };
    let mut scenario =
        BoardScenario::new(board, &input.trace).with_context(|| input.name.clone())?;
    (scenario.limits, scenario.blocking, scenario.seed) = (limits.limits(), limits.blocking, seed);
    Ok((scenario, input))
}

/// The tracker's traffic, which also suits a copy of its file with other figures.
fn synthetic(parts: &[String]) -> Result<Input> {
    let trace = tracker_traffic(14, 0);
    if !trace.part_names().iter().all(|name| parts.contains(name)) {
        bail!("a board needs a log, with a `part` column that says what each request is for");
    }
    eprintln!("No log given: using two weeks of synthetic tracker traffic.");
    Ok(Input {
        name: "synthetic tracker traffic".into(),
        trace,
        intervals: Vec::new(),
        reading: Vec::new(),
        warnings: Vec::new(),
    })
}

/// The goal, unless none is given. One that the board cannot meet is an error.
pub fn goal(
    scenario: &BoardScenario,
    args: &GoalArgs,
    hardware: &DeviceOrBoardArgs,
) -> Result<Option<Goal>> {
    let board = scenario.board();
    if let Some(life) = hardware.battery_life {
        let battery = board.battery.with_context(|| {
            format!("--battery-life needs a battery in {}, such as battery = {{ capacity = \"2000 mAh\" }}", board.name)
        })?;
        let most_w = battery.mean_power_w(life.as_secs_f64());
        require_reach(
            scenario,
            most_w,
            &format!("last {}", self::life(life.as_secs_f64())),
        )?;
        return Ok(Some(
            Goal::mean_power(most_w)?.with_horizon(args.horizon.unwrap_or(Duration::DAY)),
        ));
    }
    let goal = args.goal(board.supply_v)?;
    match goal.map(|goal| goal.target()) {
        None | Some(Target::Price(_)) => {}
        Some(Target::MeanPower(most)) => {
            require_reach(
                scenario,
                most.as_watts(),
                &format!("keep to {}", watts(most.as_watts())),
            )?;
        }
        Some(_) => bail!(
            "a board's goal is --price, --mean-power or --battery-life; to bound latency, give requests deadlines"
        ),
    }
    Ok(goal)
}

fn require_reach(scenario: &BoardScenario, most_w: f64, aim: &str) -> Result<()> {
    let Some(least_w) = scenario.least_power_over(most_w)? else {
        return Ok(());
    };
    let board = scenario.board();
    let lasting = board.battery.map_or(String::new(), |battery| {
        format!(", for a battery life of {}", life(battery.life_s(least_w)))
    });
    bail!(
        "{} cannot {aim} with this traffic. The best that it can do is a mean power of {}{lasting}. \
         `dpm compare` with no goal lists the changes that would help",
        board.name,
        watts(least_w),
    )
}
