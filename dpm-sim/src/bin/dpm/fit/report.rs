//! What `dpm fit` prints.

use crate::table::{Table, percent};
use anyhow::Result;
use dpm_hmm::{Fit, Workload};
use dpm_sim::text::{counted, figure, seconds};
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(flatten)]
    workload: &'a Workload,
    slots: usize,
    held_out_slots: usize,
    /// Of the training slots, if each level were equally likely: the paper's "uniform selection".
    uniform_log_likelihood: f64,
    sizes: Vec<Size>,
}

#[derive(Serialize)]
struct Size {
    states: usize,
    log_likelihood: f64,
    bic: f64,
    held_out_log_likelihood: Option<f64>,
}

impl<'a> Report<'a> {
    /// The first `trained` of the `observed` levels were trained on.
    pub fn new(workload: &'a Workload, fit: &Fit, observed: &[u8], trained: usize) -> Result<Self> {
        Ok(Self {
            workload,
            slots: trained,
            held_out_slots: observed.len() - trained,
            uniform_log_likelihood: -(workload.levels().count() as f64).ln() * trained as f64,
            sizes: sizes(fit, observed, trained)?,
        })
    }

    pub fn print(&self, name: &str, out: &mut impl Write) -> io::Result<()> {
        let edges = Vec::from_iter(
            self.workload
                .levels()
                .edges()
                .iter()
                .map(|&edge| figure(edge)),
        );
        writeln!(
            out,
            "{name}: {} of {}, in levels split at {} requests\n",
            counted(self.slots, "slot"),
            seconds(self.workload.slot().as_secs_f64()),
            edges.join(", "),
        )?;
        write!(out, "{}\n{}", self.size_table(), self.state_table())
    }

    fn size_table(&self) -> Table {
        let held_out = (self.held_out_slots > 0).then_some("held out");
        let mut table = Table::new(
            ["states", "log-likelihood", "BIC"]
                .into_iter()
                .chain(held_out),
        );
        let rounded = |value: f64| format!("{value:.1}");
        table
            .rows
            .push(vec!["uniform".into(), rounded(self.uniform_log_likelihood)]);
        for size in &self.sizes {
            let is_chosen = size.states == self.workload.hmm().states();
            let label = format!(
                "{}{}",
                size.states,
                if is_chosen { " (chosen)" } else { "" }
            );
            let mut row = vec![label, rounded(size.log_likelihood), rounded(size.bic)];
            row.extend(size.held_out_log_likelihood.map(rounded));
            table.rows.push(row);
        }
        table
    }

    fn state_table(&self) -> Table {
        let (hmm, slot) = (self.workload.hmm(), self.workload.slot().as_secs_f64());
        let (rates, shares) = (self.workload.rates(), hmm.stationary());
        let mut table = Table::new(["state", "requests a second", "mean stay", "of the time"]);
        for (state, moves) in hmm.transition().iter().enumerate() {
            let stay = 1.0 / (1.0 - moves[state]);
            let ends = stay < self.slots as f64;
            table.rows.push(vec![
                state.to_string(),
                figure(rates[state] / slot),
                if ends {
                    seconds(stay * slot)
                } else {
                    "for good".into()
                },
                percent(shares[state]),
            ]);
        }
        table
    }
}

/// The held-out slots are scored given the ones before them, as a filter would meet them.
fn sizes(fit: &Fit, observed: &[u8], trained: usize) -> Result<Vec<Size>> {
    let mut sizes = Vec::new();
    for trial in fit.trials() {
        let whole = (trained < observed.len())
            .then(|| trial.hmm.log_likelihood(observed))
            .transpose()?;
        sizes.push(Size {
            states: trial.hmm.states(),
            log_likelihood: trial.log_likelihood,
            bic: trial.bic,
            held_out_log_likelihood: whole.map(|whole| whole - trial.log_likelihood),
        });
    }
    Ok(sizes)
}
