//! Quantities as datasheets write them, such as `26 uA` or `1.5 ms`.
//!
//! ```
//! use dpm_log::units::{self, Unit};
//!
//! assert_eq!(units::parse("26 µA", &[Unit::Watt, Unit::Ampere])?, (26e-6, Unit::Ampere));
//! assert_eq!(units::duration("1.5 ms")?.as_micros(), 1_500);
//! # Ok::<(), units::Error>(())
//! ```

use crate::TimeUnit;
use crate::text::quoted;
use dpm_traits::Duration;

/// An SI unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Time, also written `min`, `h`, `d`, `weeks`, `months` or `years`.
    Second,
    /// Power.
    Watt,
    /// Current.
    Ampere,
    /// Voltage.
    Volt,
    /// Energy, also written `Wh` or `Ws`.
    Joule,
    /// Charge, also written `Ah` or `As`.
    Coulomb,
}

impl Unit {
    fn example(self) -> &'static str {
        match self {
            Self::Second => "\"1.5 ms\"",
            Self::Watt => "\"40 mW\"",
            Self::Ampere => "\"26 uA\"",
            Self::Volt => "\"3.3 V\"",
            Self::Joule => "\"7.4 Wh\" or \"105 mJ\"",
            Self::Coulomb => "\"2000 mAh\" or \"5 uC\"",
        }
    }
}

/// Why a text is not the quantity that was wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A quantity in one of the `accepted` units, which may have a prefix from `p` to `k`. A bare
/// number is in the first of them.
///
/// # Errors
///
/// If the number is negative or not finite, or has a comma or another unit.
pub fn parse(text: &str, accepted: &[Unit]) -> Result<(f64, Unit), Error> {
    let error = |fault: &str| {
        let examples: Vec<_> = accepted.iter().map(|unit| unit.example()).collect();
        let (text, examples) = (quoted(text), examples.join(" or "));
        Error(format!("{text} {fault}; write it like {examples}"))
    };
    let number = text.trim().trim_end_matches(char::is_alphabetic);
    let symbol = &text.trim()[number.len()..];
    let value: f64 = match number.trim_end().parse() {
        Ok(value) => value,
        _ if number.contains(',') => Err(error(
            "has a comma, which may be a decimal or a thousands mark",
        ))?,
        _ => Err(error("is not a number with a unit"))?,
    };
    let (factor, exponent, unit) = match (symbol, accepted) {
        ("", &[first, ..]) => Some((1.0, 0, first)),
        _ => scale(symbol).filter(|(_, _, unit)| accepted.contains(unit)),
    }
    .ok_or_else(|| error("has the wrong unit"))?;
    // Dividing by an exact power of ten makes "26 uA" the same float as 26e-6.
    let [up, down] = [exponent, -exponent].map(|places| 10u64.pow(places.max(0) as u32) as f64);
    match value * factor * up / down {
        value if value < 0.0 => Err(error("is negative")),
        value if !value.is_finite() => Err(error("is not finite")),
        value => Ok((value.abs(), unit)),
    }
}

/// A time, to the nearest microsecond. A bare number is in seconds.
///
/// # Errors
///
/// As for [`parse`], or if it is too long to count.
pub fn duration(text: &str) -> Result<Duration, Error> {
    let (seconds, _) = parse(text, &[Unit::Second])?;
    Duration::from_secs_f64(seconds).ok_or_else(|| Error(format!("{} is too long", quoted(text))))
}

/// A price of waiting in joules per second, such as `2 mJ/s`, `1 J/min` or `2 mW`.
///
/// # Errors
///
/// As for [`parse`].
pub fn price(text: &str) -> Result<f64, Error> {
    let watts = match text.split_once('/') {
        None => parse(text, &[Unit::Watt]).ok().map(|(watts, _)| watts),
        Some((energy, per)) => {
            let is_unit = per.trim().starts_with(char::is_alphabetic);
            let seconds = parse(&format!("1{per}"), &[Unit::Second]).ok();
            let joules = parse(energy, &[Unit::Joule]).ok().filter(|_| is_unit);
            joules.zip(seconds).map(|(joules, span)| joules.0 / span.0)
        }
    };
    watts.ok_or_else(|| {
        let text = quoted(text);
        Error(format!(
            "{text} is not a price of zero or more; write it like \"2 mJ/s\""
        ))
    })
}

/// A share from 0 to 1, such as `0.03` or `3 %`.
///
/// # Errors
///
/// If it is not a number in that range.
pub fn share(text: &str) -> Result<f64, Error> {
    let (number, whole) = match text.trim().strip_suffix('%') {
        Some(number) => (number, 100.0),
        None => (text, 1.0),
    };
    let share = number.trim().parse().map(|number: f64| number / whole);
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    let text = quoted(text);
    share.ok_or_else(|| Error(format!("{text} is not a share from 0 to 1; 1% is 0.01")))
}

/// A symbol's size in its SI unit, as a factor and a power of ten.
fn scale(symbol: &str) -> Option<(f64, i32, Unit)> {
    if let Some((factor, exponent)) = TimeUnit::from_word(symbol).map(TimeUnit::micros) {
        return Some((factor as f64, exponent - 6, Unit::Second));
    }
    let days = match symbol {
        "week" | "weeks" => Some(7.0),
        "month" | "months" => Some(365.25 / 12.0),
        "y" | "yr" | "year" | "years" => Some(365.25),
        _ => None,
    };
    if let Some(days) = days {
        return Some((days * 86_400.0, 0, Unit::Second));
    }
    let mut prefixes = "pnuµμmk".chars().zip([-12, -9, -6, -6, -6, -3, 3]);
    let prefixed = prefixes.find_map(|(prefix, size)| Some((symbol.strip_prefix(prefix)?, size)));
    let (base, exponent) = prefixed.unwrap_or((symbol, 0));
    let (factor, unit) = match base {
        "W" => (1.0, Unit::Watt),
        "A" => (1.0, Unit::Ampere),
        "V" => (1.0, Unit::Volt),
        "J" | "Ws" => (1.0, Unit::Joule),
        "Wh" => (3_600.0, Unit::Joule),
        "C" | "As" => (1.0, Unit::Coulomb),
        "Ah" => (3_600.0, Unit::Coulomb),
        _ => return None,
    };
    Some((factor, exponent, unit))
}
