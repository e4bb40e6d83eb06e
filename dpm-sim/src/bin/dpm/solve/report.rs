//! What `dpm solve` prints.

use super::args::Args;
use crate::output::Generated;
use crate::table::Table;
use anyhow::{Result, ensure};
use dpm_hmm::{Controller, Evaluation, MAX_JSON_BYTES, Pomdp, Solution, Totals};
use dpm_sim::text::{counted, figure, printable, seconds, watts};
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Report {
    /// The paper's two discounted sums.
    power: f64,
    loss: f64,
    #[serde(flatten)]
    evaluation: Evaluation,
    #[serde(flatten)]
    pub search: Option<Search>,
    #[serde(flatten)]
    pub controller: Controller,
}

#[derive(Serialize)]
pub struct Search {
    objective: f64,
    bound: f64,
    gap: f64,
    starts: usize,
}

impl From<Solution> for Report {
    fn from(solution: Solution) -> Self {
        let search = Some(Search {
            objective: solution.objective,
            bound: solution.bound,
            gap: solution.gap(),
            starts: solution.starts,
        });
        Self {
            search,
            ..Self::new(solution.evaluation, solution.controller)
        }
    }
}

impl Report {
    pub fn new(evaluation: Evaluation, controller: Controller) -> Self {
        let Totals { power, loss, .. } = evaluation.discounted;
        Self {
            power,
            loss,
            evaluation,
            search: None,
            controller,
        }
    }

    /// Refuses a controller that could not be read back.
    pub fn to_json(&self, pomdp: &Pomdp) -> Result<String> {
        let nodes = self.controller.nodes();
        let least_bytes = "0.0,".len() * nodes * nodes * pomdp.actions() * pomdp.observations();
        ensure!(
            least_bytes <= MAX_JSON_BYTES,
            "{nodes} nodes are too many to write as JSON"
        );
        Ok(serde_json::to_string(&Generated::by("dpm solve", self))? + "\n")
    }

    pub fn print(&self, args: &Args, pomdp: &Pomdp, out: &mut impl Write) -> io::Result<()> {
        writeln!(
            out,
            "{}: {} and {}; a controller of {}\n",
            printable(&args.model.to_string_lossy()),
            counted(pomdp.states(), "state"),
            counted(pomdp.observations(), "observation"),
            counted(self.controller.nodes(), "node"),
        )?;
        write!(
            out,
            "{}",
            self.table(args.device.is_some(), pomdp.discount())
        )?;
        let Some(search) = &self.search else {
            return Ok(());
        };
        let bound = match args.loss_limit {
            Some(_) => format!("{:.4}", search.bound),
            None => watts(search.bound),
        };
        writeln!(
            out,
            "\nThe best of {}. It is {:.2}% above the bound for a policy that sees the hidden state ({bound}{}).",
            counted(search.starts, "start"),
            100.0 * search.gap,
            args.price.map_or("", |_| ", waiting included"),
        )
    }

    fn table(&self, is_device: bool, discount: f64) -> Table {
        let Evaluation {
            discounted,
            long_run,
            ..
        } = self.evaluation;
        let sum = |sum: f64| format!("{sum:.4} in all");
        let percent = |share: f64| format!("{}%", figure(100.0 * share));
        let slots = |time: f64| format!("{} slots", figure(time));
        let time: fn(f64) -> String = if is_device { seconds } else { slots };
        let lost = if is_device {
            "past the queue"
        } else {
            "loss rate"
        };

        let mut table = Table::new(["", "long run", &format!("discounted by {discount}")]);
        let mut row = |name: &str, long_run, discounted| {
            table.rows.push(vec![name.into(), long_run, discounted])
        };
        row("power", watts(long_run.power), sum(discounted.power));
        if let Some((long_run, discounted)) = long_run.latency.zip(discounted.latency) {
            row("mean latency", time(long_run), time(discounted));
        }
        if let Some((long_run, discounted)) = long_run.loss_rate.zip(discounted.loss_rate) {
            row(lost, percent(long_run), percent(discounted));
        }
        row(
            "loss",
            format!("{} a slot", figure(long_run.loss)),
            sum(discounted.loss),
        );
        table
    }
}
