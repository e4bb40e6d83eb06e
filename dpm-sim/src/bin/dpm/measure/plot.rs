//! Draws a whole capture and its typical burst, with their phases and the simulated power.

use crate::page::axis::Scale;
use crate::page::chart::{self, Area, PALETTE};
use anyhow::Result;
use dpm_sim::measure::{Burst, Measurement, Profile, Replay};
use dpm_sim::text::watts;
use dpm_traits::State;
use plotters::prelude::*;
use std::ops::Range;

/// About one for each pixel.
const COLUMNS: f64 = 640.0;

/// Of more, the whole capture's phases could not be told apart.
const MOST_SHADED_BURSTS: usize = 100;

const MEASURED: RGBColor = PALETTE[6];
const SIMULATED: RGBColor = PALETTE[0];
const PHASES: [(&str, State); 3] = [
    ("wake", State::Waking(0)),
    ("service", State::Busy),
    ("tail and idle", State::Idle),
];

pub fn draw(measurement: &Measurement, replay: &Replay) -> Result<String> {
    let mut by_size = Vec::from_iter(&measurement.bursts);
    by_size.sort_by(|a, b| a.extra_j.total_cmp(&b.extra_j));
    let (typical, whole) = (by_size[by_size.len() / 2], measurement.profile.span());
    let margin = 0.08 * (typical.span.end - typical.span.start);
    let (start, end) = (typical.span.start - margin, typical.span.end + margin);
    let close = start.max(whole.start)..end.min(whole.end);
    by_size.retain(|_| measurement.bursts.len() <= MOST_SHADED_BURSTS);
    let colours = PHASES.map(|(_, state)| chart::state_style(state, &measurement.description).1);

    chart::svg(640, |area, legend| {
        legend.line("measured", MEASURED.into())?;
        legend.line("simulated", SIMULATED.stroke_width(2))?;
        for ((name, _), colour) in PHASES.into_iter().zip(colours) {
            legend.swatch(name, pale(colour))?;
        }
        let (top, bottom) = area.split_vertically(320);
        let curves = [&measurement.profile, &replay.power];
        let least_w = (measurement.fit.floor_w / 3.0).max(1e-7 * measurement.fit.service.power_w);
        let panel = Panel { curves, colours };
        panel.draw(&top, "The whole capture", &whole, least_w, &by_size)?;
        panel.draw(&bottom, "A typical burst", &close, 0.0, &[typical])
    })
}

fn pale(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let [red, green, blue] = [red, green, blue].map(|part| 160 + part / 3 + part / 26);
    RGBColor(red, green, blue)
}

struct Panel<'a> {
    curves: [&'a Profile; 2],
    colours: [RGBColor; 3],
}

impl Panel<'_> {
    /// Powers below `least_w` are drawn at it. If it is zero, the scale is linear.
    fn draw(
        &self,
        area: &Area<'_>,
        title: &str,
        span: &Range<f64>,
        least_w: f64,
        bursts: &[&Burst],
    ) -> Result<()> {
        let curves = self.curves.map(|profile| outline(profile, span, least_w));
        let powers = curves.iter().flatten().map(|point| point.1);
        let scale = Scale::over(powers.chain([least_w]));
        let (unit_s, unit) = chart::time_unit(span.end - span.start);
        let x = |time: f64| (time - span.start) / unit_s;
        let mut plot = chart::frame(area, 96).build_cartesian_2d(0.0..x(span.end), scale.axis())?;
        let label = |&position: &f64| chart::tick(watts(scale.value(position)));
        chart::axes(
            plot.configure_mesh().y_label_formatter(&label),
            &format!("{title}, in {unit}"),
            "power",
        )?;

        let ([wake, busy, idle], low, high) = (self.colours, scale.range.start, scale.range.end);
        for Burst { span, services, .. } in bursts {
            let served = services[0].start;
            let mut phases = vec![(span.start..served, wake), (served..span.end, idle)];
            phases.extend(services.iter().take(1_000).map(|it| (it.clone(), busy)));
            plot.draw_series(phases.into_iter().map(|(phase, colour)| {
                let corners = [(x(phase.start), low), (x(phase.end), high)];
                Rectangle::new(corners, pale(colour).filled())
            }))?;
        }
        let styles = [MEASURED.into(), SIMULATED.stroke_width(2)];
        for (curve, style) in curves.iter().zip(styles) {
            let points = curve.iter().map(|it| (x(it.0), scale.position(it.1)));
            plot.draw_series(LineSeries::new(points, style))?;
        }
        Ok(())
    }
}

/// The least and the most power in each column of pixels, in the order that keeps the line short.
fn outline(profile: &Profile, span: &Range<f64>, least_w: f64) -> Vec<(f64, f64)> {
    let width = (span.end - span.start) / COLUMNS;
    let mut points: Vec<(f64, f64)> = Vec::new();
    for start in (0..COLUMNS as u32).map(|column| span.start + width * f64::from(column)) {
        let powers = profile
            .bins(&(start..start + width))
            .map(|(_, watts)| watts.max(least_w));
        let (Some(low), Some(high)) = (powers.clone().reduce(f64::min), powers.reduce(f64::max))
        else {
            continue;
        };
        let is_falling = points
            .last()
            .is_some_and(|last| last.1 > (low + high) / 2.0);
        let ends = if is_falling { [high, low] } else { [low, high] };
        points.extend(ends.map(|watts| (start + width / 2.0, watts)));
    }
    points
}
