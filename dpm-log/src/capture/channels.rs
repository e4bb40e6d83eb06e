//! Finds a capture's current or power, its voltage and its marker, and their units.

use super::options::Options;
use crate::input::{Result, refuse};
use crate::options::DecimalMark;
use crate::table::{Kind, Number, Row, Sample, Title, why_not};
use crate::text::si;
use crate::units::{self, Unit};

/// What 1 stands for.
type Scale = (f64, Unit);

/// A column of currents, powers or voltages.
#[derive(Clone, Copy)]
pub struct Channel {
    pub column: usize,
    mark: Option<DecimalMark>,
    pub scale: Scale,
}

impl Channel {
    fn new(sample: &Sample, column: usize, scale: Scale) -> Self {
        let mark = sample.mark(column);
        Self {
            column,
            mark,
            scale,
        }
    }

    /// The current or the power. Of both, the power has the voltage in it.
    pub fn draw(sample: &Sample, options: &Options, assumes_watts: bool) -> Result<Self> {
        let is_time = |column: usize| match sample.has_header() {
            true => sample.titles[column].is_time() || sample.titles[column].has("index"),
            false => column == 0 && options.sample_rate.is_none(),
        };
        let guesses = [
            in_unit(sample, Unit::Watt),
            in_unit(sample, Unit::Ampere),
            sample.titled(|title| title.has("current power")),
            sample.which(|column| sample.kinds[column] == Kind::Number && !is_time(column)),
            sample.columns().collect(),
        ];
        let found = guesses.into_iter().find(|found| !found.is_empty());
        let names = sample.names(found.iter().flatten().copied());
        let column = match (&options.column, found.as_deref()) {
            (Some(name), _) => sample.find("--column", name)?,
            (_, Some(&[only])) => only,
            _ => refuse!("the current or power could be any of {names}; choose with --column"),
        };
        let (name, given) = (sample.name(column), options.unit.as_deref());
        let assumed = || {
            (assumes_watts && sample.titles[column].words.len() < 2).then_some(())?;
            sample.cx.warn(format!("assumed that {name} is in watts"));
            Some((1.0, Unit::Watt))
        };
        let found = given.map_or_else(|| stated(sample, column).or_else(assumed), scale);
        let (size, what, symbol, unit) = match (found, given) {
            (Some((size, unit @ Unit::Ampere)), _) => (size, "current", "A", unit),
            (Some((size, unit @ Unit::Watt)), _) => (size, "power", "W", unit),
            (_, Some(_)) => refuse!("--unit is none of A, mA, uA, nA, W, mW and uW"),
            _ => refuse!("{name} has no unit of current or power; give --unit A|mA|uA|W|mW|uW"),
        };
        let symbol = si(size, symbol).replace("1.00 ", "");
        sample.cx.say(format!("The {what} is {name}, in {symbol}."));
        Ok(Self::new(sample, column, (size, unit)))
    }

    /// The supply's voltage, and its first reading.
    pub fn voltage(sample: &Sample) -> Option<(Self, f64)> {
        let [column] = in_unit(sample, Unit::Volt).try_into().ok()?;
        let voltage = Self::new(sample, column, stated(sample, column)?);
        let first = (sample.rows.iter()).find_map(|row| voltage.read(row, sample).ok()?)?;
        (sample.cx).say(format!("The voltage is {}.", sample.name(column)));
        Some((voltage, first))
    }

    /// In SI units, or `None` if the instrument took no reading.
    #[inline]
    pub fn read(self, row: &Row, sample: &Sample) -> Result<Option<f64>> {
        let cell = row.cell(self.column);
        let bare = Number::parse(cell, self.mark).filter(|number| number.unit.is_none());
        let with_unit = || {
            let (figures, (size, _)) = with_unit(cell).filter(|it| it.1.1 == self.scale.1)?;
            Some(Number::parse(figures, self.mark)?.value() * size)
        };
        let value = (bare.map(|number| number.value() * self.scale.0)).or_else(with_unit);
        if value.is_none() && !cell.is_empty() && !cell.eq_ignore_ascii_case(b"nan") {
            let cause = why_not(cell, self.mark, "a reading");
            refuse!(row.line => "{cause} ({})", sample.name(self.column));
        }
        // Meters write 9.9e37 when they are over range.
        Ok(value.filter(|value| value.abs() < 1e9))
    }
}

/// The columns in `unit` that may be the supply's; only Otii's "main" one, if it is there.
fn in_unit(sample: &Sample, unit: Unit) -> Vec<usize> {
    let mut found = sample.titled(|title| !title.has("shunt adc sense min max std peak"));
    found.retain(|&column| stated(sample, column).is_some_and(|scale| scale.1 == unit));
    let main = (found.iter()).find(|&&column| sample.titles[column].has("main"));
    main.map_or(found.clone(), |&main| vec![main])
}

/// The unit that the file gives `column`.
fn stated(sample: &Sample, column: usize) -> Option<Scale> {
    let title = &sample.titles[column];
    if sample.kinds[column] > Kind::Number || title.is_time() {
        return None;
    }
    // A bench meter has a column for the unit, and a Joulescope writes SI units with no word of them.
    let beside = (sample.titles.get(column + 1)).filter(|next| next.is("unit units", ""));
    let beside = beside.map(|_| Title::new(sample.first(column + 1)));
    let has = |name: &str| sample.titles.iter().any(|title| title.words == [name]);
    let is_joulescope = (has("charge") && has("energy"))
        || (sample.titles.iter())
            .any(|title| title.text.starts_with('#') && title.words == ["time"]);
    let words = Vec::from_iter(title.words.iter().map(String::as_str));
    let symbol = match words[..] {
        ["current"] | [.., "i"] if is_joulescope => "A",
        ["power"] | [.., "p"] if is_joulescope => "W",
        ["voltage"] if is_joulescope => "V",
        [.., prefix @ ("m" | "u" | "µ" | "μ" | "n"), base] => &format!("{prefix}{base}"),
        // "Channel A" is not in amperes.
        ["channel" | "ch", last] if last.len() == 1 => "",
        _ => words.last().unwrap_or(&""),
    };
    let inner = |part: &str| Some(Title::new(part.split([')', ']', '/']).next()?).words);
    let bracketed = title.text.split(['(', '[']).skip(1).filter_map(inner);
    let in_title = bracketed.filter_map(|words| scale(&words.concat())).last();
    let in_cell = || Some(with_unit(sample.first(column))?.1);
    (in_title.or(scale(symbol)))
        .or_else(|| scale(beside?.words.first()?))
        .or_else(in_cell)
}

/// `1.5 mA` in its two parts.
fn with_unit(cell: &[u8]) -> Option<(&[u8], Scale)> {
    let (figures, symbol) = cell.split_at(cell.iter().rposition(u8::is_ascii_digit)? + 1);
    Some((figures, scale(String::from_utf8_lossy(symbol).trim())?))
}

/// What a word such as `uA`, `mw` or `Amps` stands for.
fn scale(word: &str) -> Option<Scale> {
    const LONG: [&str; 7] = ["milli", "micro", "nano", "ampere", "amp", "watt", "volt"];
    let shorten = |word: String, (long, short)| word.replace(long, short);
    // "Amps" is a plural, but "mAs" is a charge.
    let is_plural = |stem: &&str| stem.ends_with(['p', 'e', 't']);
    let singular = word.strip_suffix('s').filter(is_plural).unwrap_or(word);
    let spellings = LONG.into_iter().zip(["m", "u", "n", "a", "a", "w", "v"]);
    let mut word = spellings.fold(singular.to_lowercase(), shorten);
    let symbol = word.pop()?.to_ascii_uppercase();
    let accepted = [Unit::Ampere, Unit::Watt, Unit::Volt];
    units::parse(&format!("1 {word}{symbol}"), &accepted).ok()
}

/// A digital channel: its column, and its place there if PPK2 has packed eight into one.
#[derive(Clone, Copy)]
pub struct Marker(pub usize, Option<usize>);

impl Marker {
    pub fn find(sample: &Sample, name: &str) -> Result<Self> {
        let called = |name: &str| sample.titled(|title| title.text.eq_ignore_ascii_case(name));
        match (called("D0-D7").pop(), name.as_bytes()) {
            (Some(packed), [b'D' | b'd', bit @ b'0'..=b'7']) if called(name).is_empty() => {
                Ok(Self(packed, Some(usize::from(bit - b'0'))))
            }
            _ => Ok(Self(sample.find("--marker", name)?, None)),
        }
    }

    /// PPK2 writes `X` for a pin that changed within the sample, and so is not as it `was`.
    pub fn is_high(self, row: &Row, was: bool) -> bool {
        let cell = row.cell(self.0);
        // A spreadsheet drops the zeros in front.
        let packed = |bit: usize| cell.rchunks(1).nth(7 - bit).unwrap_or_default();
        match self.1.map_or(cell, packed) {
            b"X" | b"x" => !was,
            [b'H' | b'h' | b'T' | b't', ..] => true,
            level => Number::parse(level, Some(DecimalMark::Point))
                .is_some_and(|level| level.value() > 0.5),
        }
    }
}
