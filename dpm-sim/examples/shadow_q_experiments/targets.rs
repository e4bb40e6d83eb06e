//! How well a mean is kept on each log repeated for 28 days, with a hold of 160 s, and what that
//! wastes against the best mix of fixed prices.

use crate::repeated::repeated;
use crate::{Result, Subject, secs};
use dpm_rl::ShadowQ;
use dpm_sim::Scenario;
use dpm_traits::{Goal, Limits};

const LATENCIES_S: [f64; 3] = [8.47, 13.54, 17.4];
const POWERS_W: [f64; 3] = [12.23, 14.73, 17.83];

/// A run's mean latency and mean power, the one that the goal bounds first.
type Point = (f64, f64);

pub fn run(subjects: &[Subject]) -> Result<()> {
    for subject in subjects {
        let (device, trace) = (subject.device, repeated(&subject.trace));
        let scenario =
            Scenario::new(device, &trace).with_limits(Limits::new().with_hold(secs(160.0)));
        let means = |goal| {
            let totals = scenario.run(ShadowQ::new(device, goal)).totals;
            (totals.mean_latency_s(), totals.mean_power_w())
        };
        let swap = |(latency, power): Point| (power, latency);
        let prices = (-8..23).map(|step| Goal::price(2f64.powf(f64::from(step) / 2.0)).map(means));
        let by_latency = prices.collect::<std::result::Result<Vec<_>, _>>()?;
        let by_power = Vec::from_iter(by_latency.iter().copied().map(swap));

        let print_row = |target: f64, unit, (mean, other): Point, fixed_prices: &[Point]| {
            let (kept, waste) = (mean / target, other / lower_hull(fixed_prices, target));
            println!(
                "{:<22} {target:5} {unit}: {kept:.4} of the goal; the other mean is {other:.2}, or {waste:.3} of the best",
                subject.name
            );
        };
        for target in LATENCIES_S {
            print_row(target, "s", means(Goal::mean_latency(target)?), &by_latency);
        }
        for target in POWERS_W {
            print_row(
                target,
                "W",
                swap(means(Goal::mean_power(target)?)),
                &by_power,
            );
        }
    }
    Ok(())
}

/// The least second figure of any mix of two points whose first is at most `bound`.
fn lower_hull(points: &[Point], bound: f64) -> f64 {
    let within = points.iter().filter(|point| point.0 <= bound);
    let mixes = within.flat_map(|&(x0, y0)| {
        let beyond = points.iter().filter(|point| point.0 > bound);
        beyond
            .map(move |&(x1, y1)| y0 + (y1 - y0) * (bound - x0) / (x1 - x0))
            .chain([y0])
    });
    mixes.fold(f64::INFINITY, f64::min)
}
