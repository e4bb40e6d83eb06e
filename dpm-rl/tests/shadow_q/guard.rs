//! The guard's bound, against callers who set out to break it.

use crate::random::Random;
use crate::rig::Rig;
use crate::*;
use dpm_policies::LowerEnvelope;
use dpm_rl::Device;
use proptest::prelude::*;

/// Plays the same pauses to ShadowQ and to `reference`, and checks the bound after each.
///
/// The pauses come in runs. Some are steady, to teach a plan, and some follow the plan in force:
/// they end just after it sleeps, or go on for long while it stays awake.
fn check(
    device: &Device,
    price: f64,
    reference: impl Policy,
    payback: f64,
    sleep_cost: f64,
    random: &mut Random,
) {
    let mut own = Rig::at_price(device, price, Limits::new());
    let mut reference = Rig::new(device, reference, Limits::new());
    let tail = device.tail().as_secs_f64();
    for _ in 0..30 {
        let (kind, steady) = (
            *random.pick(&[0, 1, 1, 2]),
            payback * random.between(0.02, 50.0),
        );
        for _ in 0..random.between(1.0, 100.0) as u32 {
            let timeout = own.explain().rule.timeout.as_secs_f64();
            let pause = match kind {
                0 => tail + steady * random.between(0.9, 1.1),
                1 => timeout + payback * random.between(1e-3, 0.02),
                _ => timeout + 100.0 * payback,
            };
            // Within rounding of the payback, either timeout may be the first to run out.
            if ((pause - tail) / payback - 1.0).abs() < 1e-4 {
                continue;
            }
            own.ask_after(pause);
            reference.ask_after(pause);
            let (cost, bound) = (
                own.cost(price),
                1.03 * reference.cost(price) + 3.0 * sleep_cost,
            );
            assert!(cost <= bound * (1.0 + 1e-4), "{cost} J against {bound} J");
        }
    }
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn it_costs_at_most_3_percent_and_three_sleeps_more_than_the_payback_timeout(seed: u64) {
        let random = &mut Random::new(seed);
        let (idle, wake) = (random.between(1e-4, 100.0), random.between(0.05, 100.0));
        let joules = idle * wake * random.between(1.0, 30.0);
        let price = idle * random.between(1e-3, 1e3) * f64::from(u8::from(!random.one_in(4)));
        let mut perhaps = |most: f64| if random.one_in(2) { most * random.share() } else { 0.0 };
        let (entry, tail, min_time, late) = (perhaps(wake), perhaps(20.0 * wake), perhaps(3.0 * wake), 1.0 + perhaps(3.0));
        #[rustfmt::skip]
        let device = Device::builder()
            .idle_watts(idle).busy_watts(idle).service_secs(0.01).tail_secs(tail)
            .sleep_watts(idle * perhaps(0.5)).entry_secs(entry).entry_joules(entry * idle)
            .wake_secs(wake).wake_joules(joules).min_time_secs(min_time)
            .late_wake(100.0 * wake, late * wake, late * joules)
            .build()
            .unwrap();
        let state = device.sleep_state(0);
        let cycle = state.cycle_energy.as_joules();
        let payback = (cycle + price * (min_time + wake)) / (idle - state.power.as_watts());
        let costliest = cycle + (late - 1.0) * joules + price * (entry + min_time + late * wake);
        check(&device, price, FixedTimeout::new(secs(tail + payback)), payback, costliest, random);
    }

    /// At price 0, the payback timeout of several states is the lower envelope.
    #[test]
    fn so_it_does_with_several_states(seed: u64) {
        let random = &mut Random::new(seed);
        let mut builder = Device::builder().idle_watts(1.0).busy_watts(1.0).service_secs(0.01).deepens_asleep(true);
        let (mut watts, mut joules) = (1.0, 1.0);
        for _ in 0..*random.pick(&[2, 3, 4]) {
            (watts, joules) = (watts / random.between(1.5, 10.0), joules * random.between(1.2, 10.0));
            builder = builder.sleep_watts(watts).wake_secs(0.0).wake_joules(joules);
        }
        let device = builder.build().unwrap();
        let payback = random.pick(device.sleep_states()).break_even.as_secs_f64();
        check(&device, 0.0, LowerEnvelope::new(&device), payback, joules, random);
    }
}
