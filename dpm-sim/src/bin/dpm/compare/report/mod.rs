//! The page that `dpm compare --report` writes.

mod replay;
mod time_plots;
mod totals_plots;
mod tradeoff;

pub use tradeoff::tradeoff;

use super::study::Study;
use super::summary::Summary;
use crate::page::html::{document, figure, firmware, reading, table};
use anyhow::Result;
use maud::html;

pub fn page(study: &Study<'_>) -> Result<String> {
    let summary = Summary::new(study);
    let replays = replay::all(study)?;
    let body = html! {
        p { @for line in &summary.setting { (line) br; } }
        div.advice { @for line in &summary.advice { p { (line) } } }
        @if let Some(classes) = &summary.classes {
            h2 { (Summary::CLASSES) }
            (table(classes))
        }
        h2 { "Every policy" }
        div.ranking { (table(&summary.policies)) }
        p.note { @for line in &summary.footnotes { (line) br; } }
        @if let Some(tradeoff) = &summary.tradeoff {
            h2 { (Summary::TRADEOFF) }
            (table(tradeoff))
        }
        (figure(
            "Power against latency",
            "Lower and further left is better. No policy can get under the clairvoyant bound.",
            &tradeoff(study)?,
        ))
        (figure(
            "Time in each state",
            "Entering and waking cost energy, and serve nothing.",
            &totals_plots::states(study)?,
        ))
        (figure(
            "Power over time",
            "The mean over each stretch of the log.",
            &time_plots::power(&replays)?,
        ))
        (figure(
            "Gaps between requests",
            "Sleep pays only in a gap longer than the break-even time, unless requests are held.",
            &totals_plots::gaps(study)?,
        ))
        (figure(
            "A stretch of the timeline",
            "From the middle of the log.",
            &time_plots::timeline(study, &replays)?,
        ))
        (firmware(&summary.rust))
        (reading(study.input))
    };
    Ok(document(&summary.title, &body))
}
