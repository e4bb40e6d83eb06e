//! Replays a trace with the one policy that `DPM_POLICY` names at build time, and times each step.
//! Without that variable it is the same firmware with no manager: the baseline for flash and RAM.
#![no_std]
#![no_main]

use core::hint::black_box;
use dpm_firmware::by_hand::ByHand;
use dpm_firmware::host::{self, File};
use dpm_firmware::meter::{Meter, stack_depth};
use dpm_firmware::replay::{Firmware, News, Plain, Sourced, Times, replay};
use dpm_policies::FixedTimeout;
use dpm_rl::ShadowQ;
use dpm_traits::{
    Command, Device, Duration, Goal, Instant, LeanManager, Policy, PowerManager, Source, checked,
};
use every_policy::{CAMERA, GOAL, Job, LIMITS, with_policy};

dpm_firmware::forbid_panics!();

const ROW: &[u8] = dpm_firmware::row!();

const TIMES: Times = match ROW {
    b"shadow-q-four-states" => Times::of(&FOUR_STATES),
    _ => Times::CAMERA,
};

/// The same as `four-states.toml`.
#[rustfmt::skip]
static FOUR_STATES: Device = checked!(Device::builder()
    .idle_watts(25.0).busy_watts(32.0).service_secs(1.0).deepens_asleep(true)
    .sleep_watts(12.0).wake_secs(1.0).wake_joules(40.0)
    .sleep_watts(6.0).wake_secs(1.0).wake_joules(90.0)
    .sleep_watts(3.0).wake_secs(1.0).wake_joules(150.0)
    .sleep_watts(1.0).wake_secs(1.0).wake_joules(300.0)
    .build());

#[cortex_m_rt::entry]
fn main() -> ! {
    match ROW {
        b"" => measure(&mut Absent, 0),
        b"by-hand-timeout:10" => measure(&mut ByHand::default(), size_of::<ByHand>()),
        b"lean-timeout:10" => {
            const POLICY: FixedTimeout = FixedTimeout::new(Duration::from_secs(10));
            let manager = checked!(LeanManager::new(&CAMERA, POLICY, Instant::ZERO));
            let (ram_bytes, alarm) = (size_of_val(&manager), None);
            measure(&mut Plain { manager, alarm }, ram_bytes);
        }
        b"shadow-q-four-states" => {
            let manager = PowerManager::new(
                &FOUR_STATES,
                ShadowQ::new(&FOUR_STATES, GOAL),
                Instant::ZERO,
            );
            let (manager, alarm) = (manager.with_limits(LIMITS), None);
            measure(
                &mut Plain { manager, alarm },
                size_of::<PowerManager<ShadowQ>>(),
            );
        }
        name => host::exit(with_policy(name, Measure)),
    }
    host::exit(true)
}

struct Measure;

impl Job for Measure {
    fn run<P: Policy>(self, make: impl Fn(Goal) -> Option<P>) {
        if let Some(policy) = make(GOAL) {
            // Set up in place: moving a manager would link `memcpy`, which nothing else here needs.
            let manager = PowerManager::new(&CAMERA, policy, Instant::ZERO);
            let (plain, ram_bytes) = (
                Plain {
                    manager,
                    alarm: None,
                },
                size_of::<PowerManager<P>>(),
            );
            if ROW == b"shadow-q-forecast" {
                let (source, sources) = (Source::new(0), File::open(c"sources.bin"));
                let mut sourced = Sourced {
                    plain,
                    source,
                    sources,
                };
                sourced.plain.manager.set_limits(Instant::ZERO, LIMITS);
                measure(&mut sourced, ram_bytes);
            } else {
                let mut plain = plain;
                plain.manager.set_limits(Instant::ZERO, LIMITS);
                measure(&mut plain, ram_bytes);
            }
        }
    }
}

#[inline(never)]
fn measure(firmware: &mut impl Firmware, ram_bytes: usize) {
    // Hides the device, the limits and the goal from the optimiser, as a `static` manager would.
    let firmware = black_box(firmware);
    let mut timed = Timed {
        firmware,
        meter: Meter::start(),
    };
    let stack_bytes = stack_depth(|| replay(&mut timed, TIMES));
    timed.meter.report(ram_bytes, stack_bytes);
}

struct Timed<'a, F> {
    firmware: &'a mut F,
    meter: Meter,
}

impl<F: Firmware> Firmware for Timed<'_, F> {
    // Not inlined, so that nothing of the replay is scheduled between the meter's two readings.
    #[inline(never)]
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        let firmware = &mut *self.firmware;
        firmware.prepare(news);
        self.meter.time(|| firmware.step(news, now))
    }

    fn alarm(&self) -> Option<Instant> {
        self.firmware.alarm()
    }
}

/// Does nothing, in a way that keeps all the code around it in the image.
struct Absent;

impl Firmware for Absent {
    #[inline(never)]
    fn step(&mut self, news: News, now: Instant) -> Option<Command> {
        black_box((news, now));
        black_box(None)
    }

    fn alarm(&self) -> Option<Instant> {
        black_box(None)
    }
}
