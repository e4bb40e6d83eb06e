//! A page's frame, tables and figures.

use crate::log_args::Input;
use crate::table::Table;
use maud::{Markup, PreEscaped, html};

/// How every page starts, which shows that dpm wrote it.
pub const HEADER: &str = "<!DOCTYPE html><!-- Written by dpm. -->";

/// A whole page, with no scripts and no outside files.
pub fn document(title: &str, body: &Markup) -> String {
    let page = html! {
        (PreEscaped(HEADER))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                (body)
                p.note { "Simulated by dpm " (env!("CARGO_PKG_VERSION")) "." }
            }
        }
    };
    page.into_string()
}

pub fn table(table: &Table) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr { @for title in &table.header { th { (title) } } } }
                tbody { @for row in &table.rows { tr { @for cell in row { td { (cell) } } } } }
            }
        }
    }
}

/// A plot from [`svg`](super::chart::svg), under its own heading.
pub fn figure(title: &str, caption: &str, svg: &str) -> Markup {
    html! {
        h2 { (title) }
        figure {
            div.scroll role="img" aria-label=(title) { (PreEscaped(svg)) }
            figcaption.note { (caption) }
        }
    }
}

pub fn firmware(rust: &str) -> Markup {
    html! {
        h2 { "In your firmware" }
        pre.scroll { code { (rust) } }
    }
}

/// How the log was read, unless it is built in.
pub fn reading(input: &Input) -> Markup {
    html! {
        @if !input.reading.is_empty() {
            h2 { "How the log was read" }
            ul {
                @for line in &input.reading { li { (line) } }
                @for line in &input.warnings { li { "Note: " (line) "." } }
            }
        }
    }
}
