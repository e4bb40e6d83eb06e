//! The goal and the limits, shared by every subcommand that simulates.

use anyhow::{Context, Result};
use dpm_sim::device::Description;
use dpm_sim::units::{self, Unit};
use dpm_sim::{Scenario, Trace};
use dpm_traits::{Duration, Goal, Limits};

#[derive(clap::Args)]
#[command(next_help_heading = "Goal (at most one)")]
#[group(skip)]
pub struct GoalArgs {
    /// What a second of one request's waiting is worth, such as 2mJ/s
    #[arg(long, group = "goal", value_name = "J_PER_S", value_parser = units::price, allow_negative_numbers = true)]
    price: Option<f64>,
    /// The weight of mean latency against mean power, from 0 to 1
    #[arg(long, group = "goal", value_name = "SHARE", value_parser = units::share, allow_negative_numbers = true)]
    weight: Option<f64>,
    /// The mean latency not to exceed, such as 2min
    #[arg(long, group = "goal", value_name = "TIME", value_parser = units::duration, allow_negative_numbers = true)]
    mean_latency: Option<Duration>,
    /// The mean power not to exceed, such as 1mW, or 50uA at the supply voltage
    #[arg(long, group = "goal", value_name = "POWER", value_parser = power, allow_negative_numbers = true)]
    mean_power: Option<(f64, Unit)>,
    /// The span over which a mean is held [default: a day]
    #[arg(long, requires = "goal", value_name = "TIME", value_parser = units::duration, allow_negative_numbers = true)]
    pub horizon: Option<Duration>,
}

fn power(text: &str) -> Result<(f64, Unit), units::Error> {
    units::parse(text, &[Unit::Watt, Unit::Ampere])
}

/// Watts or joules, from a figure that may be a current or a charge.
pub fn at_supply((value, unit): (f64, Unit), supply_v: Option<f64>) -> Option<f64> {
    match unit {
        Unit::Ampere | Unit::Coulomb => supply_v.map(|volts| value * volts),
        _ => Some(value),
    }
}

impl GoalArgs {
    pub fn goal(&self, supply_v: Option<f64>) -> Result<Option<Goal>> {
        let watts = |power| {
            at_supply(power, supply_v)
                .context("there is no supply voltage, so give --mean-power in W")
        };
        let latency_s = self.mean_latency.map(Duration::as_secs_f64);
        let power_w = self.mean_power.map(watts).transpose()?;
        let goal = (self.price.map(Goal::price))
            .or(self.weight.map(Goal::weight))
            .or(latency_s.map(Goal::mean_latency))
            .or(power_w.map(Goal::mean_power));
        Ok(goal
            .transpose()?
            .map(|goal| goal.with_horizon(self.horizon.unwrap_or(goal.horizon()))))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// How long the oldest request may be kept waiting on purpose [default: 0]
    #[arg(long, value_name = "TIME", value_parser = units::duration, allow_negative_numbers = true)]
    pub hold: Option<Duration>,
    /// The longest time from an arrival until the device is awake
    #[arg(long, value_name = "TIME", value_parser = units::duration, allow_negative_numbers = true)]
    max_wait: Option<Duration>,
    /// The most sleeps a day [default: the device's rating, if it has one]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    cycles_per_day: Option<u32>,
    /// The least time awake after each wake
    #[arg(long, value_name = "TIME", value_parser = units::duration, allow_negative_numbers = true)]
    min_awake: Option<Duration>,
    /// Take the gaps as one caller's pauses between an answer and its next request
    #[arg(long)]
    pub blocking: bool,
}

impl LimitArgs {
    pub fn limits(&self) -> Limits {
        let limits = Limits::new()
            .with_hold(self.hold.unwrap_or_default())
            .with_max_wait(self.max_wait)
            .with_min_awake(self.min_awake.unwrap_or_default());
        self.cycles_per_day
            .map_or(limits, |cycles| limits.with_cycles_per_day(Some(cycles)))
    }

    pub fn scenario<'a>(&self, description: &'a Description, trace: &'a Trace) -> Scenario<'a> {
        let mut scenario = Scenario::new(&description.device, trace).with_limits(self.limits());
        scenario.capacity = description.capacity;
        scenario.blocking = self.blocking;
        scenario
    }
}
