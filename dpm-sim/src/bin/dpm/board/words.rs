//! Battery lives and changes, in words.

use dpm_sim::board::{BoardScenario, Change};
use dpm_sim::text::{figure, printable, seconds};

pub const DAY_S: f64 = 86_400.0;

/// What comes with every battery life.
pub const LEFT_OUT: &str = "The battery life supposes this traffic throughout, and the whole capacity. It leaves out \
    regulator losses,\ncold, ageing, the cut-off voltage, retries, and whatever is in neither the parts nor the baseline.";

/// Such as `2.50 years` or `40.0 days`.
pub fn life(life_s: f64) -> String {
    match life_s / DAY_S / 365.25 {
        years if years.is_infinite() => "no end".into(),
        years @ 1.0.. => format!("{} years", figure(years)),
        _ => seconds(life_s),
    }
}

pub fn change(scenario: &BoardScenario, change: &Change) -> String {
    let Some(index) = change.part() else {
        return "halve the baseline".into();
    };
    let what = match change {
        Change::Policy(_, policy) => format!("use the policy {}", printable(&policy.to_string())),
        Change::DoubleDeadlines(_, source) => {
            let trace = scenario.part(index).trace;
            match source.and_then(|source| trace.source_name(source)) {
                Some(name) => format!("double the deadlines of {}", printable(name)),
                None if trace.has_sources() => "double the deadlines that have no source".into(),
                None => "double the deadlines".into(),
            }
        }
        Change::Hold(_, hold) => format!("hold requests for up to {}", seconds(hold.as_secs_f64())),
        Change::EarlyRelease(_) => "release early, with no tail".into(),
        other => format!("{other:?}"),
    };
    format!("{}: {what}", scenario.board().parts[index].name)
}
