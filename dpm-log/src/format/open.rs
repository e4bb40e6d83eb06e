//! Works out a file's format from its start.

use super::console::{self, Format, entries};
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

/// Gzip, Microsoft's compound files and Parquet.
const BINARY_MAGIC: [&[u8]; 3] = [b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1"];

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
    let (mut rest, mut start, mut stage) = (LineFeeds(decoded(input), false), Vec::new(), 0);
    let (head, source) = loop {
        let size = HEAD_BYTES[stage];
        let has_more = rest.by_ref().take(size as u64).read_to_end(&mut start)? == size;
        // The last line may have been cut.
        let end = start.iter().rposition(|&byte| byte == b'\n');
        let head = &start[..end.filter(|_| has_more).unwrap_or(start.len())];
        let is_short = stage == 0 && head.split(|&byte| byte == b'\n').count() < SAMPLED_ROWS;
        stage += 1;
        match identify(head, pattern.as_ref(), cx) {
            Ok((source, true)) if !is_short => break (head.to_vec(), source),
            found if !has_more || stage == HEAD_BYTES.len() => break (head.to_vec(), found?.0),
            _ => {}
        }
    };

    let (mut sample, mut titles) = (Sample::new(cx, Vec::new()), Vec::new());
    match &source {
        Source::Table(table) => sample = table.sample.clone(),
        Source::Console(_) => titles.extend(console::TITLES),
        Source::Uses => titles.extend(uses::TITLES.split(' ')),
        Source::Json(names) => titles.extend(names.iter().map(String::as_str)),
    }
    // A console's other lines still show its reboots.
    let keeps_all = matches!(source, Source::Console(Format::Found(_) | Format::Given(_)));
    let width = sample.titles.len() + titles.len();
    let rows_of = |text: Box<dyn Read + 'a>, marks: Option<Regex>| {
        let rows = match &source {
            Source::Table(table) => delimited::rows(text, (**table).clone()),
            Source::Console(it) => {
                console::rows(entries(text, cx), it.clone(), pattern.clone(), cx)
            }
            Source::Uses => uses::rows(entries(text, cx), cx),
            Source::Json(names) => json::rows(text, names.clone(), cx),
        };
        match marks {
            None => rows,
            Some(pattern) => matching::mark(rows, pattern, width, keeps_all, cx),
        }
    };
    let rows_in_head = |marks| first(rows_of(Box::new(Cursor::new(head.clone())), marks));
    match pattern.is_some().then(|| rows_in_head(pattern.clone())) {
        Some(Ok(matched)) => sample.rows = matched,
        _ if sample.rows.is_empty() => sample.rows = rows_in_head(None)?,
        _ => {}
    }
    titles.extend(pattern.iter().flat_map(Regex::capture_names).flatten());
    titles.iter().for_each(|title| sample.add_column(title));
    cx.tallies.take();
    describe(&source, &mut sample);
    let rows = rows_of(Box::new(Cursor::new(start).chain(rest)), pattern.clone());
    Ok((sample, rows))
}

/// A fault that follows some rows is left for the whole file to meet.
fn first(mut rows: Rows) -> Result<Vec<Row>> {
    let (mut first, mut row) = (Vec::new(), Row::default());
    while first.len() < SAMPLED_ROWS {
        match rows(&mut row) {
            Ok(true) => first.push(row.clone()),
            _ if !first.is_empty() => break,
            end => return end.and_then(|_| refuse!("there are no data rows")),
        }
    }
    Ok(first)
}

fn describe(source: &Source, sample: &mut Sample) {
    sample.cx.say(match source {
        Source::Json(_) => "Each line is a JSON object.".into(),
        Source::Uses => "This console has a line for each use of a managed part.".into(),
        Source::Console(format) => {
            sample.cx.is_console.set(true);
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

/// The format, and whether more of the file could not change it.
fn identify<'a>(head: &[u8], only: Option<&Regex>, cx: &'a Context) -> Result<(Source<'a>, bool)> {
    let is_group = |name| only.is_some_and(|it| it.capture_names().any(|own| own == Some(name)));
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !json::is_aside(line)).unwrap_or_default();
    if head.starts_with(b"PK\x03\x04") {
        refuse!("this is a zip: save a spreadsheet as CSV; for a .ppk2, use the app's Export");
    } else if head.starts_with(b"jlsfmt") {
        refuse!("this is a Joulescope's .jls; export it with `python -m pyjls csv`");
    } else if BINARY_MAGIC.iter().any(|magic| head.starts_with(magic)) {
        refuse!("this is a spreadsheet, compressed or binary file; save it as text, such as CSV");
    } else if is_group("time") {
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

    let (mut next, mut row, mut all) = (entries(head, cx), Row::default(), Vec::new());
    while next(&mut row).unwrap_or(false) {
        all.push(row.text.clone());
    }
    let is_picked = |line: &&[u8]| only.is_none_or(|only| only.is_match(line));
    let all = Vec::from_iter(all.iter().map(Vec::as_slice));
    let picked = Vec::from_iter(all.iter().copied().filter(is_picked));
    if picked.iter().any(|line| uses::start(line).is_some()) {
        return Ok((Source::Uses, true));
    }
    let elect = || Rule::elect(&picked).or_else(|| Rule::elect(only.and(Some(&all))?));
    let given = cx.options.time_format.clone().map(Format::Given);
    let format = given.or_else(|| elect().map(Format::Found));
    let has_times = format.is_some();
    // Any other column of a console is one of its words.
    let is_own = |name| ["time", "tag"].contains(&name) || is_group(name);
    let is_whole = cx.options.columns().all(is_own);
    match format.filter(|format| is_console(format, &all, table.as_ref().ok())) {
        Some(format) if is_whole => return Ok((Source::Console(format), !picked.is_empty())),
        Some(_) => table = find_table(head, Some(Separator::Space), cx),
        None => {}
    }
    let table @ Table { sample, .. } = &table?;
    let is_tabular = has_times || sample.kinds[0].is_value() || names_time(sample);
    if !is_tabular && is_whole && sample.separator == Separator::Space && !sample.has_header() {
        refuse!(
            "found no time in the lines; give --time-format, --match with a group named time, or for a table --separator space"
        );
    }
    Ok((Source::Table(Box::new(table.clone())), is_tabular))
}

/// A banner may speak of the time too, but at more length.
fn names_time(sample: &Sample) -> bool {
    let mut columns = sample.titles.iter().zip(&sample.kinds);
    columns.any(|(title, kind)| kind.is_value() && title.is_time() && title.words.len() <= 3)
}

/// What comes before a line's time, the time, and what follows it.
type Parts<'a> = (&'a [u8], &'a [u8], &'a [u8]);

/// Whether `lines` are text with times in this `format`, rather than the rows of `table`.
fn is_console<'a>(format: &Format, lines: &[&'a [u8]], table: Option<&Table>) -> bool {
    let split = |line: &'a [u8]| {
        let time = format.time(line).ok()?;
        Some((&line[..time.start], &line[time.clone()], &line[time.end..]))
    };
    let timed = Vec::from_iter(lines.iter().copied().filter_map(split));
    let most = |test: &dyn Fn(&&Parts) -> bool| 2 * timed.iter().filter(test).count() > timed.len();
    let is_word = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii() || *byte == b'>';
    let has_words = most(&|line| line.0.iter().chain(line.2).any(is_word));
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
        let is_whole = is_even && fitting == rows && table.title_rows.is_empty();
        let is_punctuated = most(&|line| matches!(line.2, [b']' | b')' | b':', ..]));
        return is_punctuated || !(is_header || is_sar || (is_whole && timed.len() < lines.len()));
    }
    let is_ink = |byte: &&u8| !b" \"".contains(byte);
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| byte == sample.separator.byte());
    let edges =
        |line: &Parts| [line.0.iter().rfind(is_ink), line.2.iter().find(is_ink)].map(is_edge);
    let has_comma = most(&|line| {
        line.1
            .windows(4)
            .any(|at| at[0] == b',' && leading_digits(&at[1..]) == 3)
    });
    let leads = sample.kinds[0].is_value() && fitting >= timed.len().min(SAMPLED_ROWS / 2);
    // Loggers part a line's fields with bars and tabs too, but pad them, or print other lines between.
    let is_loose = count(&|row| row.len() == 1) > 0 || most(&|line| line.2.starts_with(b" |"));
    let is_logger = matches!(sample.separator, Separator::Bar | Separator::Tab) && header.is_none();
    (is_logger && is_loose) || !(most(&|line| edges(line) == [true; 2]) || (leads && !has_comma))
}
