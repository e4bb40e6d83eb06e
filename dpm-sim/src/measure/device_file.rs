//! Writes a fit as a device file that says which of its figures are assumed.

use super::options::Options;
use super::phases::Fit;
use dpm_log::text::{printable, seconds};

/// `value` to five digits, which keeps a burst's energy to 0.01%.
fn quantity(value: f64, symbol: &str) -> String {
    let prefixes = [(1.0, ""), (1e-3, "m"), (1e-6, "u")];
    let fitting = prefixes
        .into_iter()
        .find(|&(size, _)| value >= size || value <= 0.0);
    let (size, prefix) = fitting.unwrap_or((1e-9, "n"));
    let rounded: f64 = format!("{:.4e}", value.max(0.0) / size)
        .parse()
        .unwrap_or(0.0);
    format!("\"{rounded} {prefix}{symbol}\"")
}

/// `notes` become comments at the top.
pub(super) fn write(
    name: &str,
    fit: &Fit,
    supply_v: Option<f64>,
    options: &Options,
    notes: &[String],
) -> String {
    let draw = |watts: f64| {
        supply_v.map_or_else(
            || quantity(watts, "W"),
            |volts| quantity(watts / volts, "A"),
        )
    };
    let time = |seconds: f64| quantity((seconds * 1e6).round() / 1e6, "s");
    let basis = |given: bool, flag: &str, assumption: &str| match options.capture.marker {
        _ if given => format!("from --{flag}"),
        Some(_) if flag != "tail" => "measured, by the marker".into(),
        _ => format!(
            "assumed: {assumption} (see --{flag}{})",
            if flag == "tail" { "" } else { " and --marker" }
        ),
    };
    let idle = match fit.idle.time_s > 0.0 {
        true => "measured after the service",
        false => "assumed: the capture never shows the device awake with nothing to do",
    };
    let mut tail = basis(
        options.tail.is_some(),
        "tail",
        "no policy can shorten the time awake after a service",
    );
    if fit.tail_s < fit.idle.time_s {
        tail += &format!(
            "; the captured firmware stayed awake for {}",
            seconds(fit.idle.time_s)
        );
    }
    let wake = format!(
        "{{ time = {}, energy = {} }}",
        time(fit.wake.time_s),
        quantity(fit.wake.time_s * fit.wake.power_w, "J")
    );
    let stem = std::path::Path::new(name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let stem = printable(&stem).replace('\\', "\\\\").replace('"', "\\\"");

    let mut lines = Vec::from_iter(notes.iter().map(|note| format!("# {}", printable(note))));
    lines.push(format!("name = \"{stem}\""));
    lines.extend(supply_v.map(|volts| format!("supply = {}", quantity(volts, "V"))));
    let key = |key: &str, value: String, comment: &str| {
        format!("{:<24} # {comment}", format!("{key} = {value}"))
    };
    lines.extend([
        key("idle", draw(fit.idle.power_w), idle),
        key(
            "busy",
            draw(fit.service.power_w),
            "measured during the service",
        ),
        key(
            "service",
            time(fit.service.time_s),
            &basis(
                options.service.is_some(),
                "service",
                "the stretch of a burst that draws the most",
            ),
        ),
        key("tail", time(fit.tail_s), &tail),
        "\n[[sleep]]".into(),
        key("power", draw(fit.floor_w), "measured between the bursts"),
        key(
            "wake",
            wake,
            &basis(
                options.wake.is_some(),
                "wake",
                "all that comes before the service",
            ),
        ),
        "# There is no entry: falling asleep is assumed to be part of the tail.\n".into(),
    ]);
    lines.join("\n")
}
