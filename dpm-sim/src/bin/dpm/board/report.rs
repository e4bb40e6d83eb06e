//! The self-contained page that `dpm compare --board --report` writes.

use super::stretch::Stretch;
use super::study::{Study, USES};
use super::summary::Summary;
use crate::page::axis::Ticked;
use crate::page::chart::{GREY, axes, frame, row_label, state_style, svg, time_unit};
use crate::page::html;
use anyhow::Result;
use dpm_sim::text::seconds;
use dpm_traits::{Instant, State};
use maud::html;
use plotters::prelude::*;
use std::ops::Range;

const LABEL_WIDTH: u32 = 190;

pub fn page(study: &Study<'_>, summary: &Summary, rust: &str) -> Result<String> {
    let (shares, timeline) = (shares(study)?, timeline(study)?);
    let body = html! {
        div.advice { @for (label, value) in &summary.figures { p { (label) ": " (value) } } }
        @if let Some(left_out) = summary.left_out { p.note { (left_out) } }
        (html::figure("Each part's share of the energy", "Sleep includes a part's upkeep.", &shares))
        @for (heading, table) in &summary.tables {
            h2 { (heading) }
            (html::table(table))
        }
        (html::figure(
            "A stretch of the timeline",
            "From the middle of the log, around a use of the part that costs most. Brief states are widened to be seen.",
            &timeline,
        ))
        (html::firmware(rust))
        (html::reading(study.input))
    };
    Ok(html::document(&summary.title, &body))
}

pub fn shares(study: &Study<'_>) -> Result<String> {
    let colours = [State::Busy, State::Idle, State::Waking(0), State::Asleep(0)]
        .map(|state| style(study, state).1);
    let mut rows = Vec::new();
    for (part, outcome) in study.board().parts.iter().zip(&study.outcome.parts) {
        rows.push((
            part.name.as_str(),
            Vec::from_iter(study.shares(outcome).into_iter().zip(colours)),
        ));
    }
    rows.push(("baseline", vec![(study.baseline_share(), GREY)]));
    let total = |pieces: &[(f64, RGBColor)]| pieces.iter().map(|(share, _)| share).sum::<f64>();
    rows.sort_by(|a, b| total(&a.1).total_cmp(&total(&b.1)));
    let most = rows
        .last()
        .map_or(1.0, |(_, pieces)| total(pieces))
        .max(0.01);

    svg(height(rows.len()), |area, legend| {
        let mut chart = frame(area, LABEL_WIDTH)
            .build_cartesian_2d(0.0..105.0 * most, Ticked::rows(rows.len()))?;
        axes(
            chart
                .configure_mesh()
                .x_label_formatter(&|share| format!("{}%", *share as f32)),
            "share of the board's energy",
            "",
        )?;
        for (row, (name, pieces)) in (0..).map(f64::from).zip(&rows) {
            row_label(area, &short(name), chart.backend_coord(&(0.0, row + 0.5)))?;
            let mut left = 0.0;
            for &(share, colour) in pieces.iter().filter(|(share, _)| *share > 0.0) {
                let right = left + 100.0 * share;
                chart.draw_series([bar(left..right, row, colour)])?;
                left = right;
            }
        }
        let keys = USES.into_iter().zip(colours).chain([("baseline", GREY)]);
        keys.into_iter()
            .try_for_each(|(label, colour)| legend.swatch(label, colour))
    })
}

fn timeline(study: &Study<'_>) -> Result<String> {
    let Stretch { window, lanes } = Stretch::new(study)?;
    let (unit_s, unit) = time_unit((window.end - window.start).as_secs_f64());
    let at = |time: Instant| (time - window.start).as_secs_f64() / unit_s;
    let least_width = at(window.end) / 250.0;

    svg(height(lanes.len()), |area, legend| {
        let mut chart = frame(area, LABEL_WIDTH)
            .build_cartesian_2d(0.0..at(window.end), Ticked::rows(lanes.len()))?;
        let title = format!(
            "{unit}, from {} into the log",
            seconds(window.start.as_secs_f64())
        );
        axes(
            chart
                .configure_mesh()
                .x_label_formatter(&|&at| (at as f32).to_string()),
            &title,
            "",
        )?;
        for (row, (part, mut lane)) in (0..)
            .map(f64::from)
            .zip(study.board().parts.iter().zip(lanes).rev())
        {
            row_label(
                area,
                &short(&part.name),
                chart.backend_coord(&(0.0, row + 0.5)),
            )?;
            // Where brief states overlap, work goes on top.
            lane.sort_by_key(|&(state, _)| match state {
                State::Asleep(_) => 0,
                State::Entering(_) => 1,
                State::Idle => 2,
                State::Waking(_) => 3,
                State::Busy => 4,
            });
            chart.draw_series(lane.iter().map(|(state, span)| {
                let start = at(span.start).min(at(window.end) - least_width);
                bar(
                    start..at(span.end).max(start + least_width),
                    row,
                    style(study, *state).1,
                )
            }))?;
        }
        let states = [
            State::Busy,
            State::Idle,
            State::Entering(0),
            State::Asleep(0),
            State::Waking(0),
        ];
        states
            .map(|state| style(study, state))
            .into_iter()
            .try_for_each(|(label, colour)| legend.swatch(&label, colour))
    })
}

/// Parts differ in their sleep states, so all of those share a pale colour, against which work shows.
fn style(study: &Study<'_>, state: State) -> (String, RGBColor) {
    match state {
        State::Asleep(_) => ("asleep".into(), RGBColor(200, 225, 242)),
        _ => state_style(state, &study.board().parts[0].description),
    }
}

fn bar(span: Range<f64>, row: f64, colour: RGBColor) -> Rectangle<(f64, f64)> {
    Rectangle::new(
        [(span.start, row + 0.15), (span.end, row + 0.85)],
        colour.filled(),
    )
}

fn height(rows: usize) -> u32 {
    (70 + 30 * rows as u32).max(210)
}

/// As much of a name as is sure to fit beside a plot.
fn short(name: &str) -> String {
    match name.char_indices().nth(14) {
        Some(_) => format!("{name:.13}…"),
        None => name.into(),
    }
}
