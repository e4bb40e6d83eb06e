//! A modem under RTIC 2, shared by tasks at three priorities. An alarm needs it at once, telemetry
//! within two minutes, and ShadowQ decides when it sleeps.
//!
//! It prints each request and each change of state, which `scripts/rtos.py rtic` compares with the
//! simulator's timeline.
#![no_std]
#![no_main]

use core::convert::Infallible;
use cortex_m_semihosting::{debug, hprintln};
use dpm_rl::{
    Clock, Demand, Device, Duration, Goal, Instant, Managed, PowerManager, ShadowQ, Suspend,
    checked,
};
use panic_semihosting as _;
use rtic_monotonics::systick::prelude::*;

systick_monotonic!(Mono, 100);
const TICK_MICROS: u64 = 10_000;

impl Clock for Mono {
    fn now(&self) -> Instant {
        Instant::from_micros(<Self as Timebase>::now().as_ticks() * TICK_MICROS)
    }

    async fn wait_until(&self, deadline: Instant) {
        let tick = deadline.as_micros().div_ceil(TICK_MICROS);
        Self::delay_until(<Self as Timebase>::Instant::from_ticks(tick)).await;
    }
}

/// Illustrative figures, the same as in `board.toml`.
#[rustfmt::skip]
static DEVICE: Device = checked!(Device::builder()
    .idle_watts(0.02).busy_watts(0.3).service_secs(0.2).tail_secs(5.0)
    .sleep_watts(1e-5).entry_secs(0.1).entry_joules(0.003).wake_secs(1.5).wake_joules(0.2)
    .build());
const GOAL: Goal = checked!(Goal::price(0.0));

/// It has a lock of its own, so it need not be one of RTIC's shared resources.
static MODEM: Managed<Modem, ShadowQ, Mono> = Managed::new(
    Modem,
    PowerManager::new(&DEVICE, ShadowQ::new(&DEVICE, GOAL), Instant::ZERO),
    Mono,
);

/// Stands for a real modem's async driver: each call only takes its time.
struct Modem;

impl Modem {
    async fn spend(&mut self, during: &str, millis: u64, after: &str) {
        log(during);
        pause(millis).await;
        log(after);
    }
}

impl Suspend for Modem {
    type Error = Infallible;

    /// As in the simulator. By default nothing is assumed.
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

async fn send(demand: Demand) {
    let mut modem = MODEM.get_with(demand).await.expect("it cannot fail");
    modem.spend("busy", 200, "idle").await;
}

async fn pause(millis: u64) {
    Mono.wait_until(Clock::now(&Mono) + Duration::from_millis(millis))
        .await;
}

fn log(event: &str) {
    // One line at a time, whatever the priority.
    cortex_m::interrupt::free(|_| hprintln!("{},modem,{}", Clock::now(&Mono).as_micros(), event));
}

#[rtic::app(device = lm3s6965, dispatchers = [GPIOA, GPIOB, GPIOC])]
mod app {
    use super::*;

    #[shared]
    struct Shared {}

    #[local]
    struct Local {}

    #[init]
    fn init(cx: init::Context) -> (Shared, Local) {
        Mono::start(cx.core.SYST, 25_000_000);
        let spawned = [alarms::spawn(), power::spawn(), telemetry::spawn()];
        assert!(spawned.iter().all(Result::is_ok));
        (Shared {}, Local {})
    }

    #[idle]
    fn idle(_: idle::Context) -> ! {
        loop {
            cortex_m::asm::wfi();
        }
    }

    /// Synthetic motion: threes that are seconds apart, with minutes between them.
    #[task(priority = 3)]
    async fn alarms(_: alarms::Context) {
        for motion in 1.. {
            log("request,urgent");
            send(Demand::URGENT).await;
            let spread_millis = if motion % 3 == 0 { 400_009 } else { 20_011 };
            pause(2000 + motion * 104_729 % spread_millis).await;
        }
    }

    #[task(priority = 2)]
    async fn power(_: power::Context) {
        MODEM.run().await;
    }

    #[task(priority = 1)]
    async fn telemetry(_: telemetry::Context) {
        for _ in 0..12 {
            pause(30_000).await;
            log("request,120");
            send(Demand::within(Duration::from_secs(120))).await;
        }
        debug::exit(debug::EXIT_SUCCESS);
    }
}
