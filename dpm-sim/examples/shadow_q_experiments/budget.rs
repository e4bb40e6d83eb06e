//! Cost over the break-even timeout's, when both may sleep only 100 times a day.

use crate::{Result, Subject};
use dpm_policies::{AlwaysOn, FixedTimeout};
use dpm_rl::ShadowQ;
use dpm_sim::Scenario;
use dpm_traits::{Goal, Limits};

pub fn run(subjects: &[Subject]) -> Result<()> {
    for Subject {
        name,
        device,
        prices,
        trace,
    } in subjects
    {
        let scenario =
            Scenario::new(device, trace).with_limits(Limits::new().with_cycles_per_day(Some(100)));
        let always_on = scenario.run(AlwaysOn).totals;
        let break_even = scenario.run(FixedTimeout::break_even(device)).totals;
        let mut forecast_power = 0.0_f64;
        print!("{name:<22}");
        for &price in prices {
            let goal = Goal::price(price)?;
            let learner = scenario.run(ShadowQ::new(device, goal)).totals;
            let forecast = scenario.run(ShadowQ::forecasting::<8>(device, goal)).totals;
            forecast_power = forecast_power.max(forecast.mean_power_w() / learner.mean_power_w());
            let [ours, theirs] =
                [learner, break_even].map(|totals| totals.avoidable_cost_j(price, &always_on));
            print!(" {:.3}", ours / theirs);
        }
        println!("; a forecast takes up to {forecast_power:.3} of that power");
    }
    Ok(())
}
