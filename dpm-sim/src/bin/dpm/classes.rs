//! Latency and misses for each source and deadline.

use crate::table::Table;
use dpm_sim::text::{printable, seconds};
use dpm_sim::{ClassTotal, Outcome, Trace};
use serde_json::{Value, json};
use std::cmp::Reverse;

const MOST_ROWS: usize = 24;

pub fn json(trace: &Trace, outcome: &Outcome) -> Value {
    let class = |class: &ClassTotal| {
        json!({
            "source": source(trace, class),
            "deadline_s": class.deadline.map(|time| time.as_secs_f64()),
            "longest_deadline_s": class.longest_deadline.map(|time| time.as_secs_f64()),
            "requests": class.served + class.lost,
            "lost": class.lost,
            "missed": class.missed,
            "mean_latency_s": class.mean_latency_s(),
            "max_latency_s": class.max_latency.as_secs_f64(),
        })
    };
    outcome.classes.iter().map(class).collect()
}

/// Those with the most misses first, then the busiest; `None` if the log names neither.
pub fn table(trace: &Trace, outcome: &Outcome) -> Option<Table> {
    let mut classes = Vec::from_iter(&outcome.classes);
    classes.sort_by_key(|class| Reverse((class.missed, class.served)));
    let mut table = Table::new([
        "source", "deadline", "requests", "latency", "worst", "missed", "lost",
    ]);
    table
        .rows
        .extend(classes.iter().take(MOST_ROWS).map(|class| {
            vec![
                source(trace, class).map_or("-".into(), |name| printable(&name)),
                deadline(class),
                (class.served + class.lost).to_string(),
                seconds(class.mean_latency_s()),
                seconds(class.max_latency.as_secs_f64()),
                class.missed.to_string(),
                class.lost.to_string(),
            ]
        }));
    if classes.len() > MOST_ROWS {
        table.rows.push(vec![format!(
            "({} more in --json)",
            classes.len() - MOST_ROWS
        )]);
    }
    (!classes.is_empty()).then_some(table)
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
