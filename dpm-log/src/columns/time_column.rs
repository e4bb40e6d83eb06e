//! Picks the column, or columns, that say when each row is.

use super::stamp_columns::{self, TimeColumn};
use super::time_unit::epoch;
use crate::input::{Result, refuse};
use crate::options::{Separator, TimeUnit};
use crate::table::{Kind, Sample, Timelike};
use crate::text::quoted;

/// From the weakest sign of being the time to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    OnlyInOrder,
    Hinted,
    HintedAndInOrder,
    Titled,
    TitledEpoch,
    DateAndClock,
    TitledDateAndClock,
}

/// `named` are the columns that the user chose; `taken` have other jobs.
pub fn choose(sample: &Sample, named: &[usize], taken: &[usize]) -> Result<TimeColumn> {
    let Sample { titles, kinds, .. } = sample;
    let mut candidates = stamp_columns::find(sample, named);
    // A column that claims to be the time, but is not, gets an error that quotes its first cell.
    let claims = |column| named.contains(&column) || titles[column].timelike() == Timelike::Wholly;
    let mut numbers = sample.which(|column| kinds[column] == Kind::Number || claims(column));
    numbers.retain(|&column| !candidates.iter().any(|time| time.has(column)));
    candidates.extend(numbers.into_iter().map(|column| TimeColumn::new([column])));
    candidates.retain(|time| named.iter().all(|&column| time.has(column)));
    if !named.is_empty() && candidates.len() == 1 {
        return Ok(candidates.remove(0));
    } else if !named.is_empty() {
        refuse!("--time-column takes one column, or is given twice for a date and a time of day");
    } else if taken.is_empty() && may_be_decimal_commas(sample) {
        refuse!(
            "the commas may part two columns or be decimal commas; choose with --time-column, --count-column or --separator none"
        );
    }

    let free = sample.which(|column| kinds[column] != Kind::Empty && !taken.contains(&column));
    candidates.retain(|time| !taken.contains(&time.main()));
    let merit = |time: &TimeColumn| {
        let evidence = evidence(sample, time, free.len() == 1)?;
        // An export date in every row must not outrank the times.
        let varies = time.columns().any(|column| sample.varies(column));
        let is_text = time.kind == Kind::Number && kinds[time.main()] == Kind::Text;
        Some((varies && !is_text && evidence >= Evidence::Titled, evidence))
    };
    let Some(best) = candidates.iter().filter_map(merit).max() else {
        let names = sample.names(sample.columns());
        refuse!(
            "found no column of arrival times among {names}; choose with --time-column (see also --separator and --time-format)"
        );
    };
    candidates.retain(|time| merit(time) == Some(best));
    let names = sample.names(candidates.iter().map(TimeColumn::main));
    if candidates.len() > 1 {
        refuse!(
            "the time could be any of {names}; choose with --time-column, or if each is part of the time join them"
        );
    } else if best.1 == Evidence::OnlyInOrder && free.len() > 1 {
        sample.cx.warn(format!(
            "assumed that {names} is the time, as only it is in order (see --time-column)"
        ));
    }
    if sample.stamps.format.is_none() {
        rule_out_partial(sample, &candidates[0], &free)?;
    }
    Ok(candidates.remove(0))
}

fn may_be_decimal_commas(sample: &Sample) -> bool {
    let is_whole = |column| sample.all(column, |cell| cell.iter().all(u8::is_ascii_digit));
    // An epoch time is no fraction, and has one only if it is in seconds.
    let unit = |column| epoch(&sample.values(column)).map(|(_, unit)| unit);
    (sample.separator == Separator::Comma && sample.kinds == [Kind::Number; 2])
        && sample.titles[1].text.is_empty()
        && (is_whole(0) && unit(0).is_none_or(|unit| unit == TimeUnit::Seconds))
        && (is_whole(1) && unit(1).is_none())
}

fn evidence(sample: &Sample, time: &TimeColumn, is_sole: bool) -> Option<Evidence> {
    let (title, values) = (&sample.titles[time.main()], sample.values(time.main()));
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let [ups, downs] = [1.0, -1.0].map(|sign| steps().filter(|step| step * sign > 0.0).count());
    let in_order = ups + downs > 0 && 10 * ups.min(downs) <= ups + downs;
    let is_ordered_time = in_order && !steps().all(|step| step.abs() == 1.0);
    let (is_bare, is_single) = (!sample.has_header(), values.len() == 1);
    let is_full = time.kind == Kind::DateAndClock || time.date.is_some();
    let signs = (time.kind, title.timelike(), epoch(&values).is_some());
    Some(match signs {
        (_, Timelike::Wholly, _) if is_full => Evidence::TitledDateAndClock,
        _ if is_full => Evidence::DateAndClock,
        (Kind::Clock, ..) => Some(Evidence::TitledEpoch).filter(|_| !title.is_span())?,
        (Kind::Date, ..) | (_, Timelike::Wholly, false) => Evidence::Titled,
        (_, Timelike::Wholly | Timelike::Partly, true) => Evidence::TitledEpoch,
        (_, Timelike::Partly, _) | (.., true) if in_order => Evidence::HintedAndInOrder,
        (_, Timelike::Partly, _) if is_sole || is_single => Evidence::Hinted,
        (.., true) => Evidence::Hinted,
        _ if title.is_span() => return None,
        _ if is_sole && (in_order || is_bare || is_single) => Evidence::OnlyInOrder,
        _ if is_ordered_time && (is_bare || title.unit().is_some()) => Evidence::OnlyInOrder,
        _ => return None,
    })
}

/// Refuses `time` if one of the `free` columns has its finer part, or if it lacks its hours.
fn rule_out_partial(sample: &Sample, time: &TimeColumn, free: &[usize]) -> Result<()> {
    let (main, name) = (time.main(), sample.name(time.main()));
    let is_whole = sample.all(main, |cell| {
        let mut seconds = cell.iter().rev().take_while(|&&byte| byte != b':');
        !seconds.any(|byte| b".,".contains(byte))
    });
    let is_clock = |part: &[u8]| matches!(part, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
    for &column in free.iter().filter(|&&column| !time.has(column)) {
        let (title, values) = (&sample.titles[column], sample.values(column));
        // As `tv_usec` or `Millisecond`: titled with a unit alone, and always under a second.
        let tick = title.unit().map_or(1e9, TimeUnit::nanos);
        let is_fraction = (title.timelike() == Timelike::Wholly || title.has("tv"))
            && (tick < 1e9 && values.iter().all(|value| value * tick < 1e9))
            && (is_whole && !values.is_empty() && time.has(column.wrapping_sub(1)));
        let has_clocks = sample.all(column, |cell| cell.windows(4).any(is_clock));
        let (cell, other) = (quoted(sample.first(column)), sample.name(column));
        if is_fraction && sample.varies(column) {
            refuse!(
                "{name} and {other} may each hold part of the time; join them into one column, or use one alone with --time-column"
            );
        } else if time.kind == Kind::Date && has_clocks && !title.is_span() {
            refuse!(sample.rows[0].line => "{cell} in {other} is not a time of day that can be read; write it like 23:59:30.5");
        }
    }
    let has_two_parts = sample.all(main, |cell| {
        matches!(cell, [_, b':', _, _] | [_, _, b':', _, _])
    });
    let passes_a_day = !sample.all(main, |cell| cell.len() < 5 || cell < &b"25"[..]);
    let may_be_seconds = passes_a_day || sample.titles[main].has("ss sec s");
    if time.kind == Kind::Clock && !time.is_dated() && has_two_parts && may_be_seconds {
        refuse!(
            "{name} may be minutes and seconds; give --time-format %M:%S, or if it is hours and minutes --time-column"
        );
    }
    Ok(())
}
