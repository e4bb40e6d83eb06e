//! The plots over the whole run: power, and the store's charge.

use crate::page::axis::Scale;
use crate::page::chart::{PALETTE, axes, frame, svg, tick, time_unit};
use crate::study::Study;
use anyhow::Result;
use dpm_sim::PolicySpec;
use dpm_sim::board::StoreOutcome;
use dpm_sim::text::watts;
use plotters::prelude::*;

/// The mean power of `policy` in each of so many steps, as a staircase of seconds and watts.
fn staircase(study: &Study, policy: &PolicySpec, steps: usize) -> Result<Vec<(f64, f64)>> {
    let scenario = study.scenario.part(0);
    let step_s = scenario.trace.duration().as_secs_f64() / steps as f64;
    let mut policy = policy.build(&scenario, study.goal, study.scenario.seed)?;
    let mut simulation = scenario.start(&mut *policy);
    let (mut points, mut stepped_j) = (Vec::new(), 0.0);
    let mut last = (0.0, 0.0);
    while let Some(now) = simulation.step() {
        let next = (
            now.as_secs_f64(),
            simulation.manager().stats().total_joules(),
        );
        for step in points.len() / 2..steps.min((next.0 / step_s) as usize) {
            let end_s = (step + 1) as f64 * step_s;
            let joules = last.1 + (next.1 - last.1) * (end_s - last.0) / (next.0 - last.0);
            let watts = (joules - std::mem::replace(&mut stepped_j, joules)) / step_s;
            points.extend([(end_s - step_s, watts), (end_s, watts)]);
        }
        last = next;
    }
    Ok(points)
}

pub fn power(study: &Study, rivals: &[(String, PolicySpec)]) -> Result<String> {
    let span_s = study.input.trace.duration().as_secs_f64();
    let (unit_s, unit) = time_unit(span_s);
    // Few enough steps for each to average over several requests.
    let steps = (study.input.trace.len() / 8).clamp(1, 96);
    let curves = (rivals.iter()).map(|(_, policy)| staircase(study, policy, steps));
    let curves = curves.collect::<Result<Vec<_>>>()?;
    let y = Scale::over(curves.iter().flatten().map(|point| point.1));

    svg(300, |area, legend| {
        let mut chart = frame(area, 78).build_cartesian_2d(0.0..span_s / unit_s, y.axis())?;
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
                curve
                    .into_iter()
                    .map(|(at, power)| (at / unit_s, y.position(power))),
                style(index),
            ))?;
        }
        let mut names = rivals.iter().map(|(name, _)| name).enumerate();
        names.try_for_each(|(index, name)| legend.line(name, style(index)))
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
