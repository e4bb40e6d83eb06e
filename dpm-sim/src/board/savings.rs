//! What each change would save, over the same traffic and time.

use super::changes::Change;
use super::long_run::{Group, LongRun};
use super::rates::{Rates, Steady};
use super::scenario::BoardScenario;
use dpm_traits::Goal;
use rayon::prelude::*;

/// A change that moves the board's power by less than this share is not told from none.
pub(super) const NEGLIGIBLE: f64 = 2e-3;

/// One more request must move the power by this share to be worth a warning.
const NOTABLE: f64 = 0.02;

/// A change takes a run of all the parts that rails join, so only so many get one.
const MOST_SAVINGS: usize = 10;
const MOST_DEADLINES: usize = 4;

/// What one [`Change`] would do in the long run, with all else as it is.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Saving {
    /// The change.
    pub change: Change,
    /// The mean power that it saves, in watts. It is negative if the change costs power.
    pub power_w: f64,
    /// The mean latency of the part's requests before it and after, in seconds.
    pub mean_latency_s: Option<(f64, f64)>,
}

/// Tries changes on a board at one price.
pub(super) struct Bench<'a> {
    pub long_run: &'a LongRun<'a>,
    /// The long run's scenario, with the policies to start from.
    pub scenario: &'a BoardScenario,
    pub price: Option<Goal>,
    /// Its steady state at that price.
    pub before: &'a Steady,
}

impl Bench<'_> {
    /// What each change saves, but for those that lose more requests or miss more deadlines.
    pub fn savings(&self, changes: &[Change]) -> Vec<Saving> {
        let of_group = |group: &Group| {
            let is_own = |change: &&Change| {
                change
                    .part()
                    .is_some_and(|part| group.places.contains(&part))
            };
            let (mut deadlines, mut others): (Vec<_>, Vec<_>) = (changes.iter().filter(is_own))
                .partition(|change| matches!(change, Change::NoWait(..)));
            deadlines.truncate(MOST_DEADLINES);
            if others.len() > MOST_SAVINGS && group.places.len() > 1 {
                others = self.most_promising(group, others);
            }
            let before = group.pick(&self.before.parts);
            let changes = others.into_par_iter().chain(deadlines);
            let savings =
                changes.filter_map(|change| self.saving(group, &group.places, &before, change));
            savings.collect::<Vec<_>>()
        };
        self.long_run.groups.par_iter().flat_map(of_group).collect()
    }

    /// The changes that save most when their part has its rails to itself, which is quick to run.
    fn most_promising<'c>(&self, group: &Group, changes: Vec<&'c Change>) -> Vec<&'c Change> {
        let of_part = |&part: &usize| {
            let mut places = Vec::from_iter(self.scenario.board.rails_of(part).chain([part]));
            places.sort_unstable();
            let before = group
                .window
                .measure(&self.scenario.only(&places), self.price);
            let own = changes.iter().filter(|change| change.part() == Some(part));
            Vec::from_iter(own.filter_map(|&change| {
                let saving = self.saving(group, &places, before.as_ref().ok()?, change)?;
                Some((saving.power_w, change))
            }))
        };
        let mut ranked: Vec<_> = group.places.par_iter().flat_map(of_part).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        (ranked
            .into_iter()
            .take(MOST_SAVINGS)
            .map(|(_, change)| change))
        .collect()
    }

    /// What `change` saves the parts at `places`, whose rates were `before`.
    fn saving(
        &self,
        group: &Group,
        places: &[usize],
        before: &[Rates],
        change: &Change,
    ) -> Option<Saving> {
        let own = places.binary_search(&change.part()?).ok()?;
        let mut changed = self.scenario.only(places);
        changed.change_part(own, change);
        let after = group.window.measure(&changed, self.price).ok()?;
        let latencies_s = (before[own].mean_latency_s(), after[own].mean_latency_s());
        let is_advice = !matches!(change, Change::OneMoreRequest(_));
        let fails = (after.iter().zip(before)).any(|(after, before)| after.fails_more_than(before));
        (!(is_advice && fails)).then(|| Saving {
            change: change.clone(),
            power_w: Rates::sum(before).power_w() - Rates::sum(&after).power_w(),
            mean_latency_s: (before[own].served > 0.0).then_some(latencies_s),
        })
    }

    /// What one more request in each period would cost, if that is over 2% of the board's power.
    pub fn one_more_request(&self) -> Option<Saving> {
        let least_w = NOTABLE * self.before.mean_power_w();
        let period_s = self.scenario.period().as_secs_f64();
        // At most it costs as much as one of the part's wakes does now, with all that it serves.
        let exposure = |(part, rates): (usize, &Rates)| {
            let rails = self.scenario.board.rails_of(part);
            let rails_w: f64 = rails.map(|rail| self.before.parts[rail].power_w()).sum();
            let wakes = (rates.cycles.min(rates.served) * period_s).max(1.0);
            let each_w = (rates.power_w() + rails_w) / wakes;
            (rates.served > 0.0 && each_w > least_w).then_some((each_w, part))
        };
        let mut exposed = Vec::from_iter(self.before.parts.iter().enumerate().filter_map(exposure));
        exposed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let changes = exposed
            .iter()
            .take(3)
            .map(|&(_, part)| Change::OneMoreRequest(part));
        let savings = self.savings(&Vec::from_iter(changes)).into_iter();
        (savings.filter(|saving| saving.power_w < -least_w))
            .min_by(|a, b| a.power_w.total_cmp(&b.power_w))
    }
}
