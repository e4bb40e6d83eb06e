//! The self-contained page that `dpm compare --report` writes.

use super::blocks::Block;
use super::words::label;
use super::{bars, gap_plot, stretch, summary, time_plots, tradeoff};
use crate::page::html::{document, figure, reading};
use crate::study::Study;
use anyhow::Result;
use dpm_sim::PolicySpec;
use dpm_sim::compare::{Comparison, Entry};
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
    let (mut plots, mut rivals) = (Vec::new(), Vec::new());
    let mut add = |title, caption, svg: String| plots.push(figure(title, caption, &svg));
    if let Some(store) = &study.outcome.store {
        let caption = "The lowest and the highest charge in each short stretch. Optional work thins as it falls.";
        add(
            "The charge over the run",
            caption,
            time_plots::charge(store)?,
        );
    }
    if let Some(ranking) = study.ranking() {
        rivals = self::rivals(study, ranking);
        let caption = "In one pass. Lower and further left is better. No policy can get under the clairvoyant bound.";
        add("Power against latency", caption, plot(study)?);
        let caption = "Entering and waking cost energy, and serve nothing.";
        add("Time in each state", caption, bars::states(study, ranking)?);
        let caption = "The mean over each stretch of the log.";
        add(
            "Power over time",
            caption,
            time_plots::power(study, &rivals)?,
        );
        let caption =
            "Sleep pays only in a gap longer than the break-even time, unless requests are held.";
        add("Gaps between requests", caption, gap_plot::gaps(study)?);
    } else {
        let caption = "Sleep includes a part's upkeep.";
        add("Each part's share of the energy", caption, plot(study)?);
    }
    let caption = "From the middle of the run. Brief states are widened to be seen.";
    let timeline = bars::timeline(&stretch::of(study, &rivals)?)?;
    add("A stretch of the timeline", caption, timeline);
    Ok(plots)
}

/// The recommended policy, the tuned rule, and the two that need no thought.
fn rivals(study: &Study, comparison: &Comparison) -> Vec<(String, PolicySpec)> {
    let (best, device) = (&comparison.recommended, study.scenario.part(0).device);
    let plain = [
        PolicySpec::Timeout(device.break_even()),
        PolicySpec::AlwaysOn,
    ];
    let others = comparison.ranking.iter().filter(|entry| {
        entry.policy != best.policy && (entry.is_tuned() || plain.contains(&entry.policy))
    });
    let named = |entry: &Entry| (label(entry), entry.policy.clone());
    [best].into_iter().chain(others).map(named).collect()
}
