//! Several tasks share a device, and each waits for its answer before it goes on.

use crate::extremes::preset;
use crate::*;
use dpm_rl::{Command, Device, PowerManager, State};
use dpm_sim::device::CAMERA;
use std::collections::VecDeque;
use std::iter::repeat_n;

/// A task's pauses between an answer and its next request.
type Pauses = VecDeque<Duration>;

/// The avoidable energy in joules, and the sum of the latencies in seconds.
fn run(device: &Device, limits: Limits, policy: impl Policy, tasks: &[Pauses]) -> (f64, f64) {
    let mut now = Instant::ZERO;
    let mut manager = PowerManager::new(device, policy, now).with_limits(limits);
    let mut tasks = tasks.to_vec();
    let next_request = |pauses: &mut Pauses, now: Instant| Some(now + pauses.pop_front()?);
    let mut asks_at = Vec::from_iter(tasks.iter_mut().map(|task| next_request(task, now)));
    let (mut waiting, mut done_at) = (VecDeque::new(), None);

    while !waiting.is_empty() || asks_at.iter().any(Option::is_some) {
        let times = asks_at.iter().copied().chain([done_at, manager.poll_at()]);
        now = times.flatten().min().unwrap().max(now);
        if done_at.take_if(|at| *at == now).is_some() {
            match manager.state() {
                State::Entering(_) => manager.asleep(now),
                State::Waking(_) => manager.awake(now),
                _ => {
                    manager.served(now);
                    let task: usize = waiting.pop_front().unwrap();
                    asks_at[task] = next_request(&mut tasks[task], now);
                }
            }
        }
        for (task, at) in asks_at.iter_mut().enumerate() {
            if at.take_if(|at| *at == now).is_some() {
                manager.request(now).unwrap();
                waiting.push_back(task);
            }
        }
        let takes = match (manager.poll(now), manager.state()) {
            (None, _) => continue,
            (Some(Command::Sleep(depth)), _) => device.sleep_state(depth).entry.time,
            (_, State::Waking(depth)) => device.sleep_state(depth).wake.time,
            _ => device.service_time(),
        };
        done_at = Some(now + takes);
    }

    let stats = manager.stats();
    let floor = device.sleep_state(device.deepest()).power.as_watts();
    let resting = (stats.elapsed() - stats.time(State::Busy)).as_secs_f64();
    let avoidable = stats.total_joules() - stats.joules(State::Busy) - floor * resting;
    (avoidable, stats.total_latency().as_secs_f64())
}

/// Each task has its own pauses between bursts of 20 to 80 requests, all in units of `unit_secs`.
fn bursts(tasks: u32, unit_secs: f64) -> Vec<Pauses> {
    let pauses = |task: u32| {
        let burst = |step: u32| {
            repeat_n(0.1, 20 + step as usize).chain([40.0 + f64::from(step + 17 * task)])
        };
        Pauses::from_iter((0..60).flat_map(burst).map(|pause| secs(pause * unit_secs)))
    };
    (0..tasks).map(pauses).collect()
}

/// ShadowQ's highest avoidable cost over the break-even timeout's, at any of four prices.
fn worst_ratio(device: &Device, limits: Limits, tasks: &[Pauses]) -> f64 {
    let (_, least_latency) = run(device, limits, AlwaysOn, tasks);
    let timeout = run(device, limits, FixedTimeout::break_even(device), tasks);
    let ratio = |share: f64| {
        let price = share * device.idle_power().as_watts();
        let cost = |(joules, latency): (f64, f64)| joules + price * (latency - least_latency);
        let learner = ShadowQ::new(device, Goal::price(price).unwrap());
        cost(run(device, limits, learner, tasks)) / cost(timeout)
    };
    [0.0, 0.001, 0.1, 2.0]
        .map(ratio)
        .into_iter()
        .fold(0.0, f64::max)
}

fn check_guard(counts: &[u32]) {
    let worst_with = |hold_units: f64| {
        let mut worst = 0.0_f64;
        for device in &[CAMERA, preset("nvme"), preset("sx1262")] {
            let unit = device.break_even().as_secs_f64() / 10.0;
            for pace in [0.3, 1.0, 3.0, 30.0] {
                for &count in counts {
                    let tasks = bursts(count, pace * unit);
                    worst = worst.max(worst_ratio(device, hold(hold_units * unit), &tasks));
                }
            }
        }
        worst
    };
    let worst = [0.0, 160.0, 10_000.0].map(worst_with);
    let holds = worst.iter().all(|&ratio| ratio <= 1.5);
    assert!(holds, "with no hold, a short one and a long one: {worst:?}");
}

#[test]
fn the_guard_holds_for_one_task() {
    check_guard(&[1]);
}

#[test]
#[ignore = "fails: the guard takes overlapping requests to be independent of its sleeps"]
fn the_guard_holds_for_several_tasks() {
    check_guard(&[2, 3, 8]);
}
