//! The way down through the sleep states that would have cost least on recent idle periods.
//!
//! It is found by dynamic programming, from the longest period back to the shortest.

use super::costs::{Costs, Terms};
use super::histogram::{self, Histogram};
use crate::shadow_q::log2::Log2;
use crate::shadow_q::quirks::mean_picowatts;
use dpm_traits::{Context, Duration, MAX_SLEEP_STATES};
use heapless::Vec;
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
        self.0[usize::from(depth) % MAX_SLEEP_STATES] = bin as u8 + 1;
        self
    }
}

/// The cheapest plan for the rest of each idle period from one state, and what it costs.
#[derive(Clone, Copy)]
struct Route {
    from: Option<u8>,
    /// What that state draws, and what a request that finds it costs if the wake is not late.
    picowatts: Log2,
    exit: u64,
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
    let (costs, weights) = (Costs::new(idle_times, terms, cx), idle_times.weights());
    let longest = weights.iter().rposition(|&weight| weight > 0).unwrap_or(0);
    let mut routes = last_steps(&costs, longest, cx);

    // The weight of the periods that outlast the edge of the bin in hand, and their time beyond it.
    let (mut weight, mut time) = (0u64, 0u64);
    let pairs = weights.iter().zip(&weights[1..]).enumerate();
    for (bin, (&ended, &ending)) in pairs.take(longest).rev() {
        let (from, to, ending) = (
            histogram::edge(bin),
            histogram::edge(bin + 1),
            u64::from(ending),
        );
        let outlasting = weight.saturating_mul((to - from).as_micros());
        let span =
            outlasting.saturating_add(ending * (histogram::time(bin + 1) - from).as_micros());
        (weight, time) = (weight + ending, time.saturating_add(span));

        let span = Log2::of(span);
        for route in &mut routes {
            let exit = match route.from {
                Some(_) if ending > 0 && !cx.device().is_ideal() => costs.exit(route.from, to),
                _ => route.exit,
            };
            let stay = costs.of(route.picowatts + span);
            route.cost = stay
                .saturating_add(exit.saturating_mul(ending))
                .saturating_add(route.cost);
        }

        // A step is best taken at once, or just after some periods have ended.
        if bin > 0 && ended == 0 {
            continue;
        }
        let left = Log2::of(time) - Log2::of(weight);
        // From the top, so that no route takes two steps at once.
        for place in 1..routes.len() {
            let Some((above, [deeper, ..])) = routes.split_at_mut_checked(place) else {
                continue;
            };
            let depth = deeper.from.unwrap_or(0);
            let entry = costs.entry(depth, costs.shortest - from, left);
            for route in above {
                let step = entry.saturating_add(costs.wake_to_deepen(route.from, to));
                let mut cost = deeper.cost.saturating_add(step.saturating_mul(weight));
                if (bin, route.from) == (0, None) {
                    cost = costs.shared(depth, cost, time, weight);
                }
                if cost < route.cost {
                    (route.plan, route.cost) = (deeper.plan.with(depth, bin), cost);
                }
            }
        }
    }
    routes.first().map_or(Plan::NONE, |route| route.plan)
}

/// The routes from idle and from each useful state, for periods beyond the `longest` bin that has
/// any. There a step is taken once it would have paid.
fn last_steps(
    costs: &Costs<'_>,
    longest: usize,
    cx: &Context<'_>,
) -> Vec<Route, { MAX_SLEEP_STATES + 1 }> {
    let mut routes = Vec::<Route, { MAX_SLEEP_STATES + 1 }>::new();
    let depths = allowed(most_frugal(cx).unwrap_or(0), cx);
    for from in depths.rev().map(Some).chain([None]) {
        let mut next: Option<(Log2, Plan)> = None;
        for deeper in &routes {
            let depth = deeper.from.unwrap_or(0);
            let payback = costs.payback(from, depth);
            if next.is_none_or(|(soonest, _)| payback <= soonest) {
                next = Some((
                    payback,
                    deeper
                        .plan
                        .with(depth, longest.max(histogram::bin(payback))),
                ));
            }
        }
        // There is room for every state.
        let _ = routes.push(Route {
            from,
            picowatts: Log2::of(costs.picowatts(from)),
            exit: costs.exit(from, Duration::ZERO),
            plan: next.map_or(Plan::NONE, |(_, plan)| plan),
            cost: 0,
        });
    }
    routes.reverse();
    routes
}
