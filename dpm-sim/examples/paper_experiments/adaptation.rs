//! Section 7: holding a mean (Tables IV and V, Figures 11 and 12).

use crate::Result;
use crate::repeated::repeated;
use dpm_rl::{Duration, GapPredictor, Goal, Instant, Oapp, PortableRng};
use dpm_sim::Scenario;
use serde_json::{Value, json};

const TABLE_IV: [f64; 5] = [17.40, 15.38, 13.54, 9.00, 8.47];
const TABLE_V: [f64; 5] = [12.23, 13.53, 14.73, 16.00, 17.83];
const SAMPLE_PERIOD: Duration = Duration::from_secs(1_200);

#[derive(Clone, Copy)]
enum Mean {
    Latency(f64),
    Power(f64),
}

pub fn targets(scenario: &Scenario<'_>) -> Result<Value> {
    let means = TABLE_IV
        .map(Mean::Latency)
        .into_iter()
        .chain(TABLE_V.map(Mean::Power));
    let weeks = repeated(scenario.trace);
    let longer = Scenario::new(scenario.device, &weeks).with_limits(scenario.limits);
    means
        .map(|mean| both_rules([&longer, scenario], mean))
        .collect()
}

/// The two constraints of Figure 11, and the two of Figure 12.
pub fn days(scenario: &Scenario<'_>) -> Result<Value> {
    let means = [
        Mean::Latency(8.47),
        Mean::Power(13.0),
        Mean::Latency(18.5),
        Mean::Latency(7.29),
    ];
    means
        .into_iter()
        .map(|mean| both_rules([scenario; 2], mean))
        .collect()
}

/// Runs the governor on the first scenario, and equation 13 on the second.
fn both_rules(scenarios: [&Scenario<'_>; 2], mean: Mean) -> Result<Value> {
    let (kind, target, goal) = match mean {
        Mean::Latency(secs) => ("latency", secs, Goal::mean_latency(secs)?),
        Mean::Power(watts) => ("power", watts, Goal::mean_power(watts)?),
    };
    let mut result = json!({"kind": kind, "target": target});
    let rules: [(_, fn(_, _, _, _) -> _); 2] = [("oltp", Oapp::new), ("oltp-paper", Oapp::paper)];
    for ((name, make), scenario) in rules.into_iter().zip(scenarios) {
        let mut rng = PortableRng::new(0);
        let estimator = GapPredictor::paper(scenario.device.break_even(), &mut rng);
        result[name] = follow(scenario, make(scenario.device, goal, estimator, rng)?);
    }
    Ok(result)
}

/// The means at the end, with samples of the first day.
fn follow(scenario: &Scenario<'_>, policy: Oapp<GapPredictor, PortableRng>) -> Value {
    let mut run = scenario.start(policy);
    let (mut samples, mut last, mut last_joules) = (Vec::new(), Instant::ZERO, 0.0);
    while let Some(now) = run.step() {
        if now - last < SAMPLE_PERIOD || now - Instant::ZERO > Duration::DAY {
            continue;
        }
        let stats = run.manager().stats();
        let joules = stats.total_joules();
        samples.push(json!({
            "hour": now.as_secs_f64() / 3600.0,
            "omega": run.manager().policy().weight(),
            "recent_power": (joules - last_joules) / (now - last).as_secs_f64(),
            "power": joules / now.as_secs_f64(),
            "latency": stats.mean_latency().unwrap_or_default().as_secs_f64(),
        }));
        (last, last_joules) = (now, joules);
    }
    let totals = run.finish().totals;
    json!({"power": totals.mean_power_w(), "latency": totals.mean_latency_s(), "samples": samples})
}
