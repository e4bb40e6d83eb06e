//! Every policy keeps the contract, and the checks notice those that do not.

#[path = "support/policies.rs"]
mod policies;

use dpm_sim::device::{CAMERA, FOUR_STATE};
use dpm_sim::{Scenario, Trace};
use dpm_test::{Action, Case, Rule, Step, check_persist, check_policy, check_provider};
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{
    Context, Duration, Event, Goal, Instant, Limits, Policy, Priority, Report, ServiceProvider,
    Sleep,
};
use policies::every_policy;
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
    fn every_policy_of_the_catalogue_keeps_the_contract(case: Case, seed: u64) {
        // A hold that is granted at the start can be withdrawn, so every policy must cope without.
        let trace = Trace::default();
        let limits = case.limits.with_hold(case.limits.hold().max(Duration::from_micros(1)));
        let scenario = Scenario::new(&case.device, &trace).with_limits(limits);
        for spec in every_policy(&case.device) {
            let goal = if spec.accepts(case.goal) { case.goal } else { Goal::price(1.0).unwrap() };
            let [mut policy, mut twin] = [(); 2].map(|()| spec.build(&scenario, Some(goal), seed).unwrap());
            let verdict = case.check(&mut *policy, &mut *twin);
            prop_assert_eq!(verdict, Ok(()), "{}\n{}", spec, case);
        }
    }

    #[test]
    fn a_perverse_policy_breaks_nothing_but_its_own_timer(case: Case, seeds: [u64; 4]) {
        for seed in seeds {
            let [policy, twin] = [seed; 2].map(|seed| Perverse { seed, timer: None });
            if let Err(violation) = case.check(policy, twin) {
                prop_assert!(violation.detail.contains("policy's timer"), "{}\n{}", violation, case);
            }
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
    let case = Case {
        device: FOUR_STATE,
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

#[test]
fn the_learners_resume_exactly_on_any_device() {
    use dpm_policies::{AdaptiveTimeout, ExponentialAverage, Histogram};
    use dpm_rl::{GapPredictor, Oltp, PortableRng, ShadowQ};

    check_persist(|case| ShadowQ::new(&case.device, case.goal)).unwrap();
    check_persist(|case| AdaptiveTimeout::new(&case.device)).unwrap();
    check_persist(|case| ExponentialAverage::new(&case.device)).unwrap();
    check_persist(|_| Histogram::new()).unwrap();
    check_persist(|case| {
        let mut rng = PortableRng::new(0);
        let network = GapPredictor::paper(case.device.break_even(), &mut rng);
        Oltp::new(&case.device, Goal::price(1.0).unwrap(), network, rng).unwrap()
    })
    .unwrap();
}

/// Waits a second for each request so far, and saves and restores its count this many times.
struct Counting {
    requests: u64,
    saves: usize,
    restores: usize,
}

impl Policy for Counting {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let at = cx.since() + Duration::from_secs(self.requests);
        Some(Sleep { at, depth: 0 })
    }

    fn on_event(&mut self, event: Event, _: &Context<'_>) {
        self.requests += u64::from(matches!(event, Event::Arrival { .. }));
    }
}

impl Persist for Counting {
    const MAX_BYTES: usize = 8;

    fn save(&self, out: &mut Writer<'_>) {
        (0..self.saves).for_each(|_| out.state(&self.requests));
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        (0..self.restores).for_each(|_| input.state(&mut self.requests));
    }
}

#[test]
fn each_mistake_in_saving_a_policy_is_named() {
    let check = |saves, restores| {
        check_persist(|_| Counting {
            requests: 0,
            saves,
            restores,
        })
    };
    check(1, 1).unwrap();
    for (saves, restores, words) in [
        (0, 0, "once resumed"),
        (1, 0, "`restore`"),
        (99, 99, "MAX_BYTES"),
    ] {
        let failure = check(saves, restores).unwrap_err();
        assert_eq!(failure.violation.rule, Rule::Resumes, "{failure}");
        assert!(failure.violation.detail.contains(words), "{failure}");
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    ConfirmsTwice,
    MissesALatePoll,
    ConfirmsAWakeAsAService,
    WakesTooSlowly,
    KeepsItsDeadline,
    KeepsReporting,
}

struct Board {
    defect: Option<Defect>,
    done_at: Option<Instant>,
    reports: Vec<Report>,
}

impl Board {
    fn has(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    fn start(&mut self, now: Instant, secs: u64, report: Report) -> Result<(), ()> {
        self.done_at = Some(now + Duration::from_secs(secs));
        self.reports = vec![report; 1 + usize::from(self.has(Defect::ConfirmsTwice))];
        Ok(())
    }
}

impl ServiceProvider for Board {
    type Request = usize;
    type Error = ();

    fn sleep(&mut self, now: Instant, _: u8) -> Result<(), ()> {
        self.start(now, 4, Report::Asleep)
    }

    fn wake(&mut self, now: Instant) -> Result<(), ()> {
        match self.defect {
            Some(Defect::ConfirmsAWakeAsAService) => self.start(now, 6, Report::Served),
            Some(Defect::WakesTooSlowly) => self.start(now, 50, Report::Awake),
            _ => self.start(now, 6, Report::Awake),
        }
    }

    fn serve(&mut self, now: Instant, &request: &usize) -> Result<(), ()> {
        if request == 0 {
            Err(())
        } else {
            self.start(now, 1, Report::Served)
        }
    }

    fn poll(&mut self, now: Instant) -> Result<Option<Report>, ()> {
        let due = |at| at == now || at < now && !self.has(Defect::MissesALatePoll);
        if !self.done_at.is_some_and(due) {
            return Ok(self.has(Defect::KeepsReporting).then_some(Report::Awake));
        }
        Ok(self.reports.pop())
    }

    fn poll_at(&self) -> Option<Instant> {
        self.done_at
            .filter(|_| self.has(Defect::KeepsItsDeadline) || !self.reports.is_empty())
    }
}

#[test]
fn a_sound_provider_passes_and_each_defect_is_found() {
    let check = |defect| {
        check_provider(
            &CAMERA,
            || Board {
                defect,
                done_at: None,
                reports: Vec::new(),
            },
            |n| n,
        )
    };
    check(None).unwrap();
    for (defect, rule) in [
        (Defect::ConfirmsTwice, Rule::Answers),
        (Defect::MissesALatePoll, Rule::Progress),
        (Defect::ConfirmsAWakeAsAService, Rule::Answers),
        (Defect::WakesTooSlowly, Rule::Answers),
        (Defect::KeepsItsDeadline, Rule::Progress),
        (Defect::KeepsReporting, Rule::Progress),
    ] {
        let failure = check(Some(defect)).unwrap_err();
        assert_eq!(failure.violation.rule, rule, "{defect:?}: {failure}");
        assert!(failure.case.0.len() <= 2, "{defect:?}: {failure}");
    }
}
