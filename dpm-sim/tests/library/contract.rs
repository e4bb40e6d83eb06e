//! Every policy of the catalogue keeps the contract.

use dpm_sim::{PolicySpec, Scenario, Trace};
use dpm_test::Case;
use dpm_traits::{Duration, Goal, Limits};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_policy_of_the_catalogue_keeps_the_contract(case: Case, seed: u64) {
        // A hold that is granted at the start can be withdrawn, so every policy must cope without.
        let trace = Trace::default();
        let limits = case.limits.with_hold(case.limits.hold().max(Duration::from_micros(1)));
        let scenario = Scenario::new(&case.device, &trace).with_limits(limits);
        for spec in PolicySpec::all(&case.device) {
            let goal = if spec.accepts(case.goal) { case.goal } else { Goal::price(1.0).unwrap() };
            let [mut policy, mut twin] = [(); 2].map(|()| spec.build(&scenario, Some(goal), seed).unwrap());
            let verdict = case.check(&mut *policy, &mut *twin);
            prop_assert_eq!(verdict, Ok(()), "{}\n{}", spec, case);
        }
    }

    #[test]
    fn a_simulation_answers_every_request_of_any_trace(
        device: dpm_traits::Device, limits: Limits, trace: Trace, capacity in 1..20u32,
    ) {
        let mut scenario = Scenario::new(&device, &trace).with_limits(limits);
        scenario.capacity = Some(capacity);
        let outcome = scenario.run(dpm_policies::FixedTimeout::break_even(&device));
        prop_assert_eq!(outcome.totals.served + outcome.lost, trace.len() as u64);
    }
}
