//! How large a forecast a trace needs.

use super::criterion::Criterion;
use super::ranking::Entry;
use crate::catalog::{FORECAST_PLACES, PolicySpec};
use crate::sim::Scenario;

/// The fewest places that come within 1% of the forecast in `ranking`, if it has one.
pub(super) fn forecast_places(
    ranking: &[Entry],
    scenario: &Scenario<'_>,
    criterion: &Criterion,
    seed: u64,
) -> Option<u8> {
    let (ranked, totals) = ranking.iter().find_map(|entry| match entry.policy {
        PolicySpec::ShadowQForecast(places) => Some((places, &entry.outcome.totals)),
        _ => None,
    })?;
    let is_enough = |&places: &u8| {
        let policy =
            PolicySpec::ShadowQForecast(places).build(scenario, Some(criterion.goal()), seed);
        policy.is_ok_and(|mut policy| {
            (criterion.merit(&scenario.run(&mut *policy).totals)).is_near(&criterion.merit(totals))
        })
    };
    let mut fewer = FORECAST_PLACES
        .iter()
        .copied()
        .filter(|&places| places < ranked);
    Some(fewer.find(is_enough).unwrap_or(ranked))
}
