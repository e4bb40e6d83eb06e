//! Shows how far a long comparison has got.

use dpm_sim::compare::Comparison;
use dpm_sim::{PolicySpec, Scenario};
use dpm_traits::Goal;
use indicatif::{ProgressBar, ProgressStyle};

/// From this many requests a comparison takes seconds, and shows its progress.
const LONG_TRACE: usize = 200_000;

pub fn compare(
    policies: &[PolicySpec],
    scenario: &Scenario<'_>,
    goal: Option<Goal>,
    seed: u64,
) -> Comparison {
    if scenario.trace.len() < LONG_TRACE {
        return Comparison::among(policies, scenario, goal, seed, &|_, _| {});
    }
    let style =
        ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {msg}").expect("a valid template");
    let bar = ProgressBar::new(1)
        .with_style(style.progress_chars("=> "))
        .with_message("tuning fixed rules");
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    if bar.is_hidden() {
        eprintln!("Comparing policies on {} requests.", scenario.trace.len());
    }
    let comparison = Comparison::among(policies, scenario, goal, seed, &|done, runs| {
        bar.set_length(runs as u64);
        bar.inc(1);
        bar.set_message(if done < runs {
            format!("{done} of {runs} runs")
        } else {
            "finding the bound".into()
        });
        if bar.is_hidden() && done % 10 == 0 {
            eprintln!("{done} of {runs} runs done.");
        }
    });
    bar.finish_and_clear();
    comparison
}
