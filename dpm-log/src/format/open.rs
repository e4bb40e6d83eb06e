//! Works out a file's format from its start.

use super::console::{self, Format};
use super::header::Table;
use super::lines::LineFeeds;
use super::scan::{Form, Rule};
use super::separator::find_table;
use super::{delimited, json, matching, uses};
use crate::context::Context;
use crate::input::{Result, decoded, refuse};
use crate::limits::MAX_ROW_BYTES;
use crate::options::{Separator, TimeUnit};
use crate::table::{Row, Rows, SAMPLED_ROWS, Sample, Timelike, leading_digits};
use regex::bytes::Regex;
use std::io::{Cursor, Read};

/// The start of a file grows by each of these, until it shows the format.
const HEAD_BYTES: [usize; 3] = [1 << 18, 4 * MAX_ROW_BYTES, 12 * MAX_ROW_BYTES];

/// How each kind of binary file starts, and what to do about it.
const BINARY: [(&[u8], &str); 5] = [
    (
        b"PK\x03\x04",
        "is a zip, such as a spreadsheet or a .ppk2; save it as CSV, which the Power Profiler does under Export",
    ),
    (
        b"jlsfmt",
        "is a Joulescope's .jls; export it as CSV, as `python -m pyjls csv` does",
    ),
    (b"\x1f\x8b", "is compressed; pipe it through zcat"),
    (b"\xd0\xcf\x11\xe0", "is a spreadsheet; save it as CSV"),
    (b"PAR1", "is in Parquet; save it as CSV"),
];

enum Source<'a> {
    Table(Box<Table<'a>>),
    Console(Format),
    Uses,
    /// With the names of its fields.
    Json(Vec<String>),
}

/// The start of the file, and all its rows.
pub fn open<'a>(input: &'a mut dyn Read, cx: &'a Context) -> Result<(Sample<'a>, Rows<'a>)> {
    let pattern = cx.options.pattern.as_deref();
    let pattern = pattern.map(matching::compile).transpose()?;
    let groups = Vec::from_iter(pattern.iter().flat_map(Regex::capture_names).flatten());
    let (mut rest, mut start, mut stage) = (LineFeeds(decoded(input), false), Vec::new(), 0);
    let (head, source) = loop {
        let size = HEAD_BYTES[stage];
        let has_more = rest.by_ref().take(size as u64).read_to_end(&mut start)? == size;
        // The last line may have been cut.
        let end = start.iter().rposition(|&byte| byte == b'\n');
        let head = &start[..end.filter(|_| has_more).unwrap_or(start.len())];
        let is_short = stage == 0 && head.split(|&byte| byte == b'\n').count() < SAMPLED_ROWS;
        stage += 1;
        match identify(head, pattern.as_ref(), &groups, cx) {
            Ok((source, true)) if !is_short => break (head.to_vec(), source),
            found if !has_more || stage == HEAD_BYTES.len() => break (head.to_vec(), found?.0),
            _ => {}
        }
    };

    let mut sample = Sample::new(cx, Vec::new());
    let mut titles = Vec::new();
    match &source {
        Source::Table(table) => sample = table.sample.clone(),
        Source::Console(_) => titles.extend(console::TITLES),
        Source::Uses => titles.extend(uses::TITLES.split(' ')),
        Source::Json(names) => titles.extend(names.iter().map(String::as_str)),
    }
    let width = sample.titles.len() + titles.len();
    let rows_of = |text: Box<dyn Read + 'a>, marks: Option<Regex>| {
        let rows = match &source {
            Source::Table(table) => delimited::rows(text, (**table).clone()),
            Source::Console(format) => console::rows(text, format.clone(), pattern.clone(), cx),
            Source::Uses => uses::rows(text, cx),
            Source::Json(names) => json::rows(text, names.clone(), cx),
        };
        match marks {
            None => rows,
            // A console's other lines still show its reboots.
            Some(pattern)
                if matches!(source, Source::Console(Format::Found(_) | Format::Given)) =>
            {
                matching::mark(rows, pattern, width, cx)
            }
            Some(pattern) => matching::drop_unmatched(matching::mark(rows, pattern, width, cx)),
        }
    };
    let rows_in_head = |marks| first(rows_of(Box::new(Cursor::new(head.clone())), marks));
    match pattern.is_some().then(|| rows_in_head(pattern.clone())) {
        Some(Ok(matched)) => sample.rows = matched,
        _ if sample.rows.is_empty() => sample.rows = rows_in_head(None)?,
        _ => {}
    }
    titles
        .into_iter()
        .chain(groups)
        .for_each(|title| sample.add_column(title));
    cx.tallies.take();
    describe(&source, &mut sample);
    let rows = rows_of(Box::new(Cursor::new(start).chain(rest)), pattern.clone());
    Ok((sample, rows))
}

/// A fault that follows some rows is left for the whole file to meet.
fn first(mut rows: Rows) -> Result<Vec<Row>> {
    let (mut first, mut row) = (Vec::new(), Row::default());
    while first.len() < SAMPLED_ROWS
        && rows(&mut row).or_else(|fault| first.first().map(|_| false).ok_or(fault))?
    {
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
        Source::Uses => "This console has a line for each use of a managed part.".into(),
        Source::Console(format) => {
            sample.is_console = true;
            sample.unit = match format {
                Format::Found(rule) if rule.place.0 == Form::Millis => Some(TimeUnit::Milliseconds),
                Format::Found(rule) if rule.is_sure => Some(TimeUnit::Seconds),
                _ => None,
            };
            "This is a console log.".into()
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

/// The format, and whether more of the file could not change it. `groups` are the names in `pattern`.
fn identify<'a>(
    head: &[u8],
    pattern: Option<&Regex>,
    groups: &[&str],
    cx: &'a Context,
) -> Result<(Source<'a>, bool)> {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !json::is_aside(line)).unwrap_or_default();
    if let Some((_, remedy)) = BINARY.iter().find(|(magic, _)| head.starts_with(magic)) {
        refuse!("this file {remedy}");
    } else if groups.contains(&"time") {
        return Ok((Source::Console(Format::Matched), true));
    } else if first == b"[" || first.starts_with(b"[{") {
        refuse!("this is a JSON array; `jq -c '.[]'` puts each object on a line");
    } else if first.starts_with(b"{") {
        return Ok((Source::Json(json::columns(head, cx)?), true));
    } else if first.starts_with(b"Linux ") && lines.any(|line| line.starts_with(b"Device")) {
        refuse!("iostat's rows have no time; record with `sar -b` or `sar -d` instead");
    }
    let mut table = find_table(head, cx.options.separator, cx);
    // Most logs are plainly tables, and need not wait for a console's patterns to compile.
    let is_plain =
        |table: &Table| table.sample.separator != Separator::Space && names_time(&table.sample);
    if cx.options.separator.is_some() || table.as_ref().is_ok_and(is_plain) {
        return Ok((Source::Table(Box::new(table?)), true));
    }

    let (mut next, mut row, mut all) = (console::entries(head, cx), Row::default(), Vec::new());
    while next(&mut row).unwrap_or(false) {
        all.push(row.text.clone());
    }
    let all = Vec::from_iter(all.iter().map(Vec::as_slice));
    let mut picked = all.clone();
    picked.retain(|line| pattern.is_none_or(|pattern| pattern.is_match(line)));
    let format = match cx.options.time_format {
        _ if picked.iter().any(|line| uses::fields(line).is_some()) => {
            return Ok((Source::Uses, true));
        }
        Some(_) => Some(Format::Given),
        None => (Rule::elect(&picked).or_else(|| Rule::elect(pattern.map(|_| &all)?)))
            .map(Format::Found),
    };
    let has_times = format.is_some();
    match format.filter(|format| is_console(format, &all, table.as_ref().ok(), cx)) {
        // Any other column of a console is one of its words.
        Some(_)
            if cx
                .options
                .columns()
                .any(|name| !["time", "tag"].contains(&name) && !groups.contains(&name)) =>
        {
            table = find_table(head, Some(Separator::Space), cx);
        }
        Some(format) => return Ok((Source::Console(format), !picked.is_empty())),
        None => {}
    }
    let table = table?;
    let is_settled = has_times || table.sample.kinds[0].is_value() || names_time(&table.sample);
    Ok((Source::Table(Box::new(table)), is_settled))
}

/// A banner may speak of the time too, but at more length.
fn names_time(sample: &Sample) -> bool {
    let mut columns = sample.titles.iter().zip(&sample.kinds);
    columns.any(|(title, kind)| kind.is_value() && title.is_time() && title.words.len() <= 3)
}

/// Whether `lines` are text with times in this `format`, rather than the rows of `table`.
fn is_console<'a>(
    format: &Format,
    lines: &[&'a [u8]],
    table: Option<&Table>,
    cx: &Context,
) -> bool {
    let split = |line: &'a [u8]| {
        format
            .time(line, cx)
            .map(|at| [&line[..at.start], &line[at.clone()], &line[at.end..]])
    };
    let timed = Vec::from_iter(lines.iter().copied().flat_map(split));
    let most =
        |test: &dyn Fn(&&[&[u8]; 3]) -> bool| 2 * timed.iter().filter(test).count() > timed.len();
    let is_word = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii() || *byte == b'>';
    let has_words = most(&|[before, _, after]| before.iter().chain(*after).any(is_word));
    let Some(table @ Table { sample, header, .. }) = table.filter(|_| has_words) else {
        return has_words;
    };
    let count = |test: &dyn Fn(&&Row) -> bool| sample.rows.iter().filter(test).count();
    let (rows, first) = (sample.rows.len(), &sample.titles[0]);
    let fitting = count(&|row| table.fits_lead(row.cell(table.lead)));
    if sample.separator == Separator::Space {
        // A header of words is as wide as its rows, where a banner is so only by chance.
        let is_even = 10 * count(&|row| row.len() == sample.kinds.len()) >= 8 * rows;
        let is_header = (is_even || first.timelike() == Timelike::Wholly) && names_time(sample);
        let is_sar = first.text.is_empty() && header.is_some();
        let has_more =
            is_even && fitting == rows && table.title_rows.is_empty() && timed.len() < lines.len();
        return !(is_header || is_sar || has_more)
            || most(&|[.., after]| matches!(after, [b']' | b')' | b':', ..]));
    }
    let is_ink = |byte: &&u8| !b" \"".contains(byte);
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| byte == sample.separator.byte());
    let is_cell = most(&|[before, _, after]| {
        is_edge(before.iter().rfind(is_ink)) && is_edge(after.iter().find(is_ink))
    });
    let has_comma = most(&|[_, time, _]| {
        time.split(|&byte| byte == b',')
            .skip(1)
            .any(|part| leading_digits(part) >= 3)
    });
    let leads =
        sample.kinds[0].is_value() && fitting >= timed.len().min(SAMPLED_ROWS / 2) && !has_comma;
    // Loggers part a line's fields with bars and tabs too, but print other lines between.
    let is_loose = matches!(sample.separator, Separator::Bar | Separator::Tab) && header.is_none();
    !(is_cell || leads)
        || (is_loose
            && (count(&|row| row.len() == 1) > 0 || most(&|[.., after]| after.starts_with(b" |"))))
}
