//! Works out a file's format from its start.

use super::console::{self, Format};
use super::header::Table;
use super::lines::LineFeeds;
use super::separator::find_table;
use super::{delimited, json, matching};
use crate::context::Context;
use crate::input::{Result, decoded, refuse};
use crate::limits::MAX_ROW_BYTES;
use crate::options::Separator;
use crate::table::{Row, Rows, SAMPLED_ROWS, Sample, Timelike};
use regex::bytes::Regex;
use std::io::{Cursor, Read};

const HEAD_BYTES: usize = 1 << 18;

/// Zip, gzip, Microsoft's compound files and Parquet.
const BINARY_MAGIC: [&[u8]; 4] = [b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1"];

enum Source<'a> {
    Table(Box<Table<'a>>),
    Console(Format),
    /// With the names of its fields.
    Json(Vec<String>),
}

/// The start of the file, and all its rows.
pub fn open<'a>(input: &'a mut dyn Read, cx: &'a Context) -> Result<(Sample<'a>, Rows<'a>)> {
    let pattern = cx.options.pattern.as_deref();
    let pattern = pattern.map(matching::compile).transpose()?;
    let groups = Vec::from_iter(pattern.iter().flat_map(Regex::capture_names).flatten());
    let (mut rest, mut start) = (LineFeeds(decoded(input), false), Vec::new());
    for size in [HEAD_BYTES, 4 * MAX_ROW_BYTES] {
        if start.iter().filter(|&&byte| byte == b'\n').count() < SAMPLED_ROWS {
            rest.by_ref().take(size as u64).read_to_end(&mut start)?;
        }
    }
    // The last line may have been cut.
    let last_break = start.iter().rposition(|&byte| byte == b'\n');
    let end = last_break.filter(|_| start.len() >= HEAD_BYTES);
    let head = start[..end.unwrap_or(start.len())].to_vec();

    let source = identify(&head, &groups, cx)?;
    let (mut sample, titles) = match &source {
        Source::Table(table) => (table.sample.clone(), Vec::new()),
        Source::Console(_) => (
            Sample::new(cx, Vec::new()),
            vec!["time".into(), "tag".into()],
        ),
        Source::Json(names) => (Sample::new(cx, Vec::new()), names.clone()),
    };
    let width = sample.titles.len() + titles.len();
    let rows_of = |text: Box<dyn Read + 'a>, pattern: Option<Regex>| {
        let rows = match &source {
            Source::Table(table) => delimited::rows(text, (**table).clone()),
            Source::Console(format) => console::rows(text, *format, cx),
            Source::Json(names) => json::rows(text, names.clone(), cx),
        };
        match pattern {
            None => rows,
            // A console's other lines still show its reboots.
            Some(pattern) if matches!(source, Source::Console(format) if format != Format::Matched) => {
                matching::mark(rows, pattern, width, cx)
            }
            Some(pattern) => matching::drop_unmatched(matching::mark(rows, pattern, width, cx)),
        }
    };
    let rows_in_head = |pattern| first(rows_of(Box::new(Cursor::new(head.clone())), pattern));
    if sample.rows.is_empty() {
        sample.rows = rows_in_head(None)?;
    }
    if let Some(Ok(matched)) = pattern.is_some().then(|| rows_in_head(pattern.clone())) {
        sample.rows = matched;
    }
    for title in titles.iter().map(String::as_str).chain(groups) {
        sample.add_column(title);
    }
    cx.tallies.take();
    describe(&source, &mut sample);
    Ok((
        sample,
        rows_of(Box::new(Cursor::new(start).chain(rest)), pattern),
    ))
}

fn first(mut rows: Rows) -> Result<Vec<Row>> {
    let (mut first, mut row) = (Vec::new(), Row::default());
    while first.len() < SAMPLED_ROWS && rows(&mut row)? {
        first.push(row.clone());
    }
    if first.is_empty() {
        refuse!("there are no data rows");
    }
    Ok(first)
}

fn describe(source: &Source, sample: &mut Sample) {
    sample.cx.say(match source {
        Source::Json(_) => "Each line is a JSON object.".into(),
        Source::Console(format) => {
            let (name, time) = format.name_and_time();
            sample.console = Some(time);
            format!("This is a console log ({name}).")
        }
        Source::Table(table) => {
            for row in &table.title_rows {
                sample.cx.tally(row.line, "skipped {rows} above the data");
            }
            let name = format!("{:?}", sample.separator).to_lowercase();
            let cells = match sample.separator {
                Separator::None => "There is one column".into(),
                _ => format!("Cells are separated by {name}s"),
            };
            match &table.header {
                Some(header) => format!("{cells}, under a header on line {}.", header.line),
                None => format!("{cells}, with no header."),
            }
        }
    });
}

/// `groups` are the names in `--match`.
fn identify<'a>(head: &[u8], groups: &[&str], cx: &'a Context) -> Result<Source<'a>> {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !json::is_aside(line)).unwrap_or_default();
    if BINARY_MAGIC.iter().any(|magic| head.starts_with(magic)) {
        refuse!("this is a spreadsheet, compressed or binary file; save it as text, such as CSV");
    } else if groups.contains(&"time") {
        return Ok(Source::Console(Format::Matched));
    } else if first == b"[" || first.starts_with(b"[{") {
        refuse!("this is a JSON array; `jq -c '.[]'` puts each object on a line");
    } else if first.starts_with(b"{") {
        return json::columns(head, cx).map(Source::Json);
    } else if first.starts_with(b"Linux ") && lines.any(|line| line.starts_with(b"Device")) {
        refuse!("iostat's rows have no time; record with `sar -b` or `sar -d` instead");
    }
    let mut table = find_table(head, cx.options.separator, cx);
    // Most logs are plainly tables, and need not wait for the consoles' patterns to compile.
    let has_cells = |table: &Table| table.sample.separator != Separator::Space;
    let is_plain =
        (table.as_ref()).is_ok_and(|table| has_cells(table) && names_time(&table.sample));
    if (cx.options.separator.is_none() && !is_plain)
        && let Some((format, lines)) = Format::likeliest(head, cx)
        && !(table.as_ref()).is_ok_and(|table| outranks(table, format, lines))
    {
        // Any other column of a console is one of its words.
        let is_own = |name| ["time", "tag"].contains(&name) || groups.contains(&name);
        if cx.options.columns().all(is_own) {
            return Ok(Source::Console(format));
        }
        table = find_table(head, Some(Separator::Space), cx);
    }
    Ok(Source::Table(Box::new(table?)))
}

/// A banner may speak of the time too, but at more length.
fn names_time(sample: &Sample) -> bool {
    let mut columns = sample.titles.iter().zip(&sample.kinds);
    columns.any(|(title, kind)| kind.is_value() && title.is_time() && title.words.len() <= 3)
}

/// Whether the file is this `table` rather than a console that has so many `lines` of `format`.
fn outranks(table: &Table, format: Format, lines: usize) -> bool {
    let Sample { titles, kinds, .. } = &table.sample;
    let count = |test: &dyn Fn(&&Row) -> bool| table.sample.rows.iter().filter(test).count();
    let has_cells = table.sample.separator != Separator::Space;
    // A header of words is as wide as its rows, where a banner is so only by chance.
    let is_even = 10 * count(&|row| row.len() == kinds.len()) >= 8 * count(&|_| true);
    let is_header = is_even || titles[0].timelike() == Timelike::Wholly;
    let is_sar = titles[0].text.is_empty() && table.header.is_some();
    let fitting = count(&|row| table.fits_lead(row.cell(table.lead)));
    let is_table = is_sar || (is_header && names_time(&table.sample)) || fitting > 2 * lines;
    let starts_with_time = kinds[0].is_value() && fitting >= lines.min(SAMPLED_ROWS / 2);
    match format.is_table_like() {
        true => is_table || (has_cells && starts_with_time),
        false => is_table && has_cells,
    }
}
