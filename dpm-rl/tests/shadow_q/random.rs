//! Random devices, limits and traffic, each from a seed.

use crate::secs;
use dpm_rl::{Device, Duration, Instant, Limits, PortableRng, rand_core::Rng};
use dpm_sim::{Scenario, Trace};
use std::f64::consts::TAU;

pub struct Random(PortableRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(PortableRng::new(seed))
    }

    /// Between 0 and 1, and neither.
    pub fn share(&mut self) -> f64 {
        (f64::from(self.0.next_u32()) + 0.5) / 2f64.powi(32)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.0.next_u32().is_multiple_of(count)
    }

    /// As likely in one decade as in another.
    pub fn between(&mut self, least: f64, most: f64) -> f64 {
        least * (most / least).powf(self.share())
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.0.next_u32() as usize % items.len()]
    }
}

#[derive(Clone, Copy, Debug)]
enum Pattern {
    Poisson,
    /// With this share of jitter.
    Periodic(f64),
    /// The rate swings by this share over each horizon, smoothly or between two levels.
    Daily {
        swing: f64,
        square: bool,
    },
}

pub struct Case {
    pub device: Device,
    pub limits: Limits,
    pub trace: Trace,
    /// The trace lasts for four of these or more.
    pub horizon: Duration,
}

impl Case {
    pub fn new(random: &mut Random) -> Self {
        loop {
            if let Some(case) = Self::attempt(random) {
                return case;
            }
        }
    }

    pub fn scenario(&self) -> Scenario<'_> {
        Scenario::new(&self.device, &self.trace).with_limits(self.limits)
    }

    fn attempt(random: &mut Random) -> Option<Self> {
        let gap_in_break_evens = match random.one_in(2) {
            true => random.between(1e-3, 1e6),
            false => random.between(0.1, 100.0),
        };
        let (device, gap) = device(random, gap_in_break_evens)?;
        let requests = random.between(1000.0, 2000.0);
        let horizon = gap * requests / random.between(4.5, 100.0);
        if horizon < 1.0 || !(1e-4..1e7).contains(&gap) {
            return None;
        }
        let (jitter, swing) = (random.between(1e-4, 0.5), random.share());
        let pattern = *random.pick(&[
            Pattern::Poisson,
            Pattern::Periodic(jitter),
            Pattern::Daily {
                swing,
                square: false,
            },
            Pattern::Daily {
                swing,
                square: true,
            },
        ]);
        let mut trace = arrivals(random, pattern, gap, horizon, requests as usize);

        let mut limits = Limits::new();
        if random.one_in(2) {
            let hold = secs(gap * random.between(0.1, 30.0));
            match random.one_in(3) {
                true => trace = trace.with_deadlines(|_| Some(hold)),
                false => limits = limits.with_hold(hold),
            }
        }
        if random.one_in(4) {
            let cycles = 86_400.0 / gap * random.between(0.02, 2.0);
            limits = limits.with_cycles_per_day(Some((cycles as u32).max(1)));
        }
        (trace.duration() >= secs(4.0 * horizon)).then_some(Self {
            device,
            limits,
            trace,
            horizon: secs(horizon),
        })
    }
}

/// A device of 100 nW to 1 kW with one to four sleep states, and a mean gap in seconds.
fn device(random: &mut Random, gap_in_break_evens: f64) -> Option<(Device, f64)> {
    let idle = random.between(1e-7, 1e3);
    let is_ideal = random.one_in(2);
    let mut builder = Device::builder()
        .idle_watts(idle)
        .busy_watts(idle * random.between(1.0, 30.0))
        .service_secs(0.0)
        .deepens_asleep(random.one_in(2));

    let (mut watts, mut wake) = (idle, random.between(1e-5, 3.0));
    let (entry_share, effort) = (random.share() * random.share(), random.between(0.5, 300.0));
    let first_break_even = wake * effort.max(1.0);
    for depth in 0..*random.pick(&[1, 1, 1, 2, 3, 4]) {
        watts /= random.between(1.3, 300.0);
        wake *= if depth > 0 {
            random.between(1.5, 30.0)
        } else {
            1.0
        };
        let (entry, joules) = (wake * entry_share, wake * idle * effort);
        builder = builder
            .sleep_watts(watts)
            .entry_secs(entry)
            .entry_joules(entry * idle)
            .wake_secs(wake)
            .wake_joules(joules);
        let break_even = wake * effort.max(1.0);
        if !is_ideal && random.one_in(3) {
            let (after, times) = (random.between(3.0, 1e4), random.between(1.0, 30.0));
            builder = builder.late_wake(after * break_even, wake * times, joules * times);
        }
        if !is_ideal && random.one_in(3) {
            builder = builder.upkeep(break_even * random.between(3.0, 1e4), joules);
        }
        if !is_ideal && random.one_in(3) {
            builder = builder.min_time_secs(break_even * random.between(0.1, 30.0));
        }
    }
    if !is_ideal && random.one_in(2) {
        builder = builder.tail_secs(first_break_even * random.between(0.1, 100.0));
    }

    let gap = builder.build().ok()?.break_even().as_secs_f64() * gap_in_break_evens;
    let service = (gap * 0.4).min(wake * 10.0) * random.between(1e-3, 1.0);
    Some((builder.service_secs(service.max(1e-6)).build().ok()?, gap))
}

fn arrivals(random: &mut Random, pattern: Pattern, gap: f64, day: f64, count: usize) -> Trace {
    let (phase, mut now) = (random.share(), 0.0);
    let next = |step: usize| match pattern {
        Pattern::Periodic(jitter) => gap * (step as f64 + jitter * random.share()),
        Pattern::Poisson => {
            now -= gap * random.share().ln();
            now
        }
        // Thins arrivals at twice the mean rate.
        Pattern::Daily { swing, square } => loop {
            now -= gap / 2.0 * random.share().ln();
            let wave = (TAU * (now / day + phase)).sin();
            if 2.0 * random.share() < 1.0 + swing * if square { wave.signum() } else { wave } {
                break now;
            }
        },
    };
    let times = Vec::from_iter((0..count).map(next));
    Trace::from_arrivals(
        times
            .iter()
            .map(|time| Instant::ZERO + secs(time - times[0])),
    )
}
