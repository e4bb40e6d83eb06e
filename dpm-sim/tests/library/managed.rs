//! Firmware's `Managed` decides as the simulator does.

use dpm_runtime::{Managed, Suspend};
use dpm_sim::device::CAMERA;
use dpm_sim::workload::RoadDay;
use dpm_sim::{PolicySpec, Scenario};
use dpm_test::{Executor, VirtualClock};
use dpm_traits::{Duration, Goal, Instant, Limits, Policy, PowerManager, State};
use std::cell::RefCell;
use std::convert::Infallible;

/// When each transition began.
type Transitions = Vec<(Instant, State)>;

struct Camera<'a>(&'a VirtualClock, &'a RefCell<Transitions>);

impl Camera<'_> {
    async fn change(&self, state: State, takes: Duration) -> Result<(), Infallible> {
        self.1.borrow_mut().push((self.0.now(), state));
        self.0.sleep(takes).await;
        Ok(())
    }
}

impl Suspend for Camera<'_> {
    type Error = Infallible;

    const STARTS_AWAKE: bool = true;

    async fn suspend(&mut self, depth: u8) -> Result<(), Infallible> {
        let takes = CAMERA.sleep_state(depth).entry.time;
        self.change(State::Entering(depth), takes).await
    }

    async fn resume(&mut self) -> Result<(), Infallible> {
        let takes = CAMERA.sleep_state(0).wake.time;
        self.change(State::Waking(0), takes).await
    }
}

fn simulated(scenario: &Scenario<'_>, policy: impl Policy) -> Transitions {
    let (mut simulation, mut transitions) = (scenario.start(policy), Vec::new());
    while let Some(now) = simulation.step() {
        let manager = simulation.manager();
        if matches!(manager.state(), State::Entering(_) | State::Waking(_))
            && manager.context().since() == manager.context().now()
        {
            transitions.push((now, manager.state()));
        }
    }
    transitions.dedup();
    transitions
}

fn managed(scenario: &Scenario<'_>, policy: impl Policy) -> Transitions {
    let (clock, transitions) = (&VirtualClock::default(), RefCell::default());
    let manager = PowerManager::new(&CAMERA, policy, Instant::ZERO).with_limits(scenario.limits);
    let camera =
        &Managed::<_, _, _, 100>::with_waiters(Camera(clock, &transitions), manager, clock);
    let mut tasks = Executor::new(clock);
    tasks.spawn(camera.run());
    for (index, &arrival) in scenario.trace.arrivals().iter().enumerate() {
        tasks.spawn(async move {
            clock.sleep(arrival - clock.now()).await;
            let _guard = camera.get_with(scenario.trace.demand(index)).await.unwrap();
            clock.sleep(CAMERA.service_time()).await;
        });
    }
    let end = scenario.trace.duration() + Duration::from_secs(300);
    tasks.run_for(end).unwrap();
    transitions.take()
}

#[test]
fn every_policy_makes_the_same_transitions_with_a_hold_and_with_deadlines() {
    let plain = RoadDay::DEFAULT.trace(1).slice(0..300);
    let mut deadlines = [None, Some(30), Some(200)].into_iter().cycle();
    let dated = (plain.clone()).with_deadlines(|_| deadlines.next()?.map(Duration::from_secs));
    for trace in [plain, dated] {
        let limits = Limits::new().with_hold(Duration::from_secs(160));
        let scenario = Scenario::new(&CAMERA, &trace).with_limits(limits);
        for spec in PolicySpec::all(&CAMERA) {
            let build = || spec.build(&scenario, Goal::price(10.0).ok(), 7).unwrap();
            let expected = simulated(&scenario, &mut *build());
            let actual = managed(&scenario, &mut *build());
            // The simulation ends with its last service, and the firmware then goes to sleep.
            assert_eq!(actual.get(..expected.len()), Some(&expected[..]), "{spec}");
            assert!(actual.len() <= expected.len() + 3, "{spec}");
        }
    }
}
