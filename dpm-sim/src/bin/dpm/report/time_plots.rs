//! The plots over the whole run: power, and the store's charge.

use super::replay::Replay;
use crate::page::axis::Scale;
use crate::page::chart::{PALETTE, axes, frame, svg, tick, time_unit};
use anyhow::Result;
use dpm_sim::board::StoreOutcome;
use dpm_sim::text::watts;
use plotters::prelude::*;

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

pub fn charge(store: &StoreOutcome) -> Result<String> {
    let end_s = store
        .charges
        .last()
        .map_or(0.0, |last| last.0.as_secs_f64());
    let (unit_s, unit) = time_unit(end_s);
    let [lows, highs] = [false, true].map(|is_high| {
        Vec::from_iter(store.charges.iter().map(|&(at, low, high)| {
            (
                at.as_secs_f64() / unit_s,
                100.0 * if is_high { high } else { low },
            )
        }))
    });
    svg(300, |area, legend| {
        let mut chart =
            frame(area, 78).build_cartesian_2d(0.0..end_s.max(1e-6) / unit_s, 0.0..100.0)?;
        axes(
            (chart.configure_mesh().x_label_formatter(&round))
                .y_labels(6)
                .y_label_formatter(&|share| format!("{share}%")),
            &format!("{unit} from the start"),
            "charge",
        )?;
        for (label, points, colour) in
            [("highest", highs, PALETTE[5]), ("lowest", lows, PALETTE[0])]
        {
            chart.draw_series(LineSeries::new(points, colour))?;
            legend.line(label, colour.stroke_width(2))?;
        }
        Ok(())
    })
}

/// A tick without the noise of binary fractions.
fn round(value: &f64) -> String {
    (*value as f32).to_string()
}
