//! Cost over the best timeout's, for one caller that waits for each answer and then pauses for the
//! log's next gap.

use crate::{Result, Subject, summary};
use dpm_rl::ShadowQ;
use dpm_sim::{Hindsight, Scenario};
use dpm_traits::Goal;

pub fn run(subjects: &[Subject]) -> Result<()> {
    let mut all = Vec::new();
    for subject in subjects {
        let mut scenario = Scenario::new(subject.device, &subject.trace);
        scenario.blocking = true;
        let hindsight = Hindsight::new(&scenario);
        print!("{:<22}", subject.name);
        for price in subject.prices {
            let run = scenario.run(ShadowQ::new(subject.device, Goal::price(price)?));
            let score = hindsight.plain_score(hindsight.cost_j(&run.totals, price), price);
            print!(" {score:.3}");
            all.push(score);
        }
        println!();
    }
    println!("plain score: {}", summary(&all));
    Ok(())
}
