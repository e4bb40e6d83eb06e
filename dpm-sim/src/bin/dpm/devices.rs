//! `dpm devices`, and the flags `--device` and `--board`.

use crate::table::Table;
use anyhow::{Context, Result};
use dpm_sim::board::{SOLAR, TRACKER};
use dpm_sim::device::{Description, PRESETS, preset_names};
use dpm_sim::text::{printable, seconds, watts};
use dpm_sim::units;
use dpm_traits::Duration;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// A preset (see `dpm devices`), or a device file in TOML
    #[arg(long, value_name = "NAME|FILE")]
    device: PathBuf,
}

impl DeviceArgs {
    pub fn new(device: PathBuf) -> Self {
        Self { device }
    }

    pub fn load(&self) -> Result<Description> {
        load(&self.device)
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("hardware").required(true))]
pub struct DeviceOrBoardArgs {
    /// A preset (see `dpm devices`), or a device file in TOML
    #[arg(long, group = "hardware", value_name = "NAME|FILE")]
    device: Option<PathBuf>,
    /// A board file in TOML, or the synthetic `tracker` or `solar`
    #[arg(long, group = "hardware", value_name = "FILE")]
    pub board: Option<PathBuf>,
    /// How long a board's battery must last, such as 3years
    #[arg(long, group = "goal", conflicts_with = "device", value_name = "TIME", value_parser = life, help_heading = "Goal (at most one)")]
    pub battery_life: Option<Duration>,
}

impl DeviceOrBoardArgs {
    pub fn load(&self) -> Result<Description> {
        load(self.device.as_deref().context("--device is required")?)
    }
}

fn life(text: &str) -> Result<Duration> {
    // A bare 3 would be seconds, which any board outlasts.
    let life = units::duration(text)?;
    let is_clear = text.trim().parse::<f64>().is_err() && !life.is_zero();
    is_clear
        .then_some(life)
        .context("give a time with its unit, such as 3years")
}

fn load(path: &Path) -> Result<Description> {
    let name = printable(&path.to_string_lossy());
    if let Some(preset) = Description::preset(&name) {
        return Ok(preset);
    }
    let file = File::open(path)
        .with_context(|| format!("{}, nor a file that can be opened", no_preset(&name)))?;
    Ok(Description::read(file, &name)?)
}

/// The file of the built-in board with this name.
pub fn built_in_board(name: &str) -> Option<&'static str> {
    match name {
        "tracker" => Some(TRACKER),
        "solar" => Some(SOLAR),
        _ => None,
    }
}

fn no_preset(name: &str) -> String {
    format!("{name} is not a device preset ({})", preset_names())
}

#[derive(clap::Args)]
pub struct Args {
    /// Print this preset's file, with its source and assumptions; or that of the board `tracker` or `solar`
    preset: Option<String>,
    /// Print a preset or a device file as a header for C firmware
    #[arg(long, value_name = "NAME|FILE", conflicts_with = "preset")]
    c: Option<PathBuf>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    if let Some(device) = &args.c {
        return Ok(out.write_all(load(device)?.to_c().as_bytes())?);
    }
    if let Some(wanted) = &args.preset {
        let preset = PRESETS.iter().find(|(name, _)| name == wanted);
        let text = (preset.map(|&(_, text)| text).or(built_in_board(wanted)))
            .with_context(|| no_preset(&printable(wanted)))?;
        return Ok(out.write_all(text.as_bytes())?);
    }
    let mut table = Table::new([
        "preset",
        "busy",
        "idle",
        "tail",
        "state",
        "asleep",
        "wake",
        "break-even",
        "cycles a day",
    ]);
    for (name, text) in PRESETS {
        let Description {
            device,
            state_names,
            ..
        } = Description::read(text.as_bytes(), name)?;
        let mut awake = [
            name.to_string(),
            watts(device.busy_power().as_watts()),
            watts(device.idle_power().as_watts()),
            match device.tail() {
                Duration::ZERO => String::new(),
                tail => seconds(tail.as_secs_f64()),
            },
        ];
        for (state, state_name) in device.sleep_states().iter().zip(state_names) {
            let mut row = std::mem::take(&mut awake).to_vec();
            row.extend([state_name, watts(state.power.as_watts())]);
            row.extend([state.wake.time, state.break_even].map(|time| seconds(time.as_secs_f64())));
            row.push(
                device
                    .cycles_per_day()
                    .map_or(String::new(), |cycles| cycles.to_string()),
            );
            table.rows.push(row);
        }
    }
    Ok(write!(out, "{table}")?)
}
