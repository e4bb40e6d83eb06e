//! The plots against time: power over the whole log, and states over a stretch of it.

use super::replay::{Replay, window};
use crate::compare::study::Study;
use crate::page::axis::{Scale, Ticked};
use crate::page::chart::{PALETTE, axes, frame, row_label, state_style, svg, tick, time_unit};
use anyhow::Result;
use dpm_sim::text::{seconds, watts};
use dpm_traits::Instant;
use plotters::prelude::*;
use std::cmp::Reverse;

pub fn power(replays: &[Replay]) -> Result<String> {
    let (step_s, steps) = (
        replays[0].step.as_secs_f64(),
        replays[0].energies_j.len().max(1),
    );
    let (unit_s, unit) = time_unit(step_s * steps as f64);
    let curve = |replay: &Replay| -> Vec<(f64, f64)> {
        let before = [0.0].iter().chain(&replay.energies_j);
        let powers = replay
            .energies_j
            .iter()
            .zip(before)
            .map(|(after, before)| (after - before) / step_s);
        let at = |index: usize| index as f64 * step_s / unit_s;
        powers
            .enumerate()
            .flat_map(|(index, watts)| [(at(index), watts), (at(index + 1), watts)])
            .collect()
    };
    let curves: Vec<_> = replays.iter().map(curve).collect();
    let y = Scale::over(curves.iter().flatten().map(|point| point.1));

    svg(300, |area, legend| {
        let mut chart =
            frame(area, 78).build_cartesian_2d(0.0..step_s * steps as f64 / unit_s, y.axis())?;
        axes(
            chart
                .configure_mesh()
                .x_label_formatter(&round)
                .y_label_formatter(&|&power| tick(watts(y.value(power)))),
            &format!("{unit} from the first request"),
            "mean power",
        )?;
        let style = |index: usize| PALETTE[index].stroke_width(if index == 0 { 2 } else { 1 });
        for (index, curve) in curves.into_iter().enumerate().rev() {
            chart.draw_series(LineSeries::new(
                curve.into_iter().map(|(at, power)| (at, y.position(power))),
                style(index),
            ))?;
        }
        replays
            .iter()
            .enumerate()
            .try_for_each(|(index, replay)| legend.line(&replay.name, style(index)))
    })
}

pub fn timeline(study: &Study<'_>, replays: &[Replay]) -> Result<String> {
    let (scenario, window) = (&study.scenario, window(&study.scenario));
    let (unit_s, unit) = time_unit((window.end - window.start).as_secs_f64());
    let at = |time: Instant| (time - window.start).as_secs_f64() / unit_s;
    // A caller that blocks sends at other times under each policy.
    let rows = replays.len() + usize::from(!scenario.blocking);

    svg(250, |area, legend| {
        let mut chart =
            frame(area, 150).build_cartesian_2d(0.0..at(window.end), Ticked::rows(rows))?;
        let title = format!(
            "{unit}, from {} into the log",
            seconds(window.start.as_secs_f64())
        );
        axes(chart.configure_mesh().x_label_formatter(&round), &title, "")?;
        for (row, replay) in replays.iter().rev().enumerate() {
            let row = row as f64;
            row_label(area, &replay.name, chart.backend_coord(&(0.0, row + 0.5)))?;
            // The briefest states go on top, where they still get a pixel.
            let mut states = replay.states.clone();
            states.sort_by_key(|(_, span)| Reverse(span.end - span.start));
            chart.draw_series(states.iter().map(|(state, span)| {
                let (_, colour) = state_style(*state, study.description);
                Rectangle::new(
                    [(at(span.start), row + 0.15), (at(span.end), row + 0.85)],
                    colour.filled(),
                )
            }))?;
        }
        if !scenario.blocking {
            let (row, arrivals) = (replays.len() as f64, scenario.trace.arrivals());
            row_label(area, "requests", chart.backend_coord(&(0.0, row + 0.5)))?;
            let mut shown: Vec<_> = arrivals
                .iter()
                .copied()
                .filter(|arrival| window.contains(arrival))
                .map(at)
                .collect();
            shown.dedup_by(|next, kept| *next - *kept < at(window.end) / 1_000.0);
            chart.draw_series(
                shown
                    .into_iter()
                    .map(|x| PathElement::new([(x, row + 0.2), (x, row + 0.8)], PALETTE[6])),
            )?;
        }
        legend.states(&study.comparison.tuned, study.description)
    })
}

/// A tick without the noise of binary fractions.
fn round(value: &f64) -> String {
    (*value as f32).to_string()
}
