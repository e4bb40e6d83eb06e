//! Makes a device from its file.

use super::description::Description;
use super::document;
use super::figures::Figures;
use super::schema::{self, File, Rating, State, Transition, Wakes};
use crate::InputError;
use crate::text::{printable, quoted};
use dpm_log::input::Problem;
use dpm_traits::{Activity, ConfigError, Device, DeviceBuilder};
use std::io::Read;
use std::ops::Range;
use toml::Spanned;

impl Description {
    /// Reads a device file. Errors call it `name`, which is also the device's if it gives none.
    ///
    /// # Errors
    ///
    /// If the file is not TOML, exceeds 64 KiB, has an unknown key or a newer version,
    /// or has a figure that is missing or makes no sense. The error names the key and its line.
    pub fn read(mut input: impl Read, name: &str) -> Result<Self, InputError> {
        read(&mut input, name).map_err(|problem| problem.in_file(name))
    }
}

fn read(input: &mut dyn Read, name: &str) -> Result<Description, Problem> {
    let text = document::text(input, "device")?;
    describe(&document::parse(&text)?, &Figures::new(&text), name)
}

/// The device that a file, or a table in a board's file, describes.
pub(crate) fn describe(
    file: &File,
    figures: &Figures<'_>,
    name: &str,
) -> Result<Description, Problem> {
    let figures = figures.with_supply(file.supply.as_ref())?;
    if let Some(capacity) = file
        .capacity
        .as_ref()
        .filter(|capacity| *capacity.get_ref() == 0)
    {
        return Err(figures.fault(capacity.span(), "capacity must be at least 1"));
    }
    Ok(Description {
        name: document::title(file.name.as_deref(), name),
        device: device(file, &figures)?,
        state_names: state_names(file, &figures)?,
        activity_names: Vec::from_iter(activities(file).map(|(name, _)| printable(name))),
        capacity: file.capacity.clone().map(Spanned::into_inner),
        supply_v: figures.supply_v,
    })
}

fn device(file: &File, figures: &Figures<'_>) -> Result<Device, Problem> {
    let mut builder = Device::builder()
        .idle_watts(figures.watts(&file.idle, "idle")?)
        .busy_watts(figures.watts(&file.busy, "busy")?)
        .service_secs(figures.seconds(&file.service, "service")?)
        .deepens_asleep(file.deepens_asleep);
    if let Some(tail) = &file.tail {
        builder = builder.tail_secs(figures.seconds(tail, "tail")?);
    }
    if let Some(timeout) = &file.transition_timeout {
        builder = builder.transition_timeout_secs(figures.seconds(timeout, "transition_timeout")?);
    }
    if let Some(back_off) = file.back_off.as_ref().map(Spanned::get_ref) {
        builder = builder.back_off_secs(
            figures.seconds(&back_off.first, "back_off.first")?,
            figures.seconds(&back_off.longest, "back_off.longest")?,
        );
    }
    if let Some(cycles) = cycles_per_day(file, figures)? {
        builder = builder.cycles_per_day(cycles);
    }
    for state in file.sleep.get_ref() {
        builder = add_state(builder, state.get_ref(), figures)?;
    }
    for (number, (name, activity)) in (0..).zip(activities(file)) {
        let number = Activity::new(number).ok_or_else(|| {
            figures.fault(
                activity.busy.span(),
                "a device can have at most four activities",
            )
        })?;
        let key = |key| format!("{key} of the activity {}", quoted(name));
        builder = builder.activity(
            number,
            figures.watts(&activity.busy, &key("busy"))?,
            figures.seconds(&activity.service, &key("service"))?,
        );
        // The builder cannot say which activity is at fault, so each is tried as it is added.
        if let Err(error) = builder.build()
            && error.field() == "activity"
        {
            let cause = format!("the activity {} {}", quoted(name), error.problem());
            return Err(figures.fault(activity.busy.span(), cause));
        }
    }
    builder
        .build()
        .map_err(|error| locate(file, figures, error))
}

/// In the order of the file, so that adding one at its end renumbers none.
fn activities(file: &File) -> impl Iterator<Item = (&String, &schema::Activity)> {
    let mut all = Vec::from_iter(&file.activities);
    all.sort_by_key(|(_, activity)| activity.busy.span().start);
    all.into_iter()
}

fn add_state(
    mut builder: DeviceBuilder,
    state: &State,
    figures: &Figures<'_>,
) -> Result<DeviceBuilder, Problem> {
    builder = builder.sleep_watts(figures.watts(&state.power, "sleep.power")?);
    if let Some(entry) = &state.entry {
        if let Some(after) = &entry.get_ref().after {
            return Err(figures.fault(after.span(), "only a wake can have an after"));
        }
        let (secs, joules) = cost(entry.get_ref(), entry.span(), "entry", figures)?;
        builder = builder.entry_secs(secs).entry_joules(joules);
    }
    if let Some(upkeep) = state.upkeep.as_ref().map(Spanned::get_ref) {
        builder = builder.upkeep(
            figures.seconds(&upkeep.every, "upkeep.every")?,
            figures.joules(&upkeep.energy, "upkeep.energy")?,
        );
    }
    if let Some(refresh) = &state.refresh {
        let (span, refresh) = (refresh.span(), refresh.get_ref());
        let wake = Transition {
            after: None,
            time: refresh.time.clone(),
            power: refresh.power.clone(),
            energy: refresh.energy.clone(),
        };
        let (secs, joules) = cost(&wake, span, "refresh", figures)?;
        builder = builder.refresh(
            figures.seconds(&refresh.every, "refresh.every")?,
            secs,
            joules,
        );
    }
    if let Some(min_time) = &state.min_time {
        builder = builder.min_time_secs(figures.seconds(min_time, "min_time")?);
    }
    add_wakes(builder, &state.wake, figures)
}

fn add_wakes(
    mut builder: DeviceBuilder,
    wakes: &Spanned<Wakes>,
    figures: &Figures<'_>,
) -> Result<DeviceBuilder, Problem> {
    let listed = match wakes.get_ref() {
        Wakes::One(wake) => vec![(wake, wakes.span())],
        Wakes::Listed(list) => {
            Vec::from_iter(list.iter().map(|wake| (wake.get_ref(), wake.span())))
        }
    };
    if listed.is_empty() {
        return Err(figures.fault(wakes.span(), "wake needs at least one entry"));
    }
    for (index, (wake, span)) in listed.into_iter().enumerate() {
        let (secs, joules) = cost(wake, span.clone(), "wake", figures)?;
        let after = wake.after.as_ref();
        let after_secs = after.map_or(Ok(0.0), |after| figures.seconds(after, "wake.after"))?;
        builder = match (index, after_secs > 0.0) {
            (0, false) => builder.wake_secs(secs).wake_joules(joules),
            (1.., true) => builder.late_wake(after_secs, secs, joules),
            (0, true) => {
                let cause = "the first wake is the one after a short sleep, so it takes no after";
                return Err(figures.fault(span, cause));
            }
            (1.., false) => {
                let cause = "each wake but the first needs an after, such as after = \"4 h\"";
                return Err(figures.fault(span, cause));
            }
        };
    }
    Ok(builder)
}

/// Seconds and joules.
fn cost(
    transition: &Transition,
    span: Range<usize>,
    key: &str,
    figures: &Figures<'_>,
) -> Result<(f64, f64), Problem> {
    let seconds = figures.seconds(&transition.time, &format!("{key}.time"))?;
    let joules = match (&transition.power, &transition.energy) {
        (Some(power), None) => seconds * figures.watts(power, &format!("{key}.power"))?,
        (None, Some(energy)) => figures.joules(energy, &format!("{key}.energy"))?,
        (None, None) if seconds == 0.0 => 0.0,
        _ => return Err(figures.fault(span, format!("{key} needs either a power or an energy"))),
    };
    Ok((seconds, joules))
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
    for (number, state) in (1..).zip(file.sleep.get_ref()) {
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
        .and_then(|depth| file.sleep.get_ref().get(usize::from(depth)));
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
            Some(state.map_or(file.sleep.span(), |state| state.get_ref().power.span())),
        ),
        ("entry_secs", Some(state)) => ("entry.time", Some(entry(state))),
        ("entry_joules", Some(state)) => ("entry.energy", Some(entry(state))),
        ("wake_secs", Some(state)) => ("wake.time", Some(state.get_ref().wake.span())),
        ("wake_joules", Some(state)) => ("wake.energy", Some(state.get_ref().wake.span())),
        ("late_wake", _) => {
            // Too many are the fault of the last list.
            let mut lists = file.sleep.get_ref().iter().rev();
            let state = state.or_else(|| {
                lists.find(|state| matches!(state.get_ref().wake.get_ref(), Wakes::Listed(_)))
            });
            let wake = state.map(|state| state.get_ref().wake.span());
            ("a wake with an after", wake)
        }
        ("upkeep", Some(state)) => ("upkeep", span_of(&state.get_ref().upkeep)),
        ("refresh", Some(state)) => ("refresh", span_of(&state.get_ref().refresh)),
        ("min_time_secs", Some(state)) => ("min_time", span_of(&state.get_ref().min_time)),
        ("tail_secs", _) => ("tail", span_of(&file.tail)),
        ("back_off_secs", _) => ("back_off", span_of(&file.back_off)),
        ("cycles_per_day", _) => ("cycles_per_day", span_of(&file.cycles_per_day)),
        ("transition_timeout_secs", _) => ("transition_timeout", span_of(&file.transition_timeout)),
        (field, _) => (field, None),
    };
    let cause = format!("{key} {}", error.problem());
    match span {
        Some(span) => figures.fault(span, cause),
        None => Problem::new(cause),
    }
}

fn span_of<T>(value: &Option<Spanned<T>>) -> Option<Range<usize>> {
    value.as_ref().map(Spanned::span)
}
