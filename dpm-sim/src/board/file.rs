//! Makes a board from its file.

use super::description::{Battery, Board, Harvest, OwnLimits, Part, Regulator};
use super::managed_device::redrawn;
use super::schema::{BatteryTable, DeviceEntry, File, HarvestTable, PartTable};
use super::sunlight::{SYNTHETIC_SUN, synthetic_sun};
use crate::device::figures::{Figure, Figures};
use crate::device::{self, Description, document};
use crate::text::{printable, quoted};
use crate::{InputError, PolicySpec, units};
use dpm_log::input::Problem;
use dpm_traits::{ConfigError, Power};
use std::fs;
use std::io::Read;
use std::path::Path;
use toml::Spanned;

/// The most parts that a board may have, rails included.
pub const MAX_PARTS: usize = 64;

impl Board {
    /// Reads a board file. Errors call it `name`, which is also the board's if it gives none. Paths
    /// in it are relative to `folder`.
    ///
    /// # Errors
    ///
    /// As for [`Description::read`], and if a part's device, rail or policy is unknown, rails form a
    /// circle, or there are more than [`MAX_PARTS`]. The error names the file and the line.
    pub fn read(mut input: impl Read, name: &str, folder: &Path) -> Result<Self, InputError> {
        read(&mut input, name, folder).map_err(|problem| problem.in_file(name))
    }
}

fn read(input: &mut dyn Read, name: &str, folder: &Path) -> Result<Board, Problem> {
    let text = document::text(input, "board")?;
    let file: File = document::parse(&text)?;
    let figures = Figures::new(&text).with_supply(file.supply.as_ref())?;
    let mut tables = Vec::from_iter(&file.parts);
    tables.sort_by_key(|(name, _)| name.span().start);
    if tables.is_empty() {
        return Err(Problem::new("a board needs a part, such as [parts.modem]"));
    }
    if let Some((extra, _)) = tables.get(MAX_PARTS) {
        let cause = format!("a board may have at most {MAX_PARTS} parts");
        return Err(figures.fault(extra.span(), cause));
    }
    let reader = PartReader {
        figures: &figures,
        folder,
        names: Vec::from_iter(tables.iter().map(|(name, _)| name.get_ref().as_str())),
    };
    let parts = tables.iter().map(|(name, table)| reader.part(name, table));
    let battery = file.battery.as_ref().map(|table| battery(table, &figures));
    let harvest = (file.harvest.as_ref()).map(|table| reader.harvest(table, battery.is_some()));
    let mut board = Board {
        name: document::title(file.name.as_deref(), name),
        supply_v: figures.supply_v,
        baseline_w: file
            .baseline
            .as_ref()
            .map_or(Ok(0.0), |figure| steady_w(figure, "baseline", &figures))?,
        battery: battery.transpose()?,
        harvest: harvest.transpose()?,
        parts: parts.collect::<Result<_, _>>()?,
        is_device: false,
    };
    for (index, (_, table)) in tables.iter().enumerate() {
        if let Some((on, circle)) = table.on.as_ref().zip(circle(&board, index)) {
            return Err(figures.fault(on.span(), format!("the rails form a circle: {circle}")));
        }
    }
    for (index, (name, _)) in tables.iter().enumerate() {
        add_quiescent(&mut board, index)
            .map_err(|error| figures.fault(name.span(), format!("with its regulator, {error}")))?;
    }
    Ok(board)
}

/// A regulator draws for as long as its part has power: always, or while its rail is on.
fn add_quiescent(board: &mut Board, index: usize) -> Result<(), ConfigError> {
    let quiescent_w = board.parts[index].regulator.quiescent_w;
    match board.parts[index].rail {
        None => board.baseline_w += quiescent_w,
        Some(rail) => {
            let device = &mut board.parts[rail].description.device;
            *device = redrawn(device, 1.0, quiescent_w, 0.0)?;
        }
    }
    Ok(())
}

/// The way from the part at `index` along its rails back to itself, if there is one.
fn circle(board: &Board, index: usize) -> Option<String> {
    let length = board
        .rails_of(index)
        .take(MAX_PARTS)
        .position(|rail| rail == index)?;
    let way = [index]
        .into_iter()
        .chain(board.rails_of(index).take(length + 1));
    Some(Vec::from_iter(way.map(|part| board.parts[part].name.as_str())).join(" is on "))
}

fn steady_w(figure: &Figure, key: &str, figures: &Figures<'_>) -> Result<f64, Problem> {
    let watts = figures.watts(figure, key)?;
    if watts > Power::from_picowatts(u64::MAX).as_watts() {
        return Err(figures.fault(figure.span(), format!("{key} is too large")));
    }
    Ok(watts)
}

fn battery(table: &BatteryTable, figures: &Figures<'_>) -> Result<Battery, Problem> {
    let capacity = &table.capacity;
    let capacity_j = figures.joules(capacity, "battery.capacity")?;
    if !capacity_j.is_normal() || Figures::is_bare(capacity) {
        let cause = "battery.capacity must be more than zero and have a unit, like \"2000 mAh\"";
        return Err(figures.fault(capacity.span(), cause));
    }
    let self_discharge = table.self_discharge.as_ref().map_or(Ok(0.0), |figure| {
        let cause = "battery.self_discharge must be a percentage per time, like \"3 %/year\"";
        let rate = figure.get_ref().as_str().and_then(share_per_second);
        rate.ok_or_else(|| figures.fault(figure.span(), cause))
    })?;
    Ok(Battery {
        capacity_j,
        self_discharge,
        usable: share(&table.usable, "battery.usable", 0.01, figures)?.unwrap_or(1.0),
        charge: share(&table.charge, "battery.charge", 0.0, figures)?.unwrap_or(1.0),
    })
}

fn share(
    figure: &Option<Figure>,
    key: &str,
    least: f64,
    figures: &Figures<'_>,
) -> Result<Option<f64>, Problem> {
    let read = |figure: &Figure| {
        let value = figure.get_ref();
        let number = value
            .as_float()
            .or(value.as_integer().map(|whole| whole as f64));
        let share = number.or_else(|| units::share(value.as_str()?).ok());
        let share = share.filter(|share| (least..=1.0).contains(share));
        let cause = format!("{key} must be a share from {} % to 100 %", 100.0 * least);
        share.ok_or_else(|| figures.fault(figure.span(), cause))
    };
    figure.as_ref().map(read).transpose()
}

fn share_per_second(text: &str) -> Option<f64> {
    let (share, unit) = text.split_once('/').or_else(|| text.split_once(" per "))?;
    let is_clear = share.contains('%') && unit.trim().starts_with(char::is_alphabetic);
    let period = units::duration(&format!("1 {unit}")).ok()?;
    let rate = units::share(share).ok()? / period.as_secs_f64();
    (is_clear && rate.is_finite()).then_some(rate)
}

struct PartReader<'a> {
    figures: &'a Figures<'a>,
    folder: &'a Path,
    names: Vec<&'a str>,
}

impl PartReader<'_> {
    fn part(&self, key: &Spanned<String>, table: &PartTable) -> Result<Part, Problem> {
        let name = key.get_ref();
        if name.is_empty() || name.trim() != printable(name) {
            let cause = "a part's name must be visible text, with no space at either end";
            return Err(self.figures.fault(key.span(), cause));
        }
        let duration = |figure: &Option<Figure>, key| {
            let duration = figure
                .as_ref()
                .map(|figure| self.figures.duration(figure, key));
            duration.transpose()
        };
        let mut description = self.device(name, &table.device)?;
        let regulator = self.regulator(table, description.supply_v)?;
        description.device = redrawn(&description.device, 1.0 / regulator.efficiency, 0.0, 0.0)
            .map_err(|error| (self.figures).fault(key.span(), format!("at the cell, {error}")))?;
        Ok(Part {
            name: name.clone(),
            description,
            regulator,
            names_policy: table.policy.is_some(),
            policy: table
                .policy
                .as_ref()
                .map_or(Ok(PolicySpec::ShadowQ), |name| self.policy(name))?,
            rail: table.on.as_ref().map(|on| self.rail(on)).transpose()?,
            limits: OwnLimits {
                hold: duration(&table.hold, "hold")?,
                max_wait: duration(&table.max_wait, "max_wait")?,
                min_awake: duration(&table.min_awake, "min_awake")?,
                cycles_per_day: table.cycles_per_day,
            },
        })
    }

    fn regulator(&self, table: &PartTable, supply_v: Option<f64>) -> Result<Regulator, Problem> {
        let mut regulator = Regulator::between(self.figures.supply_v, supply_v);
        let Some(table) = &table.regulator else {
            return Ok(regulator);
        };
        if let Some(share) = share(
            &table.efficiency,
            "regulator.efficiency",
            0.01,
            self.figures,
        )? {
            (regulator.efficiency, regulator.is_guessed) = (share, false);
        }
        if let Some(figure) = &table.quiescent {
            regulator.quiescent_w = steady_w(figure, "regulator.quiescent", self.figures)?;
        }
        Ok(regulator)
    }

    fn harvest(&self, table: &HarvestTable, has_battery: bool) -> Result<Harvest, Problem> {
        let fault = |cause| self.figures.fault(table.file.span(), cause);
        if !has_battery {
            let cause = "a harvest needs a store, such as battery = { capacity = \"400 J\" }";
            return Err(fault(cause.into()));
        }
        let mut harvest = match table.file.get_ref().as_str() {
            SYNTHETIC_SUN => synthetic_sun(),
            name => {
                let (shown, file) = self.open(name).map_err(fault)?;
                let read = dpm_log::harvest::read(file, &shown, self.figures.supply_v)
                    .map_err(|error| fault(format!("in {error}")))?;
                let mut harvest = Harvest::new(shown, read.steps, read.duration);
                harvest.warnings = read.warnings;
                harvest
            }
        };
        if let Some(scale) = &table.scale {
            harvest.scale = *scale.get_ref();
            if !(harvest.scale > 0.0 && harvest.mean_power_w().is_finite()) {
                let cause = "harvest.scale must be a number over zero";
                return Err(self.figures.fault(scale.span(), cause));
            }
        }
        Ok(harvest)
    }

    /// The file at a path relative to the board's, and what to call it.
    fn open(&self, name: &str) -> Result<(String, fs::File), String> {
        let path = self.folder.join(name);
        let shown = printable(&path.to_string_lossy());
        match fs::File::open(&path) {
            Ok(file) => Ok((shown, file)),
            Err(error) => Err(format!("{shown} cannot be opened: {error}")),
        }
    }

    fn device(&self, part: &str, entry: &Spanned<DeviceEntry>) -> Result<Description, Problem> {
        let name = match entry.get_ref() {
            DeviceEntry::Named(name) => name,
            DeviceEntry::Inline(file) => return device::file::describe(file, self.figures, part),
        };
        if let Some(preset) = Description::preset(name) {
            return Ok(preset);
        }
        let fault = |cause| self.figures.fault(entry.span(), cause);
        let (shown, file) = self.open(name).map_err(|cause| {
            let (name, presets) = (quoted(name), device::preset_names());
            fault(format!(
                "{name} is not a device preset ({presets}), and {cause}"
            ))
        })?;
        Description::read(file, &shown).map_err(|error| fault(format!("in {error}")))
    }

    fn rail(&self, on: &Spanned<String>) -> Result<usize, Problem> {
        let place = self.names.iter().position(|name| name == on.get_ref());
        place.ok_or_else(|| {
            let (name, names) = (quoted(on.get_ref()), printable(&self.names.join(", ")));
            let cause = format!("the board has no part {name}; its parts are {names}");
            self.figures.fault(on.span(), cause)
        })
    }

    fn policy(&self, name: &Spanned<String>) -> Result<PolicySpec, Problem> {
        let text = match name.get_ref().strip_prefix("controller:") {
            Some(path) => format!("controller:{}", self.folder.join(path).display()),
            None => name.get_ref().clone(),
        };
        text.parse::<PolicySpec>().map_err(|error| {
            self.figures
                .fault(name.span(), printable(&error.to_string()))
        })
    }
}
