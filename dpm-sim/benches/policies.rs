//! What each policy costs per request and per decision, and each estimator per gap.
//!
//! Both policy figures come from a synthetic day of road traffic, and include the manager and the
//! simulator; `always-on` shows what those cost. A decision is one answer to "when to sleep?" or
//! "when to wake?", and carries its share of the learning.

use cpu_time::ThreadTime;
use criterion::{Bencher, Criterion, Throughput, criterion_group, criterion_main};
use dpm_hmm::{Constraints, FitOptions, Levels, ModelOptions, Pomdp, SolveOptions, Workload};
use dpm_policies::MovingAverage;
use dpm_rl::{GapClassifier, GapPredictor};
use dpm_sim::controller::{ControllerFile, default_slot, requests_per_slot};
use dpm_sim::device::CAMERA;
use dpm_sim::workload::RoadDay;
use dpm_sim::{PolicySpec, Scenario};
use dpm_traits::{
    Context, Duration, Event, Goal, Instant, Limits, Load, Policy, PortableRng, Sleep,
    WorkloadEstimator,
};
use std::cell::Cell;
use std::hint::black_box;

struct Counting<'a> {
    policy: &'a mut dyn Policy,
    decisions: &'a Cell<u64>,
}

impl Policy for Counting<'_> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.decisions.update(|count| count + 1);
        self.policy.sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.decisions.update(|count| count + 1);
        self.policy.wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        self.policy.on_event(event, cx);
    }

    fn timer(&self) -> Option<Instant> {
        self.policy.timer()
    }
}

/// CPU time, unlike the clock, is steady on a busy machine.
fn time_on_cpu<T>(bencher: &mut Bencher<'_>, mut work: impl FnMut() -> T) {
    bencher.iter_custom(|rounds| {
        let start = ThreadTime::now();
        (0..rounds).for_each(|_| drop(black_box(work())));
        start.elapsed()
    });
}

/// Eight nodes, solved for this traffic and price.
fn controller() -> PolicySpec {
    let slot = default_slot(&CAMERA);
    let counts = requests_per_slot(&RoadDay::DEFAULT.trace(0), slot).unwrap();
    let (mut fit, mut model, mut search) = <(FitOptions, ModelOptions, SolveOptions)>::default();
    (fit.states, model.queue, search.price) = (3..=3, 4, 10.0);
    let (workload, _) = Workload::fit(&[&counts], slot, Levels::arrivals(), &fit).unwrap();
    let unlimited = Constraints::LongRun {
        loss_rate: None,
        latency: None,
    };
    let pomdp = Pomdp::for_device(&workload, &CAMERA, &model).unwrap();
    let controller = pomdp.solve(unlimited, &search).unwrap().controller;
    PolicySpec::Controller(ControllerFile::new(
        "camera",
        controller.to_table().unwrap(),
    ))
}

fn policies(criterion: &mut Criterion) {
    let trace = RoadDay::DEFAULT.trace(0);
    let limits = Limits::new().with_hold(Duration::from_secs(160));
    let scenario = Scenario::new(&CAMERA, &trace).with_limits(limits);
    let priced = PolicySpec::all(&CAMERA)
        .into_iter()
        .chain([controller()])
        .map(|spec| (spec.to_string(), spec, Goal::price(10.0)));
    let oapp = ("oapp".into(), PolicySpec::Oltp, Goal::mean_latency(9.0));

    for (name, spec, goal) in priced.chain([oapp]) {
        let build = || spec.build(&scenario, goal.ok(), 0).unwrap();
        let decisions = &Cell::new(0);
        scenario.run(Counting {
            policy: &mut *build(),
            decisions,
        });

        let mut group = criterion.benchmark_group(name);
        for (unit, count) in [
            ("request", trace.len() as u64),
            ("decision", decisions.get()),
        ] {
            group.throughput(Throughput::Elements(count));
            group.bench_function(unit, |bencher| {
                time_on_cpu(bencher, || scenario.run(&mut *build()));
            });
        }
    }
}

fn estimators(criterion: &mut Criterion) {
    let gaps = Vec::from_iter(RoadDay::DEFAULT.trace(0).gaps());
    let threshold = CAMERA.break_even();
    let estimators: [(_, &mut dyn WorkloadEstimator); 3] = [
        ("moving-average", &mut MovingAverage::new(threshold)),
        ("gap-classifier", &mut GapClassifier::new(threshold)),
        (
            "gap-predictor",
            &mut GapPredictor::paper(threshold, &mut PortableRng::new(0)),
        ),
    ];
    let mut group = criterion.benchmark_group("estimator");
    group.throughput(Throughput::Elements(gaps.len() as u64));
    for (name, estimator) in estimators {
        let mut step = |gap| {
            estimator.observe(black_box(gap));
            estimator.predict() == Load::High
        };
        group.bench_function(name, |bencher| {
            time_on_cpu(bencher, || gaps.iter().filter(|&&gap| step(gap)).count())
        });
    }
}

criterion_group!(benches, policies, estimators);
criterion_main!(benches);
