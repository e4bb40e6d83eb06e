//! The pieces of a report, each of which can be text or part of a page.

use crate::page::html;
use crate::table::Table;
use maud::{Markup, html};
use std::fmt;

pub enum Block {
    /// Labels and values.
    Figures(Vec<(&'static str, String)>),
    /// Small print.
    Notes(Vec<String>),
    /// What to do, the main thing first.
    Advice(Vec<String>),
    Table(String, Table),
    /// A table whose last row is a bound.
    Ranking(String, Table),
    Rust(String),
}

impl Block {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Notes(lines) | Self::Advice(lines) => lines.is_empty(),
            Self::Table(_, table) | Self::Ranking(_, table) => table.rows.is_empty(),
            Self::Figures(_) | Self::Rust(_) => false,
        }
    }

    pub fn markup(&self) -> Markup {
        html! {
            @match self {
                Self::Figures(lines) => div.advice { @for (label, value) in lines { p { (label) ": " (value) } } },
                Self::Notes(lines) => p.note { @for line in lines { (line) br; } },
                Self::Advice(lines) => div.advice { @for line in lines { p { (line) } } },
                Self::Table(heading, table) => { h2 { (heading) } (html::table(table)) },
                Self::Ranking(heading, table) => { h2 { (heading) } div.ranking { (html::table(table)) } },
                Self::Rust(rust) => (html::firmware(rust)),
            }
        }
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Figures(lines) => {
                (lines.iter()).try_for_each(|(label, value)| writeln!(f, "{label:14}{value}"))
            }
            Self::Notes(lines) | Self::Advice(lines) => writeln!(f, "{}", lines.join("\n")),
            Self::Table(heading, table) | Self::Ranking(heading, table) => {
                write!(f, "{heading}:\n{table}")
            }
            Self::Rust(rust) => write!(f, "In your firmware:\n\n```rust\n{rust}```\n"),
        }
    }
}
