//! What a board's run cost.

use super::harvest::StoreOutcome;
use crate::{Outcome, Totals};
use dpm_traits::Duration;

/// The result of a board's run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BoardOutcome {
    /// The sums over the parts. The energy includes the baseline's.
    pub totals: Totals,
    /// Each part's own result, over the whole run, in the board's order.
    pub parts: Vec<Outcome>,
    /// What became of the store, if the board has a harvest.
    pub store: Option<StoreOutcome>,
}

impl BoardOutcome {
    pub(super) fn new(parts: Vec<Outcome>, store: Option<StoreOutcome>, baseline_w: f64) -> Self {
        let duration = parts[0].totals.duration;
        let dark = store.as_ref().map_or(Duration::ZERO, |store| store.dark);
        let mut totals = Totals {
            duration,
            energy_j: baseline_w * (duration - dark).as_secs_f64(),
            ..Totals::default()
        };
        for part in &parts {
            totals.served += part.totals.served;
            totals.energy_j += part.totals.energy_j;
            totals.avoidable_energy_j += part.totals.avoidable_energy_j;
            totals.latency_s += part.totals.latency_s;
        }
        Self {
            totals,
            parts,
            store,
        }
    }

    /// The requests that found their part's queue full, or the board dark.
    pub fn lost(&self) -> u64 {
        self.parts.iter().map(|part| part.lost).sum()
    }

    /// The optional requests that were skipped.
    pub fn skipped(&self) -> u64 {
        self.parts.iter().map(|part| part.skipped).sum()
    }

    /// The requests whose service began after their deadline.
    pub fn missed(&self) -> u64 {
        self.parts.iter().map(|part| part.missed).sum()
    }
}
