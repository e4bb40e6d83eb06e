//! The plot of gaps by their length.

use crate::gaps::Gaps;
use crate::page::axis::Ticked;
use crate::page::chart::{GREY, PALETTE, axes, frame, svg, tick};
use crate::study::Study;
use anyhow::{Context, Result};
use dpm_sim::text::seconds;
use plotters::prelude::*;

pub fn gaps(study: &Study) -> Result<String> {
    let bins = Gaps::of(&study.input.trace)
        .context("the log has no gaps")?
        .histogram;
    let percent = |part: f64, whole: f64| 100.0 * part / whole;
    let (count, duration_s) = (
        (study.input.trace.len() - 1) as f64,
        study.input.trace.duration().as_secs_f64(),
    );
    let shares: Vec<_> = bins
        .iter()
        .map(|bin| {
            [
                percent(bin.gaps as f64, count),
                percent(bin.time_s, duration_s),
            ]
        })
        .collect();
    let top = 1.08
        * shares
            .iter()
            .flatten()
            .fold(0.0, |most: f64, &share| most.max(share));
    let edge = |index: usize| {
        bins.get(index)
            .map_or(bins[bins.len() - 1].to_s, |bin| bin.from_s)
    };
    let ticks = (0..=bins.len())
        .step_by(bins.len().div_ceil(10))
        .map(|index| index as f64)
        .collect();

    svg(300, |area, legend| {
        let mut chart = frame(area, 78).build_cartesian_2d(
            Ticked {
                range: 0.0..bins.len() as f64,
                ticks,
            },
            0.0..top,
        )?;
        axes(
            chart
                .configure_mesh()
                .y_labels(6)
                .x_label_formatter(&|&at| tick(seconds(edge(at as usize))))
                .y_label_formatter(&|share| format!("{share}%")),
            "length of gap",
            "share",
        )?;
        for (series, (label, colour)) in [("of the gaps", PALETTE[0]), ("of the time", PALETTE[4])]
            .into_iter()
            .enumerate()
        {
            let left = |bin: usize| bin as f64 + 0.08 + 0.42 * series as f64;
            let bars = shares.iter().enumerate().map(|(bin, shares)| {
                Rectangle::new(
                    [(left(bin), 0.0), (left(bin) + 0.42, shares[series])],
                    colour.filled(),
                )
            });
            chart.draw_series(bars)?;
            legend.swatch(label, colour)?;
        }
        let break_even_s = study.scenario.part(0).device.break_even().as_secs_f64();
        if let Some(index) = bins
            .iter()
            .position(|bin| bin.from_s > 0.0 && (bin.from_s..bin.to_s).contains(&break_even_s))
        {
            let bin = &bins[index];
            let at = index as f64 + (break_even_s / bin.from_s).log(bin.to_s / bin.from_s);
            chart.draw_series(LineSeries::new(
                [(at, 0.0), (at, top)],
                GREY.stroke_width(2),
            ))?;
            legend.line("break-even time", GREY.stroke_width(2))?;
        }
        Ok(())
    })
}
