//! The way down through the sleep states that would have cost least on recent idle periods.
//!
//! It is found by dynamic programming, from the longest period back to the shortest.

use super::costs::{Costs, Terms};
use super::histogram::{self, Histogram};
use crate::shadow_q::log2::Log2;
use crate::shadow_q::quirks::mean_picowatts;
use dpm_traits::{Context, Duration, MAX_SLEEP_STATES};
use serde::{Deserialize, Serialize};

/// For each state, one more than the bin at whose edge it is entered, or zero if it is not used.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Plan([u8; MAX_SLEEP_STATES]);

impl Plan {
    pub const NONE: Self = Self([0; MAX_SLEEP_STATES]);

    /// Each depth that is used, with the idle time after the tail from which it is.
    pub fn steps(self) -> impl Iterator<Item = (u8, Duration)> {
        let used = (0..).zip(self.0).filter(|&(_, bin)| bin > 0);
        used.map(|(depth, bin)| (depth, histogram::edge((bin - 1).into())))
    }

    /// With a step to `depth` after about so many `micros`.
    pub fn with_step(self, depth: u8, micros: Log2) -> Self {
        self.with(depth, histogram::bin(micros))
    }

    fn with(mut self, depth: u8, bin: usize) -> Self {
        self.0[place(depth)] = bin as u8 + 1;
        self
    }
}

/// A plan for the rest of each idle period, and what it costs.
#[derive(Clone, Copy)]
struct Route {
    plan: Plan,
    cost: u64,
}

/// The allowed state that draws least in the long run. With upkeep, it need not be the deepest.
pub fn most_frugal(cx: &Context<'_>) -> Option<u8> {
    let depths = allowed(cx.device().deepest(), cx).rev();
    depths.min_by_key(|&depth| mean_picowatts(cx.device(), depth))
}

/// The states down to `deepest` that may be used. A maximum wait can forbid one state and allow a deeper one.
pub fn allowed(deepest: u8, cx: &Context<'_>) -> impl DoubleEndedIterator<Item = u8> + Clone {
    (0..deepest.saturating_add(1)).filter(|&depth| cx.allows(depth))
}

pub fn cheapest(idle_times: &Histogram, terms: Terms, cx: &Context<'_>) -> Plan {
    let depths = allowed(most_frugal(cx).unwrap_or(0), cx);
    let (costs, weights) = (
        Costs::new(idle_times.mean(), terms, cx),
        idle_times.weights(),
    );

    // In a longer period than any of late, a step is taken once it would have paid.
    let longest = weights.iter().rposition(|&weight| weight > 0).unwrap_or(0);
    let mut awake = Route {
        plan: Plan::NONE,
        cost: 0,
    };
    let mut asleep = [awake; MAX_SLEEP_STATES];
    let states = [None].into_iter().chain(depths.clone().map(Some));
    for state in states.clone().rev() {
        let deeper = depths.clone().filter(|&depth| Some(depth) > state);
        if let Some((payback, depth)) = deeper
            .map(|depth| (costs.payback(state, depth), depth))
            .min()
        {
            let plan = asleep[place(depth)]
                .plan
                .with(depth, longest.max(histogram::bin(payback)));
            state
                .map_or(&mut awake, |depth| &mut asleep[place(depth)])
                .plan = plan;
        }
    }

    // The weight of the periods that outlast the edge of the bin in hand, and their time beyond it.
    let (mut weight, mut time) = (0u64, 0u64);
    for (next, &ending) in weights.iter().enumerate().take(longest + 1).skip(1).rev() {
        let (bin, ending) = (next - 1, u64::from(ending));
        let (from, to) = (histogram::edge(bin), histogram::edge(next));
        let outlasting = weight.saturating_mul((to - from).as_micros());
        let span = outlasting.saturating_add(ending * (histogram::time(next) - from).as_micros());
        (weight, time) = (weight + ending, time.saturating_add(span));
        let (span, left) = (Log2::of(span), Log2::of(time) - Log2::of(weight));

        for state in states.clone() {
            let route = state.map_or(&mut awake, |depth| &mut asleep[place(depth)]);
            let exits = if ending > 0 {
                costs.exit(state, to).saturating_mul(ending)
            } else {
                0
            };
            route.cost = route
                .cost
                .saturating_add(costs.stay(state, span))
                .saturating_add(exits);
        }
        // From the top, so that no route takes two steps at once.
        for state in states.clone() {
            for depth in depths.clone().filter(|&depth| Some(depth) > state) {
                let deeper = asleep[place(depth)];
                let step = costs.step(state, depth, to, left).saturating_mul(weight);
                let mut cost = deeper.cost.saturating_add(step);
                if (bin, state) == (0, None) {
                    cost = costs.shared(depth, cost, time, weight);
                }
                let route = state.map_or(&mut awake, |depth| &mut asleep[place(depth)]);
                if cost < route.cost {
                    *route = Route {
                        plan: deeper.plan.with(depth, bin),
                        cost,
                    };
                }
            }
        }
    }
    awake.plan
}

fn place(depth: u8) -> usize {
    usize::from(depth) % MAX_SLEEP_STATES
}
