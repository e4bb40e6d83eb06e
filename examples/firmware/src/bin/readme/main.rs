//! The README's example as a whole image, in the variant that `DPM_POLICY` names at build time. It
//! runs synthetic traffic, and reports its stack and how long interrupts were masked.
#![no_std]
#![no_main]

mod board;

use board::{Timer, block_on, sleep, transfer};
use dpm_firmware::host;
use dpm_firmware::masking::{self, Timed};
use dpm_firmware::meter::stack_depth;
use dpm_policies::FixedTimeout;
use dpm_rl::{
    Device, Duration, Goal, Instant, Managed, Policy, PowerManager, ShadowQ, Supply, Suspend,
    checked,
};
use embassy_futures::select::select;

critical_section::set_impl!(Timed);

const ROW: &[u8] = dpm_firmware::row!();

#[rustfmt::skip]
static MODEM: Device = checked!(Device::builder()
    .idle_watts(0.02).busy_watts(0.3).service_secs(0.2).tail_secs(5.0)
    .sleep_watts(10e-6).wake_secs(1.5).wake_joules(0.2)
    .build());
#[rustfmt::skip]
static SENSOR: Device = checked!(Device::builder()
    .idle_watts(1e-3).busy_watts(5e-3).service_secs(0.01)
    .sleep_watts(1e-6).wake_secs(0.1).wake_joules(1e-3)
    .build());
const PRICE: Goal = checked!(Goal::price(1e-3));
const MEAN_POWER: Goal = checked!(Goal::mean_power(5e-3));

struct Modem;

impl Suspend for Modem {
    type Error = ();

    async fn suspend(&mut self, _depth: u8) -> Result<(), ()> {
        transfer(0).await
    }

    async fn resume(&mut self) -> Result<(), ()> {
        transfer(1500).await
    }
}

/// Another driver, with another error.
struct Sensor;

impl Suspend for Sensor {
    type Error = u8;

    async fn suspend(&mut self, _depth: u8) -> Result<(), u8> {
        transfer(0).await.or(Err(1))
    }

    async fn resume(&mut self) -> Result<(), u8> {
        transfer(100).await.or(Err(2))
    }
}

const fn timeout(device: &'static Device) -> PowerManager<FixedTimeout> {
    PowerManager::new(device, FixedTimeout::break_even(device), Instant::ZERO)
}

const fn learner(device: &'static Device, goal: Goal) -> PowerManager<ShadowQ> {
    PowerManager::new(device, ShadowQ::new(device, goal), Instant::ZERO)
}

type Part<T, P = ShadowQ, C = Timer> = Managed<T, P, C>;

// An image links only those that it names.
static TIMED_MODEM: Part<Modem, FixedTimeout> = Managed::new(Modem, timeout(&MODEM), Timer);
static PRICED_MODEM: Part<Modem> = Managed::new(Modem, learner(&MODEM, PRICE), Timer);
static STEERED_MODEM: Part<Modem> = Managed::new(Modem, learner(&MODEM, MEAN_POWER), Timer);
static TIMED_SENSOR: Part<Sensor, FixedTimeout> = Managed::new(Sensor, timeout(&SENSOR), Timer);
static PRICED_SENSOR: Part<Sensor> = Managed::new(Sensor, learner(&SENSOR, PRICE), Timer);
static POWERED_SENSOR: Part<Sensor, ShadowQ, &Part<Modem>> =
    Managed::new(Sensor, learner(&SENSOR, PRICE), &PRICED_MODEM);

const ROUNDS: u32 = 2000;

/// From a second to a quarter of an hour, about evenly by its logarithm.
fn pause(random: &mut u32) -> impl Future<Output = ()> + use<> {
    *random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    let micros = (1 << 20) + (*random >> 2 >> (*random >> 8 & 7));
    sleep(Duration::from_micros(micros.into()))
}

/// Sends an alarm and then a log, again and again.
async fn report<T: Suspend>(part: &Managed<T, impl Policy, impl Supply>, millis: u32) {
    let mut random = millis;
    for round in 0..ROUNDS {
        pause(&mut random).await;
        let guard = match round % 2 {
            0 => part.get().await,
            _ => part.get_within(Duration::from_secs(600)).await,
        };
        if guard.is_err() || transfer(millis).await.is_err() {
            host::exit(false)
        }
    }
}

async fn task<T: Suspend>(part: &Managed<T, impl Policy, impl Supply>, millis: u32) {
    select(part.run(), report(part, millis)).await;
}

/// The same traffic with no manager: it wakes the modem for each use.
async fn by_hand() -> Result<(), ()> {
    let mut random = 200;
    for _ in 0..ROUNDS {
        pause(&mut random).await;
        Modem.resume().await?;
        transfer(200).await?;
        Modem.suspend(0).await?;
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    masking::start();
    let modem = || task(&PRICED_MODEM, 200);
    let stack_bytes = stack_depth(|| match ROW {
        b"by-hand" => block_on(by_hand),
        b"timeout" => block_on(|| task(&TIMED_MODEM, 200)),
        b"price" => block_on(modem),
        b"mean-power" => block_on(|| task(&STEERED_MODEM, 200)),
        b"two-parts" => block_on(|| select(modem(), task(&PRICED_SENSOR, 10))),
        b"two-policies" => block_on(|| select(modem(), task(&TIMED_SENSOR, 10))),
        b"rail" => block_on(|| select(modem(), task(&POWERED_SENSOR, 10))),
        _ => host::exit(false),
    });
    masking::report(stack_bytes);
    host::exit(true)
}

/// The compiler adds a panic to every `async fn`, for an executor that polls it after it has
/// finished. The script checks that there is no other.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    host::exit(false)
}
