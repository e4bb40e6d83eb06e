//! Puts users' text and measured figures into words.

/// `text` with its control and invisible characters escaped, so that it stays on one line and cannot drive a
/// terminal or reorder what follows it.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let is_invisible = matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}');
        let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || is_invisible || reorders {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A user's text for a message: quoted, short, and free of control characters.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 72;
    let text = String::from_utf8_lossy(text.as_ref());
    let shown: String = text.chars().take(LONGEST).collect();
    let ellipsis = if shown.len() < text.len() { "..." } else { "" };
    format!("\"{}{ellipsis}\"", printable(&shown))
}

/// The first few `names`, of which there may be thousands.
pub fn listed(mut names: impl Iterator<Item = String>) -> String {
    let mut shown: Vec<_> = names.by_ref().take(12).collect();
    shown.extend(names.next().map(|_| "...".into()));
    shown.join(", ")
}

/// `1 row`, `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `value` to three significant digits, or to the unit if it has more before the point.
pub fn figure(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return format!("{}", value.abs());
    }
    // Rounding first keeps 9.996 from becoming 10.00.
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    match rounded.abs().log10().floor() as i32 {
        magnitude @ -5..=8 => format!("{value:.*}", (2 - magnitude).max(0) as usize),
        _ => format!("{value:.2e}"),
    }
}

/// A power, such as `26.0 µW`.
pub fn watts(value: f64) -> String {
    si(value, "W")
}

/// `value` with a prefix and a unit's `symbol`, such as `26.0 µA`.
pub fn si(value: f64, symbol: &str) -> String {
    let prefixes = [(1e3, "k"), (1.0, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n")];
    scaled(value, &prefixes) + symbol
}

/// A span of time, such as `1.50 ms` or `24.0 h`.
pub fn seconds(value: f64) -> String {
    const DAY: f64 = 86_400.0;
    let long = [365.25 * DAY, DAY, 3_600.0, 60.0].into_iter();
    let mut long = long.zip(["years", "days", "h", "min"]);
    match long.find(|(size, _)| value >= 3.0 * size) {
        Some((size, unit)) => format!("{} {unit}", figure(value / size)),
        None => scaled(value, &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]),
    }
}

/// `value` in the largest of `units` that it fills.
fn scaled(value: f64, units: &[(f64, &str)]) -> String {
    let wanted = if value == 0.0 { 1.0 } else { value.abs() };
    let fitting = units.iter().find(|(size, _)| wanted >= 0.9995 * size);
    let (size, unit) = fitting.unwrap_or(&units[units.len() - 1]);
    format!("{} {unit}", figure(value / size))
}
