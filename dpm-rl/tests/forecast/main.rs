//! The forecast's behaviour, on synthetic traffic.

mod finding;
mod holding;
mod managed;
mod places;
mod planning;
mod snapshots;
mod traffic;

use dpm_policies::AlwaysOn;
use dpm_rl::{Device, Duration, Forecast, Goal, Policy, ShadowQ, Timer, TimerFinder};
use dpm_sim::device::{CAMERA, DISK};
use dpm_sim::{Scenario, Trace};
use traffic::Traffic;

/// On the disk, a wait for the wake then costs 1.6 times as much as the sleep itself.
const DEAR: f64 = 5.0;

fn secs(secs: f64) -> Duration {
    Duration::from_secs_f64(secs).unwrap()
}

fn forecast<const N: usize>(device: &Device, price: f64) -> ShadowQ<Forecast<N>> {
    ShadowQ::forecasting(device, Goal::price(price).unwrap())
}

fn cost(scenario: &Scenario<'_>, price: f64, policy: impl Policy) -> f64 {
    let always_on = scenario.run(AlwaysOn).totals;
    scenario
        .run(policy)
        .totals
        .avoidable_cost_j(price, &always_on)
}

/// The forecast's avoidable cost over plain ShadowQ's.
fn against_plain(scenario: &Scenario<'_>, price: f64) -> f64 {
    let plain = ShadowQ::new(scenario.device, Goal::price(price).unwrap());
    cost(scenario, price, forecast::<8>(scenario.device, price)) / cost(scenario, price, plain)
}

/// The mean wait of the disk's requests when waiting is dear, as a share of its 2 s wake.
fn caught_asleep(trace: &Trace) -> f64 {
    let outcome = Scenario::new(&DISK, trace).run(forecast::<8>(&DISK, DEAR));
    (outcome.totals.mean_latency_s() - DISK.service_time().as_secs_f64()) / 2.0
}

/// The timers that a finder knows at the end of `trace`, shortest first.
fn timers<const N: usize>(trace: &Trace) -> Vec<Timer> {
    let mut finder = TimerFinder::<N>::new(DISK.break_even());
    for (index, gap) in trace.gaps().enumerate() {
        finder.observe(gap, trace.demand(index + 1).source);
    }
    let mut timers = Vec::from_iter(finder.timers().iter());
    timers.sort_by_key(|timer| timer.period);
    timers
}

/// Their periods, to the second.
fn periods(timers: impl IntoIterator<Item = Timer>) -> Vec<u32> {
    let periods = timers.into_iter().map(|it| it.period.as_secs_f64().round());
    let mut periods = Vec::from_iter(periods.map(|period| period as u32));
    periods.sort();
    periods
}

/// Gaps between events that come at random, `mean` seconds apart.
fn events(mean: f64) -> impl FnMut(f64, f64) -> f64 {
    move |_, random| -mean * (1.0 - random).ln()
}

fn three_timers(hours: f64) -> Traffic {
    (Traffic::new(1, hours).timer(0, 60.0, 0.1))
        .timer(1, 97.0, 0.1)
        .timer(2, 301.0, 0.1)
}

/// Source 0 sends when nothing has been sent for 120 s. Now and then `other` sends a burst of
/// several seconds, which puts that off.
fn keep_alive(other: u16) -> Traffic {
    let mut burst = 0;
    let mut gaps = Vec::new();
    let mut traffic = Traffic::new(1, 24.0).gaps(0, |_, random| {
        let gap = if burst > 0 {
            burst -= 1;
            0.9
        } else if random < 0.3 {
            burst = 2 + (random * 1e4) as u32 % 8;
            10.0 + 300.0 * random
        } else {
            120.0
        };
        gaps.push(gap);
        gap
    });
    for (arrival, gap) in traffic.arrivals[1..].iter_mut().zip(gaps) {
        arrival.1 = if gap < 120.0 { other } else { 0 };
    }
    traffic
}
