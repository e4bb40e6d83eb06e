//! The manager keeps the contract under any policy, and flawed policies are found.

use dpm_test::{Action, Case, Rule, Step, check_policy};
use dpm_traits::{
    Context, Device, Duration, Event, Goal, Instant, Limits, Policy, Priority, Sleep,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Answers at random: in the past, at the end of time, and with states that do not exist.
struct Perverse {
    seed: u64,
    timer: Option<Instant>,
}

impl Perverse {
    fn roll(&self, question: u8) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, question).hash(&mut hasher);
        hasher.finish()
    }

    fn time(&self, question: u8, now: Instant) -> Option<Instant> {
        let roll = self.roll(question);
        match roll % 8 {
            0 | 1 => None,
            2 => Some(Instant::ZERO),
            3 => Some(now),
            4 => Some(now + Duration::MAX),
            5 => Some(now + Duration::from_micros(roll >> 62)),
            _ => Some(now + Duration::from_secs(roll >> 59)),
        }
    }
}

impl Policy for Perverse {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let depth = [0, 1, 2, 3, 4, 255][self.roll(0) as usize % 6];
        self.time(1, cx.now()).map(|at| Sleep { at, depth })
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.time(2, cx.now())
    }

    fn on_event(&mut self, _: Event, cx: &Context<'_>) {
        self.seed = self.roll(3);
        self.timer = self.time(4, cx.now());
    }

    fn timer(&self) -> Option<Instant> {
        self.timer
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_perverse_policy_breaks_nothing_but_its_own_timer(case: Case, seeds: [u64; 4]) {
        for seed in seeds {
            let [policy, twin] = [seed; 2].map(|seed| Perverse { seed, timer: None });
            if let Err(violation) = case.check(policy, twin) {
                prop_assert!(violation.detail.contains("policy's timer"), "{}\n{}", violation, case);
            }
        }
    }
}

/// Wants to be asleep when awake, and awake when asleep.
struct Restless;

impl Policy for Restless {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.now(),
            depth: 0,
        })
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        Some(cx.now())
    }
}

#[test]
fn a_restless_policy_cannot_stop_time_on_a_device_with_instant_transitions() {
    let awake = Device::builder()
        .idle_watts(1.0)
        .busy_watts(1.0)
        .service_secs(0.0);
    let instant = awake.sleep_watts(0.0).wake_secs(0.0).wake_joules(1.0);
    let case = Case {
        device: instant.build().unwrap(),
        limits: Limits::new(),
        goal: Goal::price(1.0).unwrap(),
        capacity: None,
        steps: vec![Step {
            after: Duration::from_secs(1),
            action: Action::Request(Priority::Normal),
        }],
    };
    case.check(Restless, Restless).unwrap();
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    PanicsOnAFault,
    LearnsFromQuestions,
    NeverMovesItsTimer,
}

struct Flawed(Flaw, Cell<u64>);

impl Policy for Flawed {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.1
            .set(self.1.get() + u64::from(self.0 == Flaw::LearnsFromQuestions));
        Some(Sleep {
            at: cx.since() + Duration::from_secs(self.1.get()),
            depth: 0,
        })
    }

    fn on_event(&mut self, event: Event, _: &Context<'_>) {
        assert!(self.0 != Flaw::PanicsOnAFault || !matches!(event, Event::Failed(_)));
    }

    fn timer(&self) -> Option<Instant> {
        (self.0 == Flaw::NeverMovesItsTimer).then_some(Instant::from_secs(5))
    }
}

#[test]
fn flawed_policies_are_found_and_shrunk_to_a_few_steps() {
    for (flaw, rule) in [
        (Flaw::PanicsOnAFault, Rule::NoPanic),
        (Flaw::LearnsFromQuestions, Rule::Repeatable),
        (Flaw::NeverMovesItsTimer, Rule::Progress),
    ] {
        let failure = check_policy(|_| Flawed(flaw, Cell::new(0))).unwrap_err();
        assert_eq!(failure.violation.rule, rule, "{failure}");
        assert!(failure.case.steps.len() <= 3, "{failure}");
    }
}
