//! The keys of a device file.

use crate::text::{printable, quoted};
use dpm_log::input::Problem;
use serde::Deserialize;
use toml::{Spanned, Value};

const VERSION: i64 = 1;

/// A text with a unit, or a bare number.
pub(super) type Figure = Spanned<Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub name: Option<String>,
    pub supply: Option<Figure>,
    pub idle: Figure,
    pub busy: Figure,
    pub service: Figure,
    pub capacity: Option<Spanned<u32>>,
    pub cycles_per_day: Option<Spanned<u32>>,
    pub rating: Option<Spanned<Rating>>,
    #[serde(default)]
    pub deepens_asleep: bool,
    pub sleep: Vec<Spanned<State>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { cycles = 50000, lifetime = \"5 years\" }"
)]
pub(super) struct Rating {
    pub cycles: u64,
    pub lifetime: Figure,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a [[sleep]] table with power and wake"
)]
pub(super) struct State {
    pub name: Option<String>,
    pub power: Figure,
    pub entry: Option<Spanned<Transition>>,
    pub wake: Spanned<Transition>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { time = \"2 ms\", power = \"8 mW\" }"
)]
pub(super) struct Transition {
    pub time: Figure,
    pub power: Option<Figure>,
    pub energy: Option<Figure>,
}

impl File {
    pub fn parse(text: &str) -> Result<Self, Problem> {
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
}

pub(super) fn line_number(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}
