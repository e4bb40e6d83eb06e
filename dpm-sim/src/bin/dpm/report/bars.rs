//! The plots that are rows of bars: shares of energy, time in each state, and timelines.

use super::stretch::{Stretch, short, style};
use super::words::label;
use crate::page::axis::Ticked;
use crate::page::chart::{GREY, axes, frame, row_label, svg, time_unit};
use crate::study::Study;
use anyhow::Result;
use dpm_sim::board::Rates;
use dpm_sim::compare::Comparison;
use dpm_sim::text::seconds;
use dpm_traits::{Instant, State};
use plotters::prelude::*;
use std::ops::Range;

/// A name, and its bars in the order of drawing.
type Row = (String, Vec<(Range<f64>, RGBColor)>);

const PERCENT: fn(&f64) -> String = |share| format!("{}%", *share as f32);

/// The first row is at the top.
fn plot(
    rows: &[Row],
    (end, title, tick): (f64, &str, fn(&f64) -> String),
    keys: &[(String, RGBColor)],
) -> Result<String> {
    let height = (70 + 28 * rows.len() as u32)
        .max(22 * keys.len() as u32 + 30)
        .max(210);
    svg(height, |area, legend| {
        let mut chart = frame(area, 190).build_cartesian_2d(0.0..end, Ticked::rows(rows.len()))?;
        axes(chart.configure_mesh().x_label_formatter(&tick), title, "")?;
        for (row, (name, bars)) in (0..).map(f64::from).zip(rows.iter().rev()) {
            row_label(area, name, chart.backend_coord(&(0.0, row + 0.5)))?;
            chart.draw_series(bars.iter().map(|(span, colour)| {
                let corners = [(span.start, row + 0.15), (span.end, row + 0.85)];
                Rectangle::new(corners, colour.filled())
            }))?;
        }
        (keys.iter()).try_for_each(|(label, colour)| legend.swatch(label, *colour))
    })
}

/// Shares side by side, in percent.
fn stacked(name: String, shares: impl Iterator<Item = (f64, RGBColor)>) -> Row {
    let bars = shares
        .filter(|&(share, _)| share > 0.0)
        .scan(0.0, |right, (share, colour)| {
            *right += 100.0 * share;
            Some((*right - 100.0 * share..*right, colour))
        });
    (name, bars.collect())
}

pub fn shares(study: &Study) -> Result<String> {
    let colours = [State::Busy, State::Idle, State::Waking(0), State::Asleep(0)]
        .map(|state| style(study, state).1);
    let parts = study.board().parts.iter().zip(study.uses_w());
    let mut rows = Vec::from_iter(parts.map(|(part, uses_w)| {
        let shares = uses_w.into_iter().map(|watts| study.share(watts));
        stacked(short(&part.name), shares.zip(colours))
    }));
    let baseline = [(study.share(study.baseline_w()), GREY)];
    rows.push(stacked("baseline".into(), baseline.into_iter()));
    let total = |row: &Row| row.1.last().map_or(0.0, |(span, _)| span.end);
    rows.sort_by(|a, b| total(b).total_cmp(&total(a)));
    let keys = Rates::USES
        .into_iter()
        .zip(colours)
        .chain([("baseline", GREY)]);
    let keys = Vec::from_iter(keys.map(|(label, colour)| (label.to_owned(), colour)));
    let end = 1.05 * total(&rows[0]).max(1.0);
    plot(&rows, (end, "share of the board's energy", PERCENT), &keys)
}

pub fn states(study: &Study, ranking: &Comparison) -> Result<String> {
    let style = |state| style(study, state);
    let rows = Vec::from_iter(ranking.ranking.iter().map(|entry| {
        let duration_s = entry.outcome.totals.duration.as_secs_f64();
        let states = entry.outcome.states.iter();
        let shares =
            states.map(|total| (total.time.as_secs_f64() / duration_s, style(total.state).1));
        stacked(label(entry), shares)
    }));
    let keys = Vec::from_iter(ranking.tuned.states.iter().map(|total| style(total.state)));
    plot(&rows, (100.0, "share of the time", PERCENT), &keys)
}

pub fn timeline(stretch: &Stretch) -> Result<String> {
    let window = &stretch.window;
    let (unit_s, unit) = time_unit((window.end - window.start).as_secs_f64());
    let at = |time: Instant| (time - window.start).as_secs_f64() / unit_s;
    let (end, least_width) = (at(window.end), at(window.end) / 250.0);
    let rows = Vec::from_iter(stretch.lanes.iter().map(|(name, lane)| {
        // The briefest states go on top, where they can be seen.
        let mut lane = lane.clone();
        lane.sort_by_key(|(span, _)| std::cmp::Reverse(span.end - span.start));
        let bars = lane.into_iter().map(|(span, colour)| {
            let start = at(span.start).min(end - least_width);
            (start..at(span.end).max(start + least_width), colour)
        });
        (name.clone(), bars.collect())
    }));
    let title = format!(
        "{unit}, from {} into the run",
        seconds(window.start.as_secs_f64())
    );
    plot(
        &rows,
        (end, &title, |at| (*at as f32).to_string()),
        &stretch.keys,
    )
}
