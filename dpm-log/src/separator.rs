//! Works out what separates the cells.

use super::Separator;
use super::header::PROBED_ROWS;
use super::kind::Kind;
use super::table::{Table, first_rows};
use super::title::Timelike;

/// `head` is the start of the file, or the `whole` of it.
pub(super) fn likeliest(head: &[u8], whole: bool) -> Separator {
    let present = |separator: &Separator| {
        *separator == Separator::None || memchr::memchr(separator.byte(), head).is_some()
    };
    let tables = Separator::ALL
        .into_iter()
        .filter(present)
        .filter_map(|separator| {
            Table::from_rows(
                first_rows(head, whole, separator, PROBED_ROWS).ok()?,
                separator,
            )
        });
    let splits = |table: &Table| {
        table.separator == Separator::None
            || header_fits(table)
            || (table.kinds.len() > 1 && !splits_milliseconds(table))
    };
    // A separator that only cuts up the date, or that the header lacks, is a last resort.
    let merit = |table: &Table| {
        (
            header_fits(table) || has_rows_of_values(table),
            header_fits(table),
            table.kinds.iter().any(|&kind| kind > Kind::Number),
        )
    };
    let best = tables.filter(splits).reduce(|best, next| {
        if merit(&next) > merit(&best) {
            next
        } else {
            best
        }
    });
    best.map_or(Separator::Comma, |table| table.separator)
}

/// A separator that only a title row has finds values in that row alone.
fn has_rows_of_values(table: &Table) -> bool {
    let valued = table
        .sample
        .iter()
        .filter(|row| row.cells().any(|cell| Kind::of(cell).is_value()));
    table.sample.len() < 4 || valued.take(2).count() == 2
}

/// Whether the header, split at the separator, has a title for every column.
fn header_fits(table: &Table) -> bool {
    let title = table.title(0);
    match table.separator {
        // One comma may come before a unit.
        Separator::None => title.timelike() > Timelike::No && title.text.matches(',').count() < 2,
        _ => {
            table.titles.len() > 1
                && table
                    .kinds
                    .iter()
                    .skip(table.titles.len())
                    .all(|kind| !kind.is_value())
        }
    }
}

/// Whether the commas are those of times such as `18:17:03,042 INFO`.
fn splits_milliseconds(table: &Table) -> bool {
    let Some(time) = table
        .kinds
        .iter()
        .position(|kind| matches!(kind, Kind::Clock | Kind::DateAndClock))
    else {
        return false;
    };
    let mut next = table.cells(time + 1);
    table.separator == Separator::Comma
        && next
            .clone()
            .all(|cell| cell.iter().take_while(|byte| byte.is_ascii_digit()).count() == 3)
        && next.any(|cell| cell[0] == b'0' || cell.len() > 3)
}
