//! Latency, misses and skipped work for each source and deadline.

use crate::study::Study;
use crate::table::Table;
use dpm_sim::text::{printable, seconds};
use dpm_sim::{ClassTotal, Outcome, Trace};
use serde_json::{Value, json};
use std::cmp::Reverse;

/// For each part.
const MOST_ROWS: usize = 24;

pub fn json(trace: &Trace, outcome: &Outcome) -> Value {
    let class = |class: &ClassTotal| {
        json!({
            "source": source(trace, class),
            "deadline_s": class.deadline.map(|time| time.as_secs_f64()),
            "longest_deadline_s": class.longest_deadline.map(|time| time.as_secs_f64()),
            "requests": class.requests(),
            "lost": class.lost,
            "skipped": class.skipped,
            "missed": class.missed,
            "mean_latency_s": class.mean_latency_s(),
            "max_latency_s": class.max_latency.as_secs_f64(),
        })
    };
    outcome.classes.iter().map(class).collect()
}

/// For each part, those with the most misses first, then the busiest. It is empty for a device whose
/// log has only one kind of request.
pub fn table(study: &Study) -> Table {
    let is_board = !study.board().is_device();
    let has_optional = study.scenario.has_optional();
    let titles = [
        "source", "deadline", "requests", "latency", "worst", "missed", "lost",
    ];
    let titles = is_board.then_some("part").into_iter().chain(titles);
    let mut table = Table::new(titles.chain(has_optional.then_some("skipped")));
    for (index, outcome) in study.outcome.parts.iter().enumerate() {
        let mut classes = outcome.classes.clone();
        if classes.is_empty() && is_board && outcome.requests() > 0 {
            classes.push(whole(outcome));
        }
        classes.sort_by_key(|class| Reverse((class.missed, class.served)));
        let trace = study.scenario.part(index).trace;
        for class in classes.iter().take(MOST_ROWS) {
            let mut row = Vec::from_iter(is_board.then(|| study.board().parts[index].name.clone()));
            row.extend([
                source(trace, class).map_or("-".into(), |name| printable(&name)),
                deadline(class),
                class.requests().to_string(),
                seconds(class.mean_latency_s()),
                seconds(class.max_latency.as_secs_f64()),
                class.missed.to_string(),
                class.lost.to_string(),
            ]);
            row.extend(has_optional.then(|| class.skipped.to_string()));
            table.rows.push(row);
        }
        if classes.len() > MOST_ROWS {
            let more = classes.len() - MOST_ROWS;
            table.rows.push(vec![format!("({more} more in --json)")]);
        }
    }
    table
}

fn whole(outcome: &Outcome) -> ClassTotal {
    let mut class = ClassTotal::default();
    (class.served, class.lost) = (outcome.totals.served, outcome.lost);
    (class.latency_s, class.max_latency) = (outcome.totals.latency_s, outcome.max_latency);
    class
}

fn source(trace: &Trace, class: &ClassTotal) -> Option<String> {
    let source = class.source?;
    let name = trace.source_name(source).map(String::from);
    Some(name.unwrap_or_else(|| source.number().to_string()))
}

fn deadline(class: &ClassTotal) -> String {
    match class.deadline.zip(class.longest_deadline) {
        None => "-".into(),
        Some((shortest, longest)) if shortest == longest => shortest.to_string(),
        Some((shortest, longest)) => format!("{shortest} to {longest}"),
    }
}
