//! Energy at price 0 over that of waking as late as deadlines allow, on the `nrf9160` preset.

use crate::{Result, Subject, secs};
use dpm_policies::FixedTimeout;
use dpm_rl::ShadowQ;
use dpm_sim::Scenario;
use dpm_sim::device::Description;
use dpm_traits::{Duration, Goal};

/// Each request may wait ten minutes, but each 200th only 2 s.
pub fn run(subjects: &[Subject]) -> Result<()> {
    let modem = Description::preset("nrf9160").ok_or("no such preset")?;
    for Subject { name, trace, .. } in subjects {
        let mut count = 0;
        let dated = trace.clone().with_deadlines(|_| {
            count += 1;
            Some(secs(if count % 200 == 0 { 2.0 } else { 600.0 }))
        });
        let [at_once, latest] = [trace, &dated].map(|trace| {
            let outcome =
                Scenario::new(&modem.device, trace).run(FixedTimeout::new(Duration::ZERO));
            outcome.totals.energy_j
        });
        let learner = ShadowQ::new(&modem.device, Goal::price(0.0)?);
        let own = Scenario::new(&modem.device, &dated).run(learner);
        println!(
            "{name:<22} {:.4} with {} missed; sending at once {:.2}",
            own.totals.energy_j / latest,
            own.missed,
            at_once / latest
        );
    }
    Ok(())
}
