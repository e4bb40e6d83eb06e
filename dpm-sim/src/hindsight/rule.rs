//! The rules that a person might tune by hand.

use crate::sim::Scenario;
use crate::workload::scaled;
use dpm_traits::{Context, Duration, Instant, Policy, Sleep};
use std::fmt;

// Times are in break-even times.
const TIMEOUTS: [f64; 10] = [0.0, 0.03, 0.06, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
const BATCHES: [u32; 9] = [2, 3, 4, 6, 8, 12, 16, 24, u32::MAX];
const HOLDS: [f64; 7] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// The most steps from the last of those holds to a longer one that was granted.
const LONGER_HOLDS: i32 = 8;

/// The figures of a [`dpm_policies::FixedRule`], which it runs as.
///
/// It sleeps after a timeout, and wakes when enough requests wait or the oldest has waited enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FixedRule {
    /// The idle time before sleep; `None` never sleeps.
    pub timeout: Option<Duration>,
    /// The sleep state.
    pub depth: u8,
    /// The wait of the oldest request that ends a sleep.
    pub hold: Duration,
    /// The number of waiting requests that ends a sleep.
    pub batch: u32,
}

impl FixedRule {
    pub(crate) const NEVER_SLEEP: Self = Self {
        timeout: None,
        depth: 0,
        hold: Duration::ZERO,
        batch: 1,
    };

    /// Never sleeping; then, for each allowed state with break-even time B, sleeping after
    /// {0, .03, .06, .125, .25, .5, 1, 2, 4, 8} × B, and waking at once or when
    /// {2, 3, 4, 6, 8, 12, 16, 24, ∞} requests wait or the oldest has waited {.25, .5, 1, 2, 4, 8, 16} × B.
    ///
    /// That makes 641 rules for one state, or 11 with no hold. Holds are cut to the scenario's, or to
    /// its longest deadline if that is longer. Where that is over 16 × B, they go on up to it.
    /// Timeouts that end within the device's tail count as one.
    pub fn grid(scenario: &Scenario<'_>) -> Vec<Self> {
        let Scenario { device, trace, .. } = *scenario;
        // A caller that blocks never has two requests waiting.
        let batches: &[u32] = if scenario.blocking {
            &[u32::MAX]
        } else {
            &BATCHES
        };
        let deadlines = (0..trace.len()).filter_map(|index| trace.tags(index).deadline);
        let longest_deadline = deadlines.max().unwrap_or_default();
        let mut rules = vec![Self::NEVER_SLEEP];
        for depth in scenario.limits.allowed_depths(device) {
            let state = device.sleep_state(depth);
            let longest = scenario.limits.hold_in(state).max(longest_deadline);
            let mut wakes = vec![(Duration::ZERO, 1)];
            for hold in holds(state.break_even, longest, trace.duration()) {
                wakes.extend(batches.iter().map(|&batch| (hold, batch)));
            }
            for timeout in TIMEOUTS.map(|factor| scaled(state.break_even, factor)) {
                let outlasts_tail = timeout > device.tail();
                let timeout = Some(if outlasts_tail {
                    timeout
                } else {
                    Duration::ZERO
                });
                rules.extend(wakes.iter().map(|&(hold, batch)| Self {
                    timeout,
                    depth,
                    hold,
                    batch,
                }));
            }
        }
        rules.sort_unstable();
        rules.dedup();
        rules
    }

    /// The policy that firmware runs.
    #[inline]
    pub fn policy(self) -> dpm_policies::FixedRule {
        dpm_policies::FixedRule::new(self.timeout.unwrap_or(Duration::MAX), self.depth)
            .with_batch(self.batch, self.hold)
    }

    /// Whether it ever keeps a request waiting on purpose.
    pub(crate) fn holds(&self) -> bool {
        self.batch > 1 && !self.hold.is_zero()
    }
}

/// The holds worth trying, up to `longest`. Those that outlast the trace are all alike.
fn holds(break_even: Duration, longest: Duration, trace: Duration) -> Vec<Duration> {
    // Under an endless hold, a batch that never fills would never be served.
    let longest = longest.min(trace.max(Duration::DAY * 365));
    let usual = HOLDS.map(|factor| scaled(break_even, factor).min(longest));
    let last = usual[usual.len() - 1].max(Duration::from_micros(1));
    let span = longest.min(trace).as_secs_f64() / last.as_secs_f64();
    let step = libm::pow(span, 1.0 / f64::from(LONGER_HOLDS)).max(2.0);
    let factors = (1..LONGER_HOLDS).map(|steps| libm::pow(step, steps.into()));
    let longer = factors
        .take_while(|&factor| factor < span)
        .map(|factor| scaled(last, factor));
    let all = usual.into_iter().chain(longer).chain([longest]);
    all.filter(|hold| !hold.is_zero()).collect()
}

impl Policy for FixedRule {
    #[inline]
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.policy().sleep(cx)
    }

    #[inline]
    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.policy().wake(cx)
    }
}

impl fmt::Display for FixedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(timeout) = self.timeout else {
            return f.write_str("never sleep");
        };
        write!(f, "sleep after {timeout}")?;
        if self.depth > 0 {
            write!(f, " in state {}", self.depth)?;
        }
        match self.batch {
            _ if !self.holds() => Ok(()),
            u32::MAX => write!(f, ", hold for {}", self.hold),
            batch => write!(f, ", hold for {batch} requests or {}", self.hold),
        }
    }
}
