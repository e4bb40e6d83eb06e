//! Works out what separates the cells.

use crate::format::header::{Heading, PROBED_ROWS};
use crate::format::records::Records;
use crate::input::Problem;
use crate::options::Separator;
use crate::table::kind::Kind;
use crate::table::preview::Preview;
use crate::table::row::Row;
use crate::table::title::Timelike;
use crate::time::stamp::Stamps;

/// Up to `count` rows of `head` that are not blank.
pub fn first_rows(head: &[u8], separator: Separator, count: usize) -> Result<Vec<Row>, Problem> {
    let (mut records, mut row, mut rows) =
        (Records::new(head, separator), Row::default(), Vec::new());
    while rows.len() < count {
        match records.read(&mut row) {
            Ok(true) if row.width() == 0 => {}
            Ok(true) => rows.push(std::mem::take(&mut row)),
            // Otherwise reading the whole file will meet the same fault, and report it.
            Err(problem) if rows.len() < 2 => return Err(problem),
            _ => break,
        }
    }
    Ok(rows)
}

pub fn likeliest(head: &[u8], stamps: &Stamps) -> Separator {
    use Separator::{Bar, Comma, Semicolon, Space, Tab};
    // In rising order of preference: the last seldom occur inside a cell.
    let candidates = [Space, Separator::None, Comma, Bar, Semicolon, Tab].into_iter();
    let present = candidates
        .filter(|&separator| separator == Separator::None || head.contains(&separator.byte()));
    // A separator that only cuts up the date, or that the header lacks, is a last resort.
    let merit = |separator| {
        let rows = first_rows(head, separator, PROBED_ROWS).ok()?;
        let Heading {
            preview, header, ..
        } = Heading::find(rows, separator, stamps)?;
        let titles = header.map_or(0, |header| header.record.len());
        let (first, mut untitled) = (&preview.titles[0], preview.kinds.iter().skip(titles));
        let header_fits = match separator {
            // One comma may come before a unit.
            Separator::None => {
                first.timelike() > Timelike::No && first.text.matches(',').count() < 2
            }
            _ => titles > 1 && !untitled.any(|kind| kind.is_value()),
        };
        // A separator that only a title row has finds values in that row alone.
        let has_value = |row: &&Row| row.cells().any(|cell| Kind::of(cell, stamps).is_value());
        let has_values =
            preview.rows.len() < 4 || preview.rows.iter().filter(has_value).nth(1).is_some();
        let has_stamps = preview.kinds.iter().any(|&kind| kind > Kind::Number);
        let splits = preview.kinds.len() > 1 && !splits_milliseconds(&preview);
        (separator == Separator::None || header_fits || splits).then_some((
            header_fits || has_values,
            header_fits,
            has_stamps,
        ))
    };
    let merits = present.filter_map(|separator| Some((merit(separator)?, separator)));
    merits
        .max_by_key(|&(merit, _)| merit)
        .map_or(Comma, |(_, separator)| separator)
}

/// Whether the commas are those of times such as `18:17:03,042`.
fn splits_milliseconds(preview: &Preview) -> bool {
    let time =
        (preview.kinds.iter()).position(|kind| matches!(kind, Kind::Clock | Kind::DateAndClock));
    time.filter(|_| preview.separator == Separator::Comma)
        .is_some_and(|time| {
            let digits = |cell: &[u8]| cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
            preview.cells(time + 1).all(|cell| digits(cell) == 3)
                && preview
                    .cells(time + 1)
                    .any(|cell| cell[0] == b'0' || cell.len() > 3)
        })
}
