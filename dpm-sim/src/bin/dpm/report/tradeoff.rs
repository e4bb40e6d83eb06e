//! The plot of power against latency.

use super::words::label;
use crate::page::axis::Scale;
use crate::page::chart::{Area, GREY, axes, distinct_colour, frame, svg, tick};
use anyhow::Result;
use dpm_sim::Totals;
use dpm_sim::compare::Comparison;
use dpm_sim::text::{seconds, watts};
use plotters::prelude::*;

const BOUND: RGBColor = RGBColor(226, 226, 226);

/// Mean latency and mean power.
type Point = (f64, f64);

fn point(totals: &Totals) -> Point {
    (totals.mean_latency_s(), totals.mean_power_w())
}

pub fn tradeoff(comparison: &Comparison) -> Result<String> {
    let (curves, frontier) = (curves(comparison), frontier(&comparison.fixed_rules));
    let points = || {
        curves
            .iter()
            .flat_map(|(_, points)| points)
            .chain(&frontier)
    };
    let x = Scale::over(points().map(|point| point.0));
    let quickest = comparison.always_on.mean_latency_s();
    let latencies = (0..=200).map(|step| {
        x.value(x.range.start + (x.range.end - x.range.start) * f64::from(step) / 200.0)
    });
    let bound: Vec<_> = latencies
        .map(|latency| (latency.max(quickest), comparison.bound.power_w(latency)))
        .collect();
    let y = Scale::over(points().chain(&bound).map(|point| point.1));
    let place = |&(latency, power): &Point| (x.position(latency), y.position(power));

    svg((100 + 22 * curves.len() as u32).max(480), |area, legend| {
        let mut chart = frame(area, 78).build_cartesian_2d(x.axis(), y.axis())?;
        let floor = [
            (x.range.end, y.range.start),
            (x.position(quickest), y.range.start),
        ];
        chart.draw_series([Polygon::new(
            Vec::from_iter(bound.iter().map(place).chain(floor)),
            BOUND,
        )])?;
        axes(
            chart
                .configure_mesh()
                .x_label_formatter(&|at| tick(seconds(x.value(*at))))
                .y_label_formatter(&|at| tick(watts(y.value(*at)))),
            "mean latency",
            "mean power",
        )?;
        chart.draw_series(LineSeries::new(
            frontier.iter().map(place),
            GREY.stroke_width(1),
        ))?;
        // The best policy goes on top.
        for (index, (_, points)) in curves.iter().enumerate().rev() {
            chart.draw_series(LineSeries::new(
                points.iter().map(place),
                distinct_colour(index).stroke_width(2),
            ))?;
            for point in points {
                marker(area, chart.backend_coord(&place(point)), index)?;
            }
        }
        let ring = |at| Circle::new(at, 10, BLACK.stroke_width(2));
        area.draw(&ring(chart.backend_coord(&place(&point(
            &comparison.recommended.outcome.totals,
        )))))?;

        for (index, (name, _)) in curves.iter().enumerate() {
            let (area, at) = legend.row(name)?;
            marker(area, at, index)?;
        }
        legend.line("best fixed rules", GREY.stroke_width(1))?;
        legend.swatch("under the bound", BOUND)?;
        let (area, at) = legend.row("recommended")?;
        Ok(area.draw(&ring(at))?)
    })
}

/// Each policy's points: one, or one for each price that it was run at.
fn curves(comparison: &Comparison) -> Vec<(String, Vec<Point>)> {
    let swept = comparison
        .tradeoffs
        .iter()
        .flat_map(|tradeoff| &tradeoff.ranking);
    let curves = comparison.ranking.iter().map(|entry| {
        let mut points: Vec<_> = swept
            .clone()
            // The tuned rules are on the line of the best fixed rules.
            .filter(|other| other.policy == entry.policy && !entry.is_tuned())
            .map(|other| point(&other.outcome.totals))
            .collect();
        points.dedup();
        if points.is_empty() {
            points.push(point(&entry.outcome.totals));
        }
        (label(entry), points)
    });
    curves.collect()
}

/// The rules that no other beats on both counts, quickest first.
fn frontier(rules: &[Totals]) -> Vec<Point> {
    let mut points: Vec<_> = rules.iter().map(point).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    points.dedup_by(|next, kept| next.1 >= kept.1);
    points
}

/// Shapes tell policies apart where colours cannot, as in print.
fn marker(area: &Area<'_>, (x, y): (i32, i32), index: usize) -> Result<()> {
    let style = distinct_colour(index).filled();
    let corners: &[(i32, i32)] = match index % 4 {
        0 => return Ok(area.draw(&Circle::new((x, y), 5, style))?),
        1 => &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
        2 => &[(0, -6), (6, 5), (-6, 5)],
        _ => &[(0, -6), (6, 0), (0, 6), (-6, 0)],
    };
    Ok(area.draw(&Polygon::new(
        Vec::from_iter(corners.iter().map(|(dx, dy)| (x + dx, y + dy))),
        style,
    ))?)
}
