//! The self-contained page that `dpm compare --report` writes.

use super::blocks::Block;
use super::{bars, gap_plot, replay, stretch, summary, time_plots, tradeoff};
use crate::page::html::{document, figure, reading};
use crate::study::Study;
use anyhow::Result;
use maud::{Markup, html};

pub fn page(study: &Study) -> Result<String> {
    let plots = plots(study)?;
    let body = html! {
        @for block in summary::blocks(study) {
            @if let Block::Rust(_) = block { @for plot in &plots { (plot) } }
            (block.markup())
        }
        (reading(&study.input))
    };
    Ok(document(&summary::title(study), &body))
}

/// The plot that says most.
pub fn plot(study: &Study) -> Result<String> {
    study
        .ranking()
        .map_or_else(|| bars::shares(study), tradeoff::tradeoff)
}

fn plots(study: &Study) -> Result<Vec<Markup>> {
    let timeline = |caption, svg: String| figure("A stretch of the timeline", caption, &svg);
    let Some(ranking) = study.ranking() else {
        let caption = "From the middle of the run, around a use of the part that costs most. Brief states are widened to be seen.";
        let mut plots = vec![
            figure(
                "Each part's share of the energy",
                "Sleep includes a part's upkeep.",
                &plot(study)?,
            ),
            timeline(caption, bars::timeline(&stretch::of_board(study)?)?),
        ];
        if let Some(store) = &study.outcome.store {
            let caption = "The lowest and the highest charge in each short stretch. Optional work thins as it falls.";
            plots.insert(
                0,
                figure(
                    "The charge over the run",
                    caption,
                    &time_plots::charge(store)?,
                ),
            );
        }
        return Ok(plots);
    };
    let replays = replay::all(study, ranking)?;
    Ok(vec![
        figure(
            "Power against latency",
            "In one pass. Lower and further left is better. No policy can get under the clairvoyant bound.",
            &plot(study)?,
        ),
        figure(
            "Time in each state",
            "Entering and waking cost energy, and serve nothing.",
            &bars::states(study, ranking)?,
        ),
        figure(
            "Power over time",
            "The mean over each stretch of the log.",
            &time_plots::power(&replays)?,
        ),
        figure(
            "Gaps between requests",
            "Sleep pays only in a gap longer than the break-even time, unless requests are held.",
            &gap_plot::gaps(study)?,
        ),
        timeline(
            "From the middle of the log.",
            bars::timeline(&stretch::of_replays(study, &replays))?,
        ),
    ])
}
