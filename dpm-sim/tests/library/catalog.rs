//! Policies' names.

use dpm_rl::{Forecast, ShadowQ};
use dpm_sim::device::{CAMERA, FOUR_STATE};
use dpm_sim::workload::RoadDay;
use dpm_sim::{FixedRule, PolicySpec, Scenario};
use dpm_traits::{Duration, Limits};

#[test]
fn every_policy_and_every_rule_is_read_back_from_its_name() {
    let trace = RoadDay::DEFAULT.trace(0);
    let scenario =
        Scenario::new(&FOUR_STATE, &trace).with_limits(Limits::new().with_hold(Duration::DAY));
    let rules = FixedRule::grid(&scenario)
        .into_iter()
        .map(PolicySpec::FixedRule);
    for spec in rules.chain(PolicySpec::all(&CAMERA)) {
        assert_eq!(spec.to_string().parse(), Ok(spec));
    }
}

#[test]
fn a_rule_takes_units_and_refuses_nonsense() {
    let name = |text: &str| Some(text.parse::<PolicySpec>().ok()?.to_string());
    assert_eq!(
        name("fixed-rule:20ms,hold=2min,batch=3").unwrap(),
        "fixed-rule:0.02,batch=3,hold=120"
    );
    for text in ["", "-1", "1,batch=0", "1,age=2", "1,hold"] {
        assert_eq!(name(&format!("fixed-rule:{text}")), None, "{text}");
    }
    let trace = RoadDay::DEFAULT.trace(0);
    let too_deep: PolicySpec = "fixed-rule:1,depth=1".parse().unwrap();
    assert!(
        too_deep
            .build(&Scenario::new(&CAMERA, &trace), None, 0)
            .is_err()
    );
}

#[test]
fn every_policy_has_a_measured_footprint() {
    let flash = |policy: &PolicySpec| policy.footprint().flash_bytes;
    let largest = PolicySpec::all(&CAMERA).iter().map(flash).max();
    assert!(largest >= Some(flash(&PolicySpec::ShadowQ)));
    assert!(flash(&PolicySpec::ShadowQ) > flash(&PolicySpec::Timeout(Duration::ZERO)));
}

#[test]
fn a_forecast_is_given_the_ram_of_its_own_size() {
    let ram = |places| PolicySpec::ShadowQForecast(places).footprint().ram_bytes as usize;
    let more = size_of::<ShadowQ<Forecast<64>>>() - size_of::<ShadowQ<Forecast<2>>>();
    assert_eq!(ram(64) - ram(2), more);
}
