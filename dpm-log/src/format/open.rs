//! Works out a file's format from its start.

use crate::format::console::{Console, Format};
use crate::format::delimited::Delimited;
use crate::format::header::Heading;
use crate::format::json::Json;
use crate::format::lines::LineFeeds;
use crate::format::matching::{self, Matching};
use crate::format::separator::{self, first_rows};
use crate::input::{Problem, decoded, refuse};
use crate::limits::MAX_ROW_BYTES;
use crate::notes::Notes;
use crate::options::{Options, Separator};
use crate::table::kind::Kind;
use crate::table::number::why_not;
use crate::table::preview::{PREVIEWED_ROWS, Preview};
use crate::table::row::{Row, Rows};
use crate::table::title::{Timelike, Title};
use crate::time::stamp::Stamps;
use regex::bytes::Regex;
use std::io::{Cursor, Read};

/// Zip, gzip, Microsoft's compound files and Parquet.
const BINARY_MAGIC: [&[u8]; 4] = [b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1"];

/// JSON fields that may be left out for longer than the preview lasts.
const OPTIONAL_FIELDS: [&str; 5] = ["service_s", "deadline_s", "urgent", "source", "part"];

enum Source {
    Table(Box<Heading>),
    Console(Format),
    /// With the names of its fields.
    Json(Vec<String>),
}

impl Source {
    fn rows<'a>(&self, text: impl Read + 'a, options: &Options) -> Box<dyn Rows + 'a> {
        match self {
            Self::Table(heading) => Box::new(Delimited::new(text, heading, Stamps::new(options))),
            Self::Console(format) => Box::new(Console::new(text, format.clone())),
            Self::Json(names) => Box::new(Json::new(text, names.clone(), false)),
        }
    }
}

/// The start of the file, and all its rows.
pub fn open<'a>(
    input: &'a mut dyn Read,
    options: &Options,
    notes: &mut Notes,
) -> Result<(Preview, Box<dyn Rows + 'a>), Problem> {
    let pattern = options
        .pattern
        .as_deref()
        .map(matching::compile)
        .transpose()?;
    let groups = Vec::from_iter(pattern.iter().flat_map(Regex::capture_names).flatten());
    let mut text = LineFeeds::new(decoded(input));
    let mut start = Vec::new();
    text.by_ref().take(1 << 18).read_to_end(&mut start)?;
    if start.iter().filter(|&&byte| byte == b'\n').count() < PREVIEWED_ROWS {
        text.by_ref()
            .take(4 * MAX_ROW_BYTES as u64)
            .read_to_end(&mut start)?;
    }
    // The last line may have been cut.
    let last_break = start
        .iter()
        .rposition(|&byte| byte == b'\n')
        .filter(|_| start.len() >= 1 << 18);
    let head = &start[..last_break.unwrap_or(start.len())].to_vec()[..];
    let stamps = Stamps::new(options);
    let (source, mut preview) = identify(head, options, &groups, &stamps, notes)?;
    notes.say(preview.description.clone());
    let rows = source.rows(Cursor::new(start).chain(text), options);
    let Some(pattern) = &pattern else {
        return Ok((preview, rows));
    };

    // A console's other lines still show its reboots.
    let keeps_others = matches!(
        source,
        Source::Console(Format::Known(_) | Format::Strptime(_))
    );
    let width = preview.titles.len();
    let matching = |rows| Matching::new(rows, pattern, width, keeps_others);
    let matched = sample(&mut Matching::new(
        source.rows(head, options),
        pattern,
        width,
        keeps_others,
    ));
    preview.add_columns(&groups, matched.ok(), &stamps);
    Ok((preview, Box::new(matching(rows))))
}

fn identify(
    head: &[u8],
    options: &Options,
    groups: &[&str],
    stamps: &Stamps,
    notes: &mut Notes,
) -> Result<(Source, Preview), Problem> {
    let is_aside = |line: &&[u8]| matches!(line, [] | [b'#' | b'/' | b'`', ..]);
    let first = head
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .find(|line| !is_aside(line));
    match first.unwrap_or_default() {
        _ if BINARY_MAGIC.iter().any(|magic| head.starts_with(magic)) => {
            refuse!(
                "this is a spreadsheet, compressed or binary file; save it as text, such as CSV"
            )
        }
        b"[" | [b'[', b'{', ..] => {
            refuse!("this is a JSON array; `jq -c '.[]'` puts each object on a line")
        }
        [b'{', ..] if !groups.contains(&"time") => return identify_json(head, options, stamps),
        line if line.starts_with(b"Linux ") && head.windows(7).any(|part| part == b"\nDevice") => {
            refuse!("iostat's rows have no time; record with `sar -b` or `sar -d` instead")
        }
        _ => {}
    }

    let chosen = options
        .separator
        .unwrap_or_else(|| separator::likeliest(head, stamps));
    let mut table = find_table(head, chosen, stamps);
    let console = match Format::likeliest(head, options.time_format.as_deref()) {
        _ if groups.contains(&"time") => Some(Format::Matched),
        Some((format, lines)) if options.separator.is_none() => Some(format).filter(|format| {
            !table
                .as_ref()
                .is_ok_and(|table| outranks(table, format, lines, stamps))
        }),
        _ => None,
    };
    if let Some(format) = console {
        // Any other column of a console is one of its words.
        if options
            .columns()
            .all(|name| ["time", "tag"].contains(&name) || groups.contains(&name))
        {
            let (name, time) = format.name_and_time();
            let rows = sample(&mut Console::new(head, format.clone()))?;
            let description = format!("This is a console log ({name}).");
            let preview = Preview::new(description, &["time", "tag"], Some(time), rows, stamps);
            return Ok((Source::Console(format), preview));
        }
        table = find_table(head, Separator::Space, stamps);
    }
    let table = table?;
    (table.title_lines.iter()).for_each(|&line| notes.tally("skipped {rows} above the data", line));
    let preview = table.preview.clone();
    Ok((Source::Table(Box::new(table)), preview))
}

fn find_table(head: &[u8], separator: Separator, stamps: &Stamps) -> Result<Heading, Problem> {
    let rows = first_rows(head, separator, PREVIEWED_ROWS)?;
    let no_table = match rows.as_slice() {
        [] => Problem::new("the file is empty"),
        _ if head.contains(&0) => {
            Problem::new("this is not UTF-8 text, nor UTF-16 with a byte-order mark")
        }
        [only] => Problem::at(
            only.line,
            "there are no data rows, only this line without a time",
        ),
        [_, second, ..] => {
            let cause = why_not(second.cell(0), None, "a time");
            Problem::at(
                second.line,
                format!(
                    "{cause}, and no other row has a date, a time or a number (see --time-format, or --match with a group named time)"
                ),
            )
        }
    };
    Heading::find(rows, separator, stamps).ok_or(no_table)
}

/// Whether the file is this `table` rather than a console that has so many `lines` of `format`.
fn outranks(table: &Heading, format: &Format, lines: usize, stamps: &Stamps) -> bool {
    let Preview {
        separator,
        titles,
        kinds,
        rows,
        ..
    } = &table.preview;
    let (has_cells, lead) = (*separator != Separator::Space, table.lead);
    let is_time = |title: &Title| title.timelike() > Timelike::No;
    // A header of words is as wide as its rows, where a banner is so only by chance.
    let is_even = 10
        * rows
            .iter()
            .filter(|row| row.record.len() == kinds.len())
            .count()
        >= 8 * rows.len();
    let is_sar = titles[0].text.is_empty() && table.header.is_some();
    let is_titled =
        (titles.iter().zip(kinds)).any(|(title, kind)| kind.is_value() && is_time(title));
    let fitting = rows
        .iter()
        .filter(|row| Kind::of(row.cell(lead), stamps) == kinds[lead])
        .count();
    let is_headed =
        is_sar || (is_titled && (has_cells || is_even || titles[0].timelike() == Timelike::Wholly));
    match format.is_table_like() {
        true => {
            is_headed
                || fitting > 2 * lines
                || (has_cells && kinds[0].is_value() && fitting >= lines.min(PREVIEWED_ROWS / 2))
        }
        false => has_cells && (is_headed || fitting > 2 * lines),
    }
}

fn sample(rows: &mut dyn Rows) -> Result<Vec<Row>, Problem> {
    let (mut sample, mut row) = (Vec::new(), Row::default());
    while sample.len() < PREVIEWED_ROWS && rows.read(&mut row, &mut Notes::default())? {
        sample.push(row.clone());
    }
    if sample.is_empty() {
        refuse!("there are no data rows");
    }
    Ok(sample)
}

fn identify_json(
    head: &[u8],
    options: &Options,
    stamps: &Stamps,
) -> Result<(Source, Preview), Problem> {
    let mut json = Json::new(head, Vec::new(), true);
    let rows = sample(&mut json)?;
    let mut names = json.fields.names;
    let optional = OPTIONAL_FIELDS
        .into_iter()
        .map(|name| (name, name.trim_end_matches("_s")));
    let named = options
        .columns()
        .filter(|name| name.parse::<usize>().is_err())
        .map(|name| (name, name));
    for (name, stem) in optional.chain(named) {
        let stem = stem.to_lowercase();
        let is_like = |known: &String| {
            known.to_lowercase().contains(&stem) || (stem == "part" && known == "device")
        };
        if !names.iter().any(is_like) {
            names.push(name.into());
        }
    }
    let preview = Preview::new(
        "Each line is a JSON object.".into(),
        &names,
        None,
        rows,
        stamps,
    );
    Ok((Source::Json(names), preview))
}
