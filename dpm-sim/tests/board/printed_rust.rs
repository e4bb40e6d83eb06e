//! The Rust that `dpm compare --board` prints compiles, and does what the report says.
//!
//! This includes `data/printed_board.snap`, so building it compiles those lines. After a change to
//! them, rewrite that file with `DPM_BLESS=1 cargo test -p dpm-sim --test board printed`, first mending
//! by hand any line of it that no longer compiles.

use crate::setup::{DAY_S, THRIFT, assert_close, scenario, timers, trace};
use dpm_rl::{Error, Managed, Supply, Suspend};
use dpm_sim::Trace;
use dpm_sim::board::{
    Battery, BoardComparison, BoardScenario, Harvest, solar, solar_traffic, tracker,
    tracker_traffic,
};
use dpm_test::{Executor, VirtualClock};
use dpm_traits::{Demand, Device, Duration, Goal, Instant, Policy};
use std::cell::Cell;
use std::sync::LazyLock;
use std::{env, fs};

include!("../data/printed_board.snap");

/// Names that are no identifiers, a rail that comes after its part, and a policy that can fail.
const AWKWARD: &str = r#"
parts."type" = { device = "sx1262", on = "3V3 rail", policy = "oltp", hold = "1 min" }
parts."Type!" = { device = "w25q128", policy = "timeout:1" }
parts."3V3 rail" = { device = "disk", on = "clock" }
parts.clock.device = "camera"
"#;

const AWKWARD_LOG: &str = "time_s,part,source,activity,urgent,deadline_s\n\
    0,type,*/ device,receive,,\n9,type,*/ device,,1,\n20,Type!,,erase,,4\n30,Type!,,erase,,3\n";

const DAYS: u32 = 14;

fn compared(scenario: BoardScenario, period: Duration) -> BoardComparison {
    BoardComparison::new(&scenario.with_period(period).unwrap(), THRIFT).unwrap()
}

static TRACKER: LazyLock<BoardComparison> = LazyLock::new(|| {
    let scenario = BoardScenario::new(tracker(), &tracker_traffic(DAYS, 0));
    compared(scenario.unwrap(), Duration::DAY * DAYS)
});

fn held_log(days: u64) -> String {
    timers(days * DAY_S, &[(45, 0, "modem,reading,,")])
}

fn compared_held() -> BoardComparison {
    let board = "parts.modem = { device = 'nrf9160', hold = '15 min' }";
    compared(scenario(board, &held_log(1)), Duration::DAY)
}

/// The solar node on a steady harvest that cannot afford all its work.
fn dim_solar() -> BoardScenario {
    let mut board = solar();
    let steps = vec![(Instant::ZERO, DIM_W)];
    board.harvest = Some(Harvest::new("dim".into(), steps, Duration::DAY * DAYS));
    board.battery = board.battery.map(|battery| Battery {
        self_discharge: 0.0,
        ..battery
    });
    let scenario = BoardScenario::new(board, &solar_traffic(DAYS, 0)).unwrap();
    compared(scenario, Duration::DAY * DAYS).scenario
}

const DIM_W: f64 = 150e-6;

#[test]
fn the_compiled_lines_are_the_printed_ones() {
    let cases = [
        ("printed_tracker", TRACKER.scenario.clone(), THRIFT),
        ("printed_held", compared_held().scenario, THRIFT),
        ("printed_solar", dim_solar(), THRIFT),
        (
            "printed_awkward",
            scenario(AWKWARD, AWKWARD_LOG),
            Goal::mean_power(1e3).unwrap(),
        ),
    ];
    let printed = String::from_iter(cases.map(|(name, scenario, goal)| {
        let lines = scenario.rust_lines(goal).unwrap();
        format!("#[allow(dead_code)]\nmod {name} {{\n{lines}}}\n")
    }));
    if env::var_os("DPM_BLESS").is_some() {
        return fs::write("tests/data/printed_board.snap", printed).unwrap();
    }
    assert!(
        include_str!("../data/printed_board.snap")
            .lines()
            .eq(printed.lines()),
        "the printed Rust has changed; rerun with DPM_BLESS=1"
    );
}

/// A driver whose transitions take as long as its manager expects.
struct Chip<'a> {
    clock: &'a VirtualClock,
    device: &'static Device,
    depth: u8,
    refreshed: Instant,
}

fn chip<'a>(clock: &'a VirtualClock, device: &'static Device) -> Chip<'a> {
    Chip {
        clock,
        device,
        depth: 0,
        refreshed: Instant::ZERO,
    }
}

impl Chip<'_> {
    /// A method of the driver's own, which tasks must be able to call.
    async fn work(&mut self) {
        self.clock.sleep(self.device.service_time()).await;
    }
}

impl Suspend for Chip<'_> {
    type Error = ();
    const STARTS_AWAKE: bool = true;

    async fn suspend(&mut self, depth: u8) -> Result<(), ()> {
        self.depth = depth;
        self.clock
            .sleep(self.device.sleep_state(depth).entry.time)
            .await;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), ()> {
        let refresh = self.device.refresh(self.depth);
        let due = refresh.filter(|refresh| self.clock.now() - self.refreshed >= refresh.every);
        let wake = due.map_or(self.device.sleep_state(self.depth).wake, |due| due.wake);
        self.clock.sleep(wake.time).await;
        if due.is_some() {
            self.refreshed = self.clock.now();
        }
        Ok(())
    }
}

/// What became of the requests, and what the managers have counted.
#[derive(Default)]
struct Tally {
    served: Cell<u64>,
    skipped: Cell<u64>,
    late: Cell<u64>,
    energy_j: Cell<f64>,
}

impl Tally {
    /// Sends each of a part's requests as a future of its own, with the printed demand for its source.
    async fn replay<P: Policy + Clone, C: Supply, const N: usize>(
        &self,
        (clock, trace): (&VirtualClock, &Trace),
        part: &Managed<Chip<'_>, P, C, N>,
        demands: &[Demand],
    ) {
        let request = async |demand: Demand| {
            let arrival = clock.now();
            match part.get_with(demand).await {
                Ok(mut driver) => {
                    let is_late = demand
                        .deadline
                        .is_some_and(|most| clock.now() - arrival > most);
                    self.late.set(self.late.get() + u64::from(is_late));
                    driver.work().await;
                    self.served.set(self.served.get() + 1);
                }
                Err(Error::Skipped) => self.skipped.set(self.skipped.get() + 1),
                Err(error) => panic!("{error:?} at {arrival:?}"),
            }
        };
        let demand = |index: usize| {
            let source = trace.tags(index).source;
            let demand = demands.iter().find(|demand| demand.source == source)?;
            Some((trace.arrivals()[index], *demand))
        };
        let mut arrivals = (0..trace.len()).filter_map(demand).peekable();
        let (mut waiting, mut timer) = (Vec::new(), None);
        std::future::poll_fn(|cx| {
            while let Some(&(at, demand)) = arrivals.peek() {
                let sleep = timer.get_or_insert_with(|| Box::pin(clock.sleep(at - clock.now())));
                if sleep.as_mut().poll(cx).is_pending() {
                    break;
                }
                (timer, _) = (None, arrivals.next());
                waiting.push(Box::pin(request(demand)));
            }
            waiting.retain_mut(|request| request.as_mut().poll(cx).is_pending());
            std::task::Poll::<()>::Pending
        })
        .await;
    }
}

fn joules<P: Policy + Clone, C: Supply, const N: usize>(part: &Managed<Chip<'_>, P, C, N>) -> f64 {
    part.manager().stats().total_joules()
}

/// Runs `board` to its end, which must come within `DAYS` and a bit.
fn run<T>(clock: &VirtualClock, board: impl Future<Output = T>) {
    let mut executor = Executor::new(clock);
    let task = executor.spawn(board);
    executor.run_for(Duration::DAY * (DAYS + 1)).unwrap();
    assert!(executor.has_ended(task));
}

#[test]
fn the_printed_tracker_loses_nothing_and_uses_the_power_of_the_report() {
    use embassy_futures::{join::join5, select::select};
    use printed_tracker::*;
    let (clock, tally, trace) = (
        &VirtualClock::default(),
        &Tally::default(),
        &tracker_traffic(DAYS, 0),
    );
    let span = Duration::DAY * DAYS;
    let board = run_board(
        clock,
        chip(clock, &modem::DEVICE),
        chip(clock, &receiver::DEVICE),
        chip(clock, &flash::DEVICE),
        chip(clock, &rail::DEVICE),
        chip(clock, &accelerometer::DEVICE),
        chip(clock, &thermometer::DEVICE),
        async |modem, receiver, flash, rail, accelerometer, thermometer| {
            let log = (clock, trace);
            let tasks = join5(
                tally.replay(
                    log,
                    modem,
                    &[modem::TELEMETRY, modem::POSITION, modem::ALARM],
                ),
                tally.replay(log, receiver, &[receiver::FIX]),
                tally.replay(log, flash, &[flash::RECORD]),
                tally.replay(log, accelerometer, &[accelerometer::MOTION]),
                tally.replay(log, thermometer, &[thermometer::TEMPERATURE]),
            );
            let reading = async {
                clock.sleep(span).await;
                let on_rail = joules(rail) + joules(accelerometer) + joules(thermometer);
                tally
                    .energy_j
                    .set(joules(modem) + joules(receiver) + joules(flash) + on_rail);
                // The last requests may be held this long.
                clock.sleep(Duration::from_secs(5 * 3_600)).await;
            };
            select(tasks, reading).await;
        },
    );
    run(clock, board);
    assert_eq!(
        (tally.served.get(), tally.late.get()),
        (trace.len() as u64, 0)
    );
    let report = &TRACKER.steady;
    let power_w = report.baseline_w + tally.energy_j.get() / span.as_secs_f64();
    println!(
        "the printed tracker uses {:.4} of the report's power",
        power_w / report.mean_power_w()
    );
    assert_close(power_w, report.mean_power_w(), 0.01);
}

#[test]
fn the_printed_demand_is_held() {
    use printed_held::*;
    let (clock, tally, trace) = (
        &VirtualClock::default(),
        &Tally::default(),
        &trace(&held_log(3)),
    );
    let board = run_board(clock, chip(clock, &modem::DEVICE), async |modem| {
        let tasks = tally.replay((clock, trace), modem, &[modem::READING]);
        embassy_futures::select::select(tasks, clock.sleep(Duration::DAY * 3)).await;
        tally.energy_j.set(joules(modem));
    });
    run(clock, board);
    let power_w = tally.energy_j.get() / (3.0 * 86_400.0);
    assert_close(power_w, compared_held().steady.mean_power_w(), 0.01);
}

#[test]
fn the_printed_solar_node_skips_and_spends_as_the_simulated_one() {
    use embassy_futures::select::select4;
    use printed_solar::*;
    let (clock, tally, trace) = (
        &VirtualClock::default(),
        &Tally::default(),
        &solar_traffic(DAYS, 0),
    );
    let scenario = dim_solar();
    let (battery, baseline_w) = (
        scenario.board().battery.unwrap(),
        scenario.board().baseline_w,
    );
    // The store is never full or empty, so its charge is a plain sum.
    let charge_j = || {
        let gathered_j = (DIM_W - baseline_w) * clock.now().as_secs_f64();
        battery.capacity_j * battery.charge + gathered_j - tally.energy_j.get()
    };
    let board = run_board(
        clock,
        chip(clock, &radio::DEVICE),
        chip(clock, &sensor::DEVICE),
        || charge_j() as f32,
        async |radio, sensor| {
            let gauge = async {
                loop {
                    tally.energy_j.set(joules(radio) + joules(sensor));
                    clock.sleep(Duration::from_secs(60)).await;
                }
            };
            select4(
                tally.replay((clock, trace), radio, &[radio::SUMMARY, radio::LIVE]),
                tally.replay((clock, trace), sensor, &[sensor::SAMPLE]),
                gauge,
                clock.sleep(Duration::DAY * DAYS),
            )
            .await;
        },
    );
    run(clock, board);
    let simulated = scenario.run(None).unwrap();
    assert_close(tally.skipped.get() as f64, simulated.skipped() as f64, 0.01);
    let parts_j = simulated.parts.iter().map(|part| part.totals.energy_j);
    assert_close(tally.energy_j.get(), parts_j.sum(), 0.01);
    assert!(simulated.skipped() > 5_000);
}

#[test]
fn a_board_with_awkward_names_starts() {
    let clock = &VirtualClock::default();
    let any = || chip(clock, &dpm_sim::device::DISK);
    let board =
        printed_awkward::run_board(clock, any(), any(), any(), any(), async |_, _, _, _| {});
    assert_eq!(embassy_futures::block_on(board), Ok(()));
}

#[test]
fn a_rails_manager_is_told_what_its_parts_draw_asleep() {
    use printed_tracker::{accelerometer, rail};
    let microamps = |power: dpm_traits::Power| power.as_picowatts() as f64 / 3.7e6;
    assert_eq!(microamps(rail::DEVICE.idle_power()), 1.0 + 6.0 + 2.0);
    assert_eq!(microamps(accelerometer::DEVICE.idle_power()), 150.0 - 6.0);
    assert_eq!(microamps(accelerometer::DEVICE.sleep_state(0).power), 0.0);
}
