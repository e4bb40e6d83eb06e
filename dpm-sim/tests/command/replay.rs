//! The lines that `Managed` writes in the field give the same energy in the simulator.

use crate::folder::{Folder, number};
use dpm_policies::FixedTimeout;
use dpm_rl::ShadowQ;
use dpm_runtime::{LogLine, Managed, Suspend, WithLog};
use dpm_sim::device::Description;
use dpm_test::{Executor, VirtualClock};
use dpm_traits::{Activity, Demand, Device, Duration, Goal, Instant, Policy, PowerManager, Source};
use std::cell::{Cell, RefCell};

const MODEM: &str = r#"
idle = "20 mW"
busy = "300 mW"
service = "200 ms"
tail = "2 s"

[activities.receive]
busy = "60 mW"
service = "1 s"

[[sleep]]
power = "10 uW"
entry = { time = "100 ms", energy = "3 mJ" }
wake = { time = "1.5 s", energy = "200 mJ" }
"#;
const RECEIVE: Activity = Activity::of::<0>();

struct Modem<'a>(&'a VirtualClock);

impl Suspend for Modem<'_> {
    type Error = ();

    const STARTS_AWAKE: bool = true;

    async fn suspend(&mut self, _: u8) -> Result<(), ()> {
        self.0.sleep(Duration::from_millis(100)).await;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), ()> {
        self.0.sleep(Duration::from_millis(1500)).await;
        Ok(())
    }
}

/// The console of a synthetic day with three tasks, and the energy by the end of its last use.
fn record(device: &'static Device, policy: impl Policy) -> (String, f64) {
    let (clock, joules) = (&VirtualClock::default(), &Cell::new(0.0));
    let console = RefCell::new(String::from("booting\n"));
    let write = |line: LogLine<'_>| *console.borrow_mut() += &format!("[INFO app] {line}\n");
    let manager = PowerManager::new(device, policy, Instant::ZERO);
    let modem = &Managed::new(Modem(clock), manager, WithLog::new(clock, "modem", write));
    let task = async |source: u16, demand: Demand, longest_pause: u64| {
        for round in 1u64.. {
            let demand = demand.with_source(Source::new(source));
            let mut guard = modem.get_with(demand).await.unwrap();
            clock.sleep(Duration::from_millis(100 + round % 300)).await;
            if round % 3 == 0 {
                // It waits for an answer.
                guard.doing(RECEIVE);
                clock.sleep(Duration::from_millis(1500)).await;
            }
            drop(guard);
            joules.set(modem.with_manager(|manager| manager.stats().total_joules()));
            let pause = round * round * 7919 % (longest_pause * 1000);
            clock.sleep(Duration::from_millis(pause)).await;
        }
    };
    let within = |secs| Demand::within(Duration::from_secs(secs));
    let mut tasks = Executor::new(clock);
    tasks.spawn(modem.run());
    tasks.spawn(task(0, Demand::URGENT, 1800));
    tasks.spawn(task(1, within(120), 100));
    tasks.spawn(task(2, within(30).with_activity(RECEIVE), 600));
    tasks.run_for(Duration::DAY).unwrap();
    (console.take(), joules.get())
}

#[test]
fn a_day_that_was_recorded_under_managed_has_the_same_energy_when_it_is_replayed() {
    let description = Description::read(MODEM.as_bytes(), "modem.toml").unwrap();
    let device = &*Box::leak(Box::new(description.device));
    let timeout = FixedTimeout::new(Duration::from_secs(5));
    let learner = ShadowQ::new(device, Goal::price(1e-4).unwrap());
    let folder = Folder::new();
    folder.write("modem.toml", MODEM);
    for (policy, (console, joules)) in [
        ("timeout:5", record(device, timeout)),
        ("shadow-q --price 1e-4", record(device, learner)),
    ] {
        folder.write("console.txt", &console);
        let run = format!("run console.txt --device modem.toml --policy {policy}");
        let replayed = number(&folder.json(&run)["energy_j"]);
        println!("{policy}: {joules:.2} J were recorded, and {replayed:.2} J replayed");
        assert!((replayed / joules - 1.0).abs() < 0.01);
    }
}
