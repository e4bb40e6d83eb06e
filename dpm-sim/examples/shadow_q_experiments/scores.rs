//! Scores with a hold of 16 break-even times, and with none.

use crate::{Result, Subject, secs, stretched, summary};
use dpm_rl::ShadowQ;
use dpm_sim::{Hindsight, Request, Scenario, Trace};

use dpm_traits::{Device, Goal, Limits, PortableRng, uniform};

pub fn as_logged(subjects: &[Subject]) -> Result<()> {
    report(subjects, |subject| {
        Ok((*subject.device, subject.trace.clone()))
    })
}

pub fn at_other_scales(subjects: &[Subject]) -> Result<()> {
    for (title, factor) in [("1,000 times faster", 1e-3), ("1,000 times slower", 1e3)] {
        println!("{title}");
        report(subjects, |subject| {
            Ok((
                slowed(subject.device, factor)?,
                stretched(&subject.trace, factor),
            ))
        })?;
    }
    Ok(())
}

/// Service times are uniform from 0.3 to 5 s.
pub fn with_varying_service(subjects: &[Subject]) -> Result<()> {
    report(subjects, |subject| {
        let mut rng = PortableRng::new(0);
        let requests = subject.trace.requests().map(|request| Request {
            service: Some(secs(0.3 + 4.7 * f64::from(uniform(&mut rng)))),
            ..request
        });
        Ok((*subject.device, Trace::from_requests(requests)))
    })
}

fn report(
    subjects: &[Subject],
    setting: impl Fn(&Subject) -> Result<(Device, Trace)>,
) -> Result<()> {
    let (mut held, mut plain) = (Vec::new(), Vec::new());
    for subject in subjects {
        let (device, trace) = setting(subject)?;
        let hold = Limits::new().with_hold(secs(16.0 * device.break_even().as_secs_f64()));
        print!("{:<22}", subject.name);
        for (limits, all) in [(hold, &mut held), (Limits::new(), &mut plain)] {
            let scenario = Scenario::new(&device, &trace).with_limits(limits);
            let hindsight = Hindsight::new(&scenario);
            print!(" |");
            for price in subject.prices {
                let totals = scenario
                    .run(ShadowQ::new(&device, Goal::price(price)?))
                    .totals;
                let score = hindsight.score(hindsight.cost_j(&totals, price), price);
                print!(" {score:.3}");
                all.push(score);
            }
        }
        println!();
    }
    for (title, scores) in [("score", held), ("plain score", plain)] {
        println!("{title}: {}", summary(&scores));
    }
    Ok(())
}

/// A device with one sleep state, on which everything takes `factor` times as long.
fn slowed(device: &Device, factor: f64) -> Result<Device> {
    let state = device.sleep_state(0);
    Ok(Device::builder()
        .idle_watts(device.idle_power().as_watts())
        .busy_watts(device.busy_power().as_watts())
        .service_secs(device.service_time().as_secs_f64() * factor)
        .sleep_watts(state.power.as_watts())
        .entry_secs(state.entry.time.as_secs_f64() * factor)
        .entry_joules(state.entry.energy.as_joules() * factor)
        .wake_secs(state.wake.time.as_secs_f64() * factor)
        .wake_joules(state.wake.energy.as_joules() * factor)
        .build()?)
}
