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

/// `boot` is the time and the energy of the capture's boot. `notes` become comments at the top.
pub fn write(
    name: &str,
    fit: &Fit,
    boot: (f64, f64),
    supply_v: Option<f64>,
    options: &Options,
    notes: &[String],
) -> String {
    let draw = |watts: f64| match supply_v {
        Some(volts) => quantity(watts / volts, "A"),
        None => quantity(watts, "W"),
    };
    let time = |seconds: f64| quantity((seconds * 1e6).round() / 1e6, "s");
    let basis = |given: Option<_>, flag: &str, assumption: &str| match options.capture.marker {
        _ if given.is_some() => format!("from --{flag}"),
        _ if flag == "tail" => format!("assumed: {assumption} (see --tail)"),
        Some(_) => "measured, by the marker".into(),
        None => format!("assumed: {assumption} (see --{flag} and --marker)"),
    };
    let idle = match fit.idle.time_s > 0.0 {
        true => "measured after the service",
        false => "assumed: the capture never shows the device awake with nothing to do",
    };
    let service = basis(options.service, "service", "the part that draws the most");
    let wake = basis(options.wake, "wake", "all that comes before the service");
    let mut tail = basis(options.tail, "tail", "no policy can shorten it");
    if fit.tail_s < fit.idle.time_s {
        let idle = seconds(fit.idle.time_s);
        tail += &format!("; the captured firmware stayed awake for {idle}");
    }
    let stem = std::path::Path::new(name).file_stem().unwrap_or_default();
    let stem = printable(&stem.to_string_lossy());
    let stem = stem.replace('\\', "\\\\").replace('"', "\\\"");

    let key = |key: &str, value: String, comment: &str| {
        format!("{:<24} # {comment}\n", format!("{key} = {value}"))
    };
    let sleep = |watts: f64, (more_s, more_j): (f64, f64), basis: &str| {
        let joules = quantity(fit.wake.time_s * fit.wake.power_w + more_j, "J");
        let time = time(fit.wake.time_s + more_s);
        let wake = format!("{{ time = {time}, energy = {joules} }}");
        let power = key("power", draw(watts), "measured between the bursts");
        format!("\n[[sleep]]\n{power}{}", key("wake", wake, basis))
    };
    let mut text = String::from_iter(notes.iter().map(|note| format!("# {}\n", printable(note))));
    text += &format!("name = \"{stem}\"\n");
    text.extend(supply_v.map(|volts| format!("supply = {}\n", quantity(volts, "V"))));
    text += &key("idle", draw(fit.idle.power_w), idle);
    text += &key("busy", draw(fit.service.power_w), "measured in service");
    text += &key("service", time(fit.service.time_s), &service);
    text += &key("tail", time(fit.tail_s), &tail);
    text += &sleep(fit.floor_w, (0.0, 0.0), &wake);
    let unseen = "assumed: the wake above, after any boot in the capture; measure this one too";
    text.extend(fit.deep.map(|deep| sleep(deep.power_w, boot, unseen)));
    text + "# There is no entry: falling asleep is assumed to be part of the tail.\n"
}
