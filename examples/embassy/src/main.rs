//! A modem under embassy. An alarm task needs it at once, a telemetry task within two minutes, and
//! ShadowQ decides when it sleeps.
//!
//! It prints each request and each change of state, with its time. Only `board` is peculiar to QEMU.
#![no_std]
#![no_main]

mod board;

use core::convert::Infallible;
use cortex_m_semihosting::{debug, hprintln};
use dpm_rl::{
    Demand, Device, Duration, EmbassyClock, Goal, Instant, Managed, PowerManager, ShadowQ, Source,
    Suspend, checked,
};
use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::signal::Signal;
use embassy_time::Timer;

/// Illustrative figures, the same as in `modem.toml`.
#[rustfmt::skip]
static DEVICE: Device = checked!(Device::builder()
    .idle_watts(0.02).busy_watts(0.3).service_secs(0.2).tail_secs(5.0)
    .sleep_watts(1e-5).entry_secs(0.1).entry_joules(0.003).wake_secs(1.5).wake_joules(0.2)
    .build());
const GOAL: Goal = checked!(Goal::price(0.0001));

const TELEMETRY: Demand = Demand::within(Duration::from_secs(120)).with_source(Source::new(0));
const ALARM: Demand = Demand::URGENT.with_source(Source::new(1));
const REPORTS: u32 = 100;

static MODEM: Managed<Modem, ShadowQ, EmbassyClock> = Managed::new(
    Modem,
    PowerManager::new(&DEVICE, ShadowQ::new(&DEVICE, GOAL), Instant::ZERO),
    EmbassyClock,
);

/// An interrupt raises this.
static MOTION: Signal<CriticalSectionRawMutex, ()> = Signal::new();

/// Stands for a real modem's async driver: each call only takes its time.
struct Modem;

impl Modem {
    async fn send(&mut self) {
        self.spend("busy", 200, "idle").await;
    }

    async fn spend(&mut self, during: &str, millis: u64, after: &str) {
        log(during);
        Timer::after_millis(millis).await;
        log(after);
    }
}

impl Suspend for Modem {
    type Error = Infallible;

    const STARTS_AWAKE: bool = true;

    async fn suspend(&mut self, _depth: u8) -> Result<(), Infallible> {
        self.spend("entering", 100, "asleep").await;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), Infallible> {
        self.spend("waking", 1500, "idle").await;
        Ok(())
    }
}

#[embassy_executor::task]
async fn power() {
    MODEM.run().await;
}

#[embassy_executor::task]
async fn alarms() {
    loop {
        MOTION.wait().await;
        log("alarm");
        MODEM.get_with(ALARM).await.unwrap().send().await;
    }
}

#[embassy_executor::task]
async fn telemetry() {
    for report in 1.. {
        log("telemetry");
        MODEM.get_with(TELEMETRY).await.unwrap().send().await;
        if report == REPORTS {
            debug::exit(debug::EXIT_SUCCESS);
        }
        Timer::after_secs(30).await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    board::start(|| MOTION.signal(()));
    spawner.spawn(power().unwrap());
    spawner.spawn(alarms().unwrap());
    spawner.spawn(telemetry().unwrap());
}

fn log(event: &str) {
    hprintln!("{},{}", EmbassyClock.now().as_micros(), event);
}
