//! Reads the TOML of a device or board file.

use crate::text::{printable, quoted};
use dpm_log::input::{Problem, decoded};
use serde::de::DeserializeOwned;
use std::io::Read;
use toml::Value;

const VERSION: i64 = 1;
const MAX_FILE_BYTES: usize = 1 << 16;

/// The whole text of a `kind` of file.
pub(crate) fn text(input: &mut dyn Read, kind: &str) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    decoded(input)
        .take(MAX_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Problem::new(format!(
            "this is too large for a {kind} file: the limit is {MAX_FILE_BYTES} bytes"
        )));
    }
    // Text pasted from a datasheet has no-break spaces, which look no different.
    Ok(String::from_utf8_lossy(&bytes).replace('\u{a0}', " "))
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    let explain = |error: toml::de::Error| {
        let message = printable(error.message());
        let Some(span) = error.span().filter(|span| span.end > 0) else {
            return Problem::new(message);
        };
        let number = line_number(text, span.start);
        let line = text.lines().nth(number - 1).unwrap_or_default();
        Problem::at(
            number as u64,
            format!("{message}, at {}", quoted(line.trim())),
        )
    };
    // A later version's keys must not be reported as mistakes.
    let table: toml::Table = toml::from_str(text).map_err(explain)?;
    match table.get("version").and_then(Value::as_integer) {
        None | Some(VERSION) => toml::from_str(text).map_err(explain),
        Some(version) => Err(Problem::new(format!(
            "the file has version {version}, and this dpm reads version {VERSION}"
        ))),
    }
}

pub(super) fn line_number(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}

/// What output calls a file: the name that it gives itself, unless that is blank.
pub(crate) fn title(own: Option<&str>, fallback: &str) -> String {
    printable(own.filter(|own| !own.trim().is_empty()).unwrap_or(fallback))
}
