//! JSON Lines: an object on each line. A field is a column, and `a.b` is the field `b` within `a`.

use super::lines::lines;
use crate::context::Context;
use crate::input::{Result, refuse};
use crate::limits::MAX_COLUMNS;
use crate::table::{Row, Rows, SAMPLED_ROWS};
use crate::text::printable;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::io::Read;

/// Fields that may be left out for longer than the sample lasts.
const OPTIONAL: &str = "service_s deadline_s urgent optional activity source part";

type Fields = BTreeMap<String, String>;

/// Numbers stay as text, so that they keep every digit.
fn flatten(object: &str, prefix: &str, fields: &mut Fields) -> serde_json::Result<()> {
    for (mut name, value) in serde_json::from_str::<BTreeMap<String, &RawValue>>(object)? {
        name.insert_str(0, prefix);
        match value.get().as_bytes() {
            [b'{', ..] if prefix.matches('.').count() < 8 => {
                flatten(value.get(), &(name + "."), fields)?
            }
            [b'"', ..] => _ = fields.insert(name, serde_json::from_str(value.get())?),
            b"null" => {}
            _ => _ = fields.insert(name, value.get().into()),
        }
    }
    Ok(())
}

pub fn is_aside(line: &[u8]) -> bool {
    matches!(line, [] | [b'#', ..] | [b'/', b'/', ..] | [b'`', ..])
}

fn fields(row: &Row) -> Result<Fields> {
    let (text, mut fields) = (String::from_utf8_lossy(&row.text), Fields::new());
    if let Err(error) = flatten(text.trim_start_matches('\u{feff}'), "", &mut fields) {
        let cause = printable(&error.to_string().replace("line 1 ", ""));
        refuse!(row.line => "the line is not one JSON object: {cause}; `jq -c` puts each on a line");
    }
    Ok(fields)
}

/// The fields in `head`, and those that have a job should they come later.
pub fn columns(head: &[u8], cx: &Context) -> Result<Vec<String>> {
    let (mut next, mut row, mut all) = (lines(head), Row::default(), Fields::new());
    while next(&mut row)? && row.line <= SAMPLED_ROWS as u64 && all.len() < MAX_COLUMNS {
        if !is_aside(&row.text) {
            all.extend(fields(&row)?);
        }
    }
    let mut names = Vec::from_iter(all.into_keys().take(MAX_COLUMNS));
    for name in OPTIONAL.split(' ').chain(cx.options.columns()) {
        let stem = name.trim_end_matches("_s").to_lowercase();
        let is_like = |known: &String| known.to_lowercase().contains(&stem);
        let is_device = name == "part" && names.iter().any(|known| known == "device");
        if !names.iter().any(is_like) && !is_device && name.parse::<usize>().is_err() {
            names.push(name.into());
        }
    }
    Ok(names)
}

pub fn rows<'a>(input: impl Read + 'a, columns: Vec<String>, cx: &'a Context) -> Rows<'a> {
    let mut next = lines(input);
    Box::new(move |row| {
        while next(row)? {
            if !is_aside(&row.text) {
                let fields = fields(row)?;
                let cell = |name| fields.get(name).map_or("", String::as_str);
                row.record.extend(columns.iter().map(cell));
                return Ok(true);
            }
            cx.tally(row.line, "skipped {rows} of comment");
        }
        Ok(false)
    })
}
