//! What `dpm score` prints.

use super::study::{Case, Study, Summary};
use crate::table::Table;
use dpm_sim::text::{figure, printable, seconds};
use std::io::{self, Write};

pub fn print(study: &Study, out: &mut impl Write) -> io::Result<()> {
    let (policy, hold) = (printable(&study.policy), seconds(study.hold_s));
    writeln!(out, "{policy} on {}, with a hold of {hold}\n", study.device)?;
    writeln!(out, "{}", table(study))?;
    writeln!(
        out,
        "A score is avoidable cost over that of the tuned rule, which is picked after seeing the log.\n\
         The plain score allows no hold to either. No policy can score under the clairvoyant bound."
    )?;
    let loses = |case: &Case| case.lost + case.plain_lost.unwrap_or(0) > 0;
    if study.cases.iter().any(loses) {
        writeln!(
            out,
            "A run that loses more requests than always-on gets no score."
        )?;
    }
    Ok(())
}

fn table(study: &Study) -> Table {
    let mut table = Table::new([
        "log",
        "price",
        "score",
        "plain",
        "clairvoyant",
        "lost",
        "tuned rule",
    ]);
    let shown = |score: Option<f64>| score.map_or("-".into(), |score| format!("{score:.3}"));
    let verdict = |score: Option<f64>, lost: Option<u64>| match (score, lost) {
        (None, Some(lost)) => format!("loses {lost}"),
        _ => shown(score),
    };
    table.rows.extend(study.cases.iter().map(|case| {
        vec![
            case.trace.clone(),
            figure(case.price_j_per_s),
            verdict(case.score, Some(case.lost)),
            verdict(case.plain_score, case.plain_lost),
            shown(Some(case.clairvoyant_score)),
            case.lost.to_string(),
            case.tuned_rule.clone(),
        ]
    }));
    let mut push = |label: &str, pick: fn(Summary) -> f64| {
        let summaries = [study.score, study.plain_score, study.clairvoyant_score];
        let scores = summaries.map(|summary| shown(summary.map(pick)));
        table
            .rows
            .push([&[label.into(), String::new()], &scores[..]].concat());
    };
    push("geometric mean", |summary| summary.geometric_mean);
    push("worst", |summary| summary.worst);
    table
}
