//! Makes a device from its file.

use super::Description;
use super::figures::Figures;
use super::schema::{File, Rating, State};
use crate::text::{printable, quoted};
use dpm_log::input::{Problem, decoded};
use dpm_traits::{ConfigError, Device};
use std::io::Read;
use toml::Spanned;

/// The largest device file, in bytes.
const MAX_FILE_BYTES: usize = 1 << 16;

pub(super) fn read(input: &mut dyn Read, name: &str) -> Result<Description, Problem> {
    let mut bytes = Vec::new();
    decoded(input)
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Problem::new(format!(
            "this is too large for a device file: the limit is {MAX_FILE_BYTES} bytes"
        )));
    }
    // Text pasted from a datasheet has no-break spaces, which look no different.
    let text = String::from_utf8_lossy(&bytes).replace('\u{a0}', " ");
    let file = File::parse(&text)?;
    let figures = Figures::new(&text, file.supply.as_ref())?;
    if let Some(capacity) = file
        .capacity
        .as_ref()
        .filter(|capacity| *capacity.get_ref() == 0)
    {
        return Err(figures.fault(capacity.span(), "capacity must be at least 1"));
    }
    Ok(Description {
        name: printable(file.name.as_deref().unwrap_or(name)),
        device: device(&file, &figures)?,
        state_names: state_names(&file, &figures)?,
        capacity: file.capacity.map(Spanned::into_inner),
        supply_v: figures.supply_v,
    })
}

fn device(file: &File, figures: &Figures<'_>) -> Result<Device, Problem> {
    let mut builder = Device::builder()
        .idle_watts(figures.watts(&file.idle, "idle")?)
        .busy_watts(figures.watts(&file.busy, "busy")?)
        .service_secs(figures.seconds(&file.service, "service")?)
        .deepens_asleep(file.deepens_asleep);
    for state in file.sleep.iter().map(Spanned::get_ref) {
        let entry = state
            .entry
            .as_ref()
            .map(|entry| figures.transition(entry, "entry"));
        let (entry_secs, entry_joules) = entry.transpose()?.unwrap_or_default();
        let (wake_secs, wake_joules) = figures.transition(&state.wake, "wake")?;
        builder = builder
            .sleep_watts(figures.watts(&state.power, "sleep.power")?)
            .entry_secs(entry_secs)
            .entry_joules(entry_joules)
            .wake_secs(wake_secs)
            .wake_joules(wake_joules);
    }
    if let Some(cycles) = cycles_per_day(file, figures)? {
        builder = builder.cycles_per_day(cycles);
    }
    builder
        .build()
        .map_err(|error| locate(file, figures, error))
}

fn cycles_per_day(file: &File, figures: &Figures<'_>) -> Result<Option<u32>, Problem> {
    let Some(rating) = &file.rating else {
        return Ok(file.cycles_per_day.clone().map(Spanned::into_inner));
    };
    let Rating { cycles, lifetime } = rating.get_ref();
    let days = figures.seconds(lifetime, "rating.lifetime")? / 86_400.0;
    let per_day = *cycles as f64 / days;
    let cause = match () {
        () if file.cycles_per_day.is_some() => "give rating or cycles_per_day, not both",
        // A lifetime of 5 seconds, meant as years, would lift the budget.
        () if days < 1.0 => "rating.lifetime must be at least a day, such as \"5 years\"",
        () if per_day < 1.0 => "rating must allow at least one cycle a day",
        () => return Ok(Some(per_day as u32)),
    };
    Err(figures.fault(rating.span(), cause))
}

fn state_names(file: &File, figures: &Figures<'_>) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    for (number, state) in (1..).zip(&file.sleep) {
        let name = state
            .get_ref()
            .name
            .as_deref()
            .map_or(format!("s{number}"), printable);
        if names.contains(&name) {
            return Err(figures.fault(
                state.span(),
                format!("two sleep states are named {}", quoted(name)),
            ));
        }
        names.push(name);
    }
    Ok(names)
}

/// Restates the builder's complaint with the file's key and line.
fn locate(file: &File, figures: &Figures<'_>, error: ConfigError) -> Problem {
    let state = error
        .depth()
        .and_then(|depth| file.sleep.get(usize::from(depth)));
    let entry = |state: &Spanned<State>| {
        state
            .get_ref()
            .entry
            .as_ref()
            .map_or(state.span(), Spanned::span)
    };
    let (key, span) = match (error.field(), state) {
        ("idle_watts", _) => ("idle", Some(file.idle.span())),
        ("busy_watts", _) => ("busy", Some(file.busy.span())),
        ("service_secs", _) => ("service", Some(file.service.span())),
        ("sleep_watts", _) => (
            "sleep.power",
            state.map(|state| state.get_ref().power.span()),
        ),
        ("entry_secs", Some(state)) => ("entry.time", Some(entry(state))),
        ("entry_joules", Some(state)) => ("entry.energy", Some(entry(state))),
        ("wake_secs", Some(state)) => ("wake.time", Some(state.get_ref().wake.span())),
        ("wake_joules", Some(state)) => ("wake.energy", Some(state.get_ref().wake.span())),
        (field, _) => (field, None),
    };
    let cause = format!("{key} {}", error.problem());
    match span {
        Some(span) => figures.fault(span, cause),
        None => Problem::new(cause),
    }
}
