//! The Rust for one device and its manager.

use super::recipe::{Recipe, duration};
use crate::catalog::PolicySpec;
use crate::device::Description;
use dpm_log::text::printable;
use dpm_traits::{Device, Duration, Goal, Limits, Transition};

/// Items that need only `core`: a static `DEVICE`, and a function `power_manager` that makes a
/// manager with the policy that [`PolicySpec::build`] would give.
///
/// Names appear only in line comments, which they cannot end.
pub fn rust_lines(
    description: &Description,
    limits: Limits,
    policy: &PolicySpec,
    goal: Goal,
    seed: u64,
) -> String {
    let recipe = Recipe::new(policy, goal, seed);
    let mut body = Vec::new();
    let mut manager = "PowerManager::new(&DEVICE, policy, now)".to_owned();
    if limits != Limits::new() {
        body.push(format!(
            "let limits = {};",
            limits_expression(limits, &description.device)
        ));
        manager += ".with_limits(limits)";
    }
    body.extend(recipe.statements.iter().cloned());
    if let Some(capacity) = description.capacity {
        body.push(format!("let mut manager = {manager};"));
        body.push(format!("manager.set_capacity(now, Some({capacity}));"));
        manager = "manager".into();
    }
    let mut result = format!("PowerManager<{}>", recipe.kind);
    if recipe.is_fallible() {
        (manager, result) = (
            format!("Ok({manager})"),
            format!("Result<{result}, ConfigError>"),
        );
    }
    body.push(manager);

    format!(
        "// cargo add {}\nuse {}::*;\n\n{}\npub fn power_manager(now: Instant) -> {result} {{\n    {}\n}}\n",
        recipe.add,
        recipe.library(),
        device_item(description, "DEVICE"),
        body.join("\n    "),
    )
}

/// A static called `name` that holds the device.
fn device_item(description: &Description, name: &str) -> String {
    let device = &description.device;
    let mut calls = vec![format!(
        ".idle_watts({:?}).busy_watts({:?}).service_secs({:?})",
        device.idle_power().as_watts(),
        device.busy_power().as_watts(),
        device.service_time().as_secs_f64(),
    )];
    calls.extend(time_call("tail_secs", device.tail()));
    let activities = device.activities().iter().zip(&description.activity_names);
    for (number, (cost, name)) in activities.enumerate() {
        let (watts, secs) = (cost.busy.as_watts(), cost.service.as_secs_f64());
        let name = printable(name);
        calls.push(format!(
            ".activity(Activity::of::<{number}>(), {watts:?}, {secs:?}) // {name}"
        ));
    }
    for (depth, name) in (0..).zip(&description.state_names) {
        calls.extend(state_calls(device, depth, name));
    }
    let back_off = |(first, longest): (Duration, Duration)| {
        let (first, longest) = (first.as_secs_f64(), longest.as_secs_f64());
        format!(".back_off_secs({first:?}, {longest:?})")
    };
    let settings = [
        (device.deepens_asleep()).then(|| ".deepens_asleep(true)".into()),
        (device.cycles_per_day()).map(|cycles| format!(".cycles_per_day({cycles})")),
        (device.custom_transition_timeout())
            .and_then(|timeout| time_call("transition_timeout_secs", timeout)),
        device.custom_back_off().map(back_off),
    ];
    calls.extend(settings.into_iter().flatten());
    let (title, calls) = (printable(&description.name), calls.join("\n    "));
    format!(
        "// {title}\npub static {name}: Device = checked!(Device::builder()\n    {calls}\n    .build());\n"
    )
}

fn state_calls(device: &Device, depth: u8, name: &str) -> Vec<String> {
    let state = device.sleep_state(depth);
    let figures = |way: Transition| (way.time.as_secs_f64(), way.energy.as_joules());
    let (watts, name) = (state.power.as_watts(), printable(name));
    let mut calls = vec![format!(".sleep_watts({watts:?}) // {name}")];
    for (way, (secs, joules)) in [
        ("entry", figures(state.entry)),
        ("wake", figures(state.wake)),
    ] {
        if way == "wake" || secs > 0.0 || joules > 0.0 {
            calls.push(format!(".{way}_secs({secs:?}).{way}_joules({joules:?})"));
        }
    }
    calls.extend(device.late_wakes(depth).map(|late| {
        let (after, (secs, joules)) = (late.after.as_secs_f64(), figures(late.wake));
        format!(".late_wake({after:?}, {secs:?}, {joules:?})")
    }));
    calls.extend(device.refresh(depth).map(|refresh| {
        let (every, (secs, joules)) = (refresh.every.as_secs_f64(), figures(refresh.wake));
        format!(".refresh({every:?}, {secs:?}, {joules:?})")
    }));
    calls.extend(device.upkeep(depth).map(|upkeep| {
        let (every, joules) = (upkeep.every.as_secs_f64(), upkeep.energy.as_joules());
        format!(".upkeep({every:?}, {joules:?})")
    }));
    calls.extend(time_call("min_time_secs", device.min_time(depth)));
    calls
}

/// A builder's call, unless the time is zero.
fn time_call(method: &str, time: Duration) -> Option<String> {
    (!time.is_zero()).then(|| format!(".{method}({:?})", time.as_secs_f64()))
}

/// An expression for `limits`, as they apply to `device`.
fn limits_expression(limits: Limits, device: &Device) -> String {
    let period = limits.cycle_period(device);
    let cycles = (!period.is_zero()).then(|| (86_400.0 / period.as_secs_f64()).round() as u32);
    let calls = [
        (!limits.hold().is_zero()).then(|| format!(".with_hold({})", duration(limits.hold()))),
        limits
            .max_wait()
            .map(|wait| format!(".with_max_wait(Some({}))", duration(wait))),
        (!limits.min_awake().is_zero())
            .then(|| format!(".with_min_awake({})", duration(limits.min_awake()))),
        (period != Limits::new().cycle_period(device))
            .then(|| format!(".with_cycles_per_day({cycles:?})")),
    ];
    let calls: Vec<_> = calls.into_iter().flatten().collect();
    let indent = if calls.len() > 1 { "\n        " } else { "" };
    calls
        .iter()
        .fold("Limits::new()".into(), |text: String, call| {
            text + indent + call
        })
}
