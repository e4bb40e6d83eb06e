//! What each kind of request in the log asks for, as constants.

use super::names::identifiers;
use super::recipe::duration;
use crate::Scenario;
use dpm_traits::{Demand, Priority};

const MOST_DEMANDS: usize = 32;

/// A constant for each source, and for each way in which it asks. `activities` are the device's.
pub(super) fn items(scenario: &Scenario<'_>, activities: &[String]) -> String {
    let (trace, mut demands) = (scenario.trace, Vec::<Demand>::new());
    let mut is_whole = true;
    for demand in (0..trace.len()).map(|index| trace.demand(index)) {
        // Deadlines may differ with each request, so the shortest stands for them all.
        let is_alike = |known: &&mut Demand| {
            let mut alike = **known;
            alike.deadline = alike.deadline.and(demand.deadline).or(alike.deadline);
            alike == demand
        };
        let has_room = demands.len() < MOST_DEMANDS;
        match demands.iter_mut().find(is_alike) {
            Some(known) => {
                is_whole &= known.deadline == demand.deadline;
                known.deadline = known.deadline.min(demand.deadline);
            }
            None if has_room => demands.push(demand),
            None => is_whole = false,
        }
    }
    let title = |demand: &Demand| {
        let source = demand.source.and_then(|source| trace.source_name(source));
        let activity = demand
            .activity
            .and_then(|own| activities.get(usize::from(own.number())));
        format!(
            "{} {}",
            source.unwrap_or_default(),
            activity.map_or("", String::as_str)
        )
    };
    let titles = Vec::from_iter(demands.iter().map(title));
    let names = identifiers(titles.iter().map(String::as_str), "request");

    let mut text = String::new();
    if !demands.is_empty() {
        text += "\n// What the log's requests ask for. Pass one to get_with(), or to a manager's request_with().\n";
    }
    if !is_whole {
        text += "// The log has more kinds than these: give each request its own deadline and source.\n";
    }
    for (demand, name) in demands.iter().zip(names) {
        let hold = scenario.limits.hold();
        if demand.priority == Priority::Normal && demand.deadline.is_none() && !hold.is_zero() {
            text += &format!("/// This may be held for {hold}. A plain `get()` is never held.\n");
        }
        text += &format!(
            "pub const {}: Demand = {};\n",
            name.to_uppercase(),
            expression(demand)
        );
    }
    text
}

fn expression(demand: &Demand) -> String {
    let mut text = match (demand.priority, demand.deadline) {
        (Priority::Urgent, _) => "Demand::URGENT".into(),
        (_, Some(deadline)) => format!("Demand::within({})", duration(deadline)),
        (_, None) => "Demand::NORMAL".to_owned(),
    };
    if let Some(source) = demand.source {
        text += &format!(".with_source(Source::new({}))", source.number());
    }
    if let Some(activity) = demand.activity {
        text += &format!(".with_activity(Activity::of::<{}>())", activity.number());
    }
    if demand.is_optional {
        text += ".optional()";
    }
    text
}
