//! Several tasks share a device, and each waits for its answer before it goes on.
//!
//! Each sleep changes such tasks' idle times, so the guard's bound does not cover them. These limits
//! are measured. `DPM_CALLER_CASES` sets the number of random cases, and `DPM_CALLER_SEED` the first one's seed.

use crate::extremes::preset;
use crate::random::Random;
use crate::*;
use dpm_rl::{Command, Device, PowerManager, State};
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

/// The avoidable cost at `price`, and the price of 2% of the latency that no policy can avoid.
fn cost(
    device: &Device,
    limits: Limits,
    policy: impl Policy,
    tasks: &[Pauses],
    price: f64,
) -> (f64, f64) {
    let (joules, latency) = run(device, limits, policy, tasks);
    let (_, least) = run(device, limits, AlwaysOn, tasks);
    (joules + price * (latency - least), price * 0.02 * least)
}

/// ShadowQ's avoidable cost over the break-even timeout's, if that is over 2. The price is `share` of
/// the idle power.
///
/// Any change of timing reshuffles the tasks, and can bring their pauses into step. So 2% of the
/// latency and a sleep in 200 requests are put down to chance, and the timeout is also run with the tasks started at other times.
fn excess(device: &Device, limits: Limits, tasks: &[Pauses], share: f64) -> Option<f64> {
    let price = share * device.idle_power().as_watts();
    let learner = ShadowQ::new(device, Goal::price(price).unwrap());
    let (own, chance) = cost(device, limits, learner, tasks, price);
    let requests: usize = tasks.iter().map(Pauses::len).sum();
    let cycle = device
        .sleep_state(device.deepest())
        .cycle_energy
        .as_joules();
    let (chance, mut dearest) = (chance + cycle * requests as f64 / 200.0, 0.0_f64);
    for shift in 0..8 {
        let mut tasks = tasks.to_vec();
        for (place, task) in (0..).zip(&mut tasks) {
            task[0] += secs(0.37 * device.break_even().as_secs_f64()) * (shift * place);
        }
        dearest = dearest.max(
            cost(
                device,
                limits,
                FixedTimeout::break_even(device),
                &tasks,
                price,
            )
            .0,
        );
        if own - chance <= 2.0 * dearest {
            return None;
        }
    }
    // A timeout that beats always-on's queueing by luck gives no scale.
    (dearest > 0.0).then(|| (own - chance) / dearest)
}

/// One to eight tasks, 3,000 requests in all, that ask in bursts and leave the device some rest.
fn random_tasks(device: &Device, random: &mut Random) -> Vec<Pauses> {
    let (break_even, service) = (
        device.break_even().as_secs_f64(),
        device.service_time().as_secs_f64(),
    );
    let count = *random.pick(&[1, 2, 2, 3, 4, 8]);
    let (short, burst) = (
        break_even * random.between(0.003, 3.0),
        random.between(1.0, 100.0),
    );
    let long = (break_even * random.between(1.0, 300.0)).max(short);
    let long = long.max(burst * service * f64::from(count) * random.between(1.0, 3.0));
    let jitter = *random.pick(&[Some(0.02), Some(0.3), None]);
    let mut pause = || match (random.share() * burst < 1.0, jitter) {
        (true, _) => secs(-long * random.share().ln()),
        (false, None) => secs(-short * random.share().ln()),
        (false, Some(jitter)) => secs(short * (1.0 + jitter * random.share())),
    };
    Vec::from_iter((0..count).map(|_| (0..3000 / count).map(|_| pause()).collect()))
}

#[test]
fn random_tasks_hardly_ever_cost_twice_the_break_even_timeout() {
    let names = [
        "camera",
        "disk",
        "nvme",
        "sx1262",
        "nrf9160",
        "sam-m8q",
        "four-state",
    ];
    let devices = names.map(|name| (name, preset(name)));
    let mut failures = Vec::new();
    let seeds = seeds("DPM_CALLER", 200);
    for seed in seeds.clone() {
        let random = &mut Random::new(seed);
        let (name, device) = random.pick(&devices);
        let tasks = random_tasks(device, random);
        let held = if random.one_in(3) {
            0.0
        } else {
            random.between(1.0, 1000.0)
        };
        let share = if random.one_in(4) {
            0.0
        } else {
            random.between(1e-3, 30.0)
        };
        let limits = hold(held * device.break_even().as_secs_f64());
        if let Some(ratio) = excess(device, limits, &tasks, share) {
            failures.push(format!(
                "seed {seed}, {} tasks on {name}: {ratio}",
                tasks.len()
            ));
        }
    }
    // Tasks that fall into step can make any sleep look dear, so this is a rate and not a bound.
    println!("{}", failures.join("\n"));
    assert!(failures.len() <= seeds.count() / 200);
}

/// Each task has its own exact pauses between bursts of 20 to 80 requests, in units of `unit_secs`.
fn exact_tasks(count: u32, unit_secs: f64) -> Vec<Pauses> {
    let pauses = |task: u32| {
        let burst = |step: u32| {
            repeat_n(0.1, 20 + step as usize).chain([40.0 + f64::from(step + 17 * task)])
        };
        Pauses::from_iter((0..60).flat_map(burst).map(|pause| secs(pause * unit_secs)))
    };
    (0..count).map(pauses).collect()
}

#[test]
fn tasks_with_exact_pauses_cost_at_most_twice_that_timeout() {
    let mut failures = Vec::new();
    for (name, device) in ["camera", "nvme", "sx1262"].map(|name| (name, preset(name))) {
        let unit = device.break_even().as_secs_f64() / 10.0;
        for (pace, count) in [0.3, 1.0, 3.0, 30.0]
            .into_iter()
            .flat_map(|pace| [1, 2, 3, 8].map(|count| (pace, count)))
        {
            let tasks = exact_tasks(count, pace * unit);
            for held in [0.0, 160.0, 10_000.0] {
                for share in [0.0, 0.001, 0.1, 2.0] {
                    if let Some(ratio) = excess(&device, hold(held * unit), &tasks, share) {
                        failures.push(format!(
                            "{count} on {name}, {pace}, {held}, {share}: {ratio}"
                        ));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
