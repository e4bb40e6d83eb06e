//! JSON Lines: an object on each line. A field is a column, and `a.b` is the field `b` within `a`.

use crate::format::lines::Lines;
use crate::input::Problem;
use crate::limits::MAX_COLUMNS;
use crate::notes::Notes;
use crate::table::row::{Row, Rows};
use crate::text::printable;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::io::Read;

pub struct Json<R> {
    lines: Lines<R>,
    pub fields: Fields,
}

#[derive(Default)]
pub struct Fields {
    pub names: Vec<String>,
    /// Whether a field that has no column yet gets one.
    pub are_open: bool,
    values: Vec<Vec<u8>>,
    path: String,
}

impl<R: Read> Json<R> {
    pub fn new(input: R, names: Vec<String>, are_open: bool) -> Self {
        let values = vec![Vec::new(); names.len()];
        Self {
            lines: Lines::new(input),
            fields: Fields {
                names,
                are_open,
                values,
                path: String::new(),
            },
        }
    }
}

/// Borrows a string unless it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Fields {
    fn read(&mut self, object: &str) -> serde_json::Result<()> {
        let mut parser = serde_json::Deserializer::from_str(object);
        parser.deserialize_map(&mut *self)?;
        parser.end()
    }

    fn set(&mut self, value: &str) -> serde_json::Result<()> {
        let known = self.names.iter().position(|name| *name == self.path);
        if known.is_none() && self.are_open && self.names.len() < MAX_COLUMNS {
            self.names.push(self.path.clone());
            self.values.push(Vec::new());
            return self.set(value);
        }
        // Numbers stay as text, so that they keep every digit.
        let text = match value {
            _ if known.is_none() => return Ok(()),
            "null" => "".into(),
            _ if value.starts_with('"') => serde_json::from_str::<Text>(value)?.0,
            _ => value.into(),
        };
        text.as_bytes()
            .clone_into(&mut self.values[known.unwrap_or_default()]);
        Ok(())
    }
}

impl<'de> Visitor<'de> for &mut Fields {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> Result<(), Map::Error> {
        let parent = self.path.len();
        while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
            self.path.truncate(parent);
            self.path.push_str(&key);
            let outcome = if value.get().starts_with('{') && self.path.matches('.').count() < 8 {
                self.path.push('.');
                self.read(value.get())
            } else {
                self.set(value.get())
            };
            outcome.map_err(serde::de::Error::custom)?;
        }
        Ok(())
    }
}

impl<R: Read> Rows for Json<R> {
    fn read(&mut self, row: &mut Row, notes: &mut Notes) -> Result<bool, Problem> {
        while self.lines.advance()? {
            row.line = self.lines.number;
            if [&b"#"[..], b"//", b"```"]
                .iter()
                .any(|mark| self.lines.text.starts_with(mark))
            {
                notes.tally("skipped {rows} of comment", row.line);
                continue;
            }
            self.fields.path.clear();
            self.fields.values.iter_mut().for_each(Vec::clear);
            let text = &self.lines.text;
            let text =
                str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Cow::from);
            if let Err(error) = self.fields.read(text.trim_start_matches('\u{feff}')) {
                let cause = printable(&error.to_string().replace("line 1 ", ""));
                return Err(Problem::at(
                    row.line,
                    format!(
                        "the line is not one JSON object: {cause}; `jq -c` puts each on a line"
                    ),
                ));
            }
            row.record.clear();
            row.record.extend(&self.fields.values);
            return Ok(true);
        }
        Ok(false)
    }

    fn text(&mut self, _: &Row) -> &[u8] {
        &self.lines.text
    }
}
