//! Makes a board from its file.

use super::description::{Battery, Board, OwnLimits, Part};
use super::schema::{BatteryTable, DeviceEntry, File, PartTable};
use crate::device::figures::{Figure, Figures};
use crate::device::{self, Description, document};
use crate::text::{printable, quoted};
use crate::{InputError, PolicySpec, units};
use dpm_log::input::Problem;
use dpm_traits::Power;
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
    let board = Board {
        name: document::title(file.name.as_deref(), name),
        supply_v: figures.supply_v,
        baseline_w: file
            .baseline
            .as_ref()
            .map_or(Ok(0.0), |figure| baseline(figure, &figures))?,
        battery: battery.transpose()?,
        parts: parts.collect::<Result<_, _>>()?,
    };
    for (index, (_, table)) in tables.iter().enumerate() {
        if let Some((on, circle)) = table.on.as_ref().zip(circle(&board, index)) {
            return Err(figures.fault(on.span(), format!("the rails form a circle: {circle}")));
        }
    }
    Ok(board)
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

fn baseline(figure: &Figure, figures: &Figures<'_>) -> Result<f64, Problem> {
    let watts = figures.watts(figure, "baseline")?;
    if watts > Power::from_picowatts(u64::MAX).as_watts() {
        return Err(figures.fault(figure.span(), "baseline is too large"));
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
    })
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
        Ok(Part {
            name: name.clone(),
            description: self.device(name, &table.device)?,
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

    fn device(&self, part: &str, entry: &Spanned<DeviceEntry>) -> Result<Description, Problem> {
        let name = match entry.get_ref() {
            DeviceEntry::Named(name) => name,
            DeviceEntry::Inline(file) => return device::file::describe(file, self.figures, part),
        };
        if let Some(preset) = Description::preset(name) {
            return Ok(preset);
        }
        let fault = |cause| self.figures.fault(entry.span(), cause);
        let path = self.folder.join(name);
        let shown = printable(&path.to_string_lossy());
        let file = fs::File::open(&path).map_err(|error| {
            let (name, presets) = (quoted(name), device::preset_names());
            fault(format!(
                "{name} is not a device preset ({presets}), and {shown} cannot be opened: {error}"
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
