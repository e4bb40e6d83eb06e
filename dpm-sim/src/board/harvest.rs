//! A board that lives on what it gathers.

use super::description::{Battery, Harvest};
use super::simulation::Simulation;
use dpm_traits::{Duration, Instant};

/// The share of its capacity at which a dark board starts again.
const RESTART: f64 = 0.05;

/// The run is cut into this many stretches, to plot its charge. In a year each is a whole day.
const STRETCHES: u64 = 365;

/// What became of the energy in a run with a [`Harvest`].
///
/// It balances: the first charge plus `harvested_j` is the board's energy plus `spilled_j`,
/// `leaked_j` and `charge_j`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StoreOutcome {
    /// The time with the store empty, or not yet back at 5% of its capacity.
    pub dark: Duration,
    /// The lowest charge, as a share of the usable capacity.
    pub lowest_charge: f64,
    /// All that the harvest offered, in joules.
    pub harvested_j: f64,
    /// What came while the store was full.
    pub spilled_j: f64,
    /// The store's self-discharge.
    pub leaked_j: f64,
    /// What the store held at the end.
    pub charge_j: f64,
    /// When each short stretch of the run began, and its lowest and highest charge, as shares.
    pub charges: Vec<(Instant, f64, f64)>,
}

struct Store {
    capacity_j: f64,
    leak_w: f64,
    stretch: Duration,
    now: Instant,
    outcome: StoreOutcome,
}

impl Store {
    /// Takes in `harvest_w` until `end`, and gives out `used_j` evenly.
    fn flow(&mut self, end: Instant, harvest_w: f64, used_j: f64) {
        let (secs, outcome) = ((end - self.now).as_secs_f64(), &mut self.outcome);
        let charge_j = outcome.charge_j + harvest_w * secs - used_j;
        let leaked_j = (self.leak_w * secs).min(charge_j.max(0.0));
        outcome.charge_j = (charge_j - leaked_j).min(self.capacity_j);
        outcome.harvested_j += harvest_w * secs;
        outcome.leaked_j += leaked_j;
        outcome.spilled_j += charge_j - leaked_j - outcome.charge_j;
        self.now = end;

        let share = outcome.charge_j.max(0.0) / self.capacity_j;
        outcome.lowest_charge = outcome.lowest_charge.min(share);
        match outcome.charges.last_mut() {
            Some((start, low, high)) if end < *start + self.stretch => {
                (*low, *high) = (low.min(share), high.max(share));
            }
            _ => outcome.charges.push((end, share, share)),
        }
    }

    /// When a charge that moves by `net_w` will be `level_j`, if that is before `end`.
    fn reaches(&self, level_j: f64, net_w: f64, end: Instant) -> Option<Instant> {
        let span = Duration::from_secs_f64((level_j - self.outcome.charge_j) / net_w)?;
        Some(self.now + span).filter(|&at| at < end)
    }
}

/// Runs a board for as long as its harvest lasts; with `stops_when_dark`, only until it goes dark.
pub(super) fn run(
    simulation: &mut Simulation<'_>,
    (battery, harvest, baseline_w): (Battery, &Harvest, f64),
    stops_when_dark: bool,
) -> StoreOutcome {
    let mut store = Store {
        capacity_j: battery.usable_j(),
        leak_w: battery.leak_w(),
        stretch: Duration::from_micros(harvest.duration().as_micros() / STRETCHES),
        now: Instant::ZERO,
        outcome: StoreOutcome {
            charge_j: battery.usable_j() * battery.charge,
            lowest_charge: 1.0,
            ..StoreOutcome::default()
        },
    };
    store.flow(Instant::ZERO, 0.0, 0.0);
    let (mut is_dark, mut parts_j) = (false, 0.0);
    for (end, harvest_w) in harvest.steps() {
        let net_w = harvest_w - store.leak_w;
        while store.now < end {
            let start = store.now;
            if is_dark {
                let restart = store.reaches(RESTART * store.capacity_j, net_w, end);
                // Time passes even if the store is too small to last a microsecond.
                let restart = restart.map(|at| at.max(start + Duration::from_micros(1)));
                store.flow(restart.unwrap_or(end), harvest_w, 0.0);
                store.outcome.dark += store.now - start;
                simulation.stay_dark(store.now);
                is_dark = restart.is_none();
                if !is_dark {
                    simulation.boot();
                }
                continue;
            }
            let mut at = simulation.next_at().max(start).min(end);
            let mut used = |at: Instant| {
                let drawn_j = simulation.used_j(at) - parts_j;
                (drawn_j, drawn_j + baseline_w * (at - start).as_secs_f64())
            };
            let (mut drawn_j, mut used_j) = used(at);
            let secs = (at - start).as_secs_f64();
            is_dark = store.outcome.charge_j + net_w * secs < used_j;
            if is_dark {
                at = (store.reaches(0.0, net_w - used_j / secs, at)).unwrap_or(start);
                (drawn_j, used_j) = used(at);
            }
            parts_j += drawn_j;
            store.flow(at, harvest_w, used_j);
            if is_dark && stops_when_dark {
                store.outcome.dark = Instant::ZERO + harvest.duration() - at;
                return store.outcome;
            } else if is_dark {
                simulation.black_out(at);
            } else if at < end {
                simulation.gauge(store.outcome.charge_j, store.capacity_j);
                simulation.step();
            }
        }
    }
    simulation.now = store.now;
    store.outcome
}
