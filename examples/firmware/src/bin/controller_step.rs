//! Replays a trace with an 8-node controller, and times its steps alone.
#![no_std]
#![no_main]

use core::hint::black_box;
use dpm_firmware::host;
use dpm_firmware::meter::Meter;
use dpm_firmware::replay::{Plain, Times, replay};
use dpm_hmm::ControllerPolicy;
use dpm_traits::{Context, Event, Instant, Policy, Sleep};
use every_policy::{LIMITS, manager, models::CONTROLLER};

dpm_firmware::forbid_panics!();

#[cortex_m_rt::entry]
fn main() -> ! {
    let Ok(controller) = ControllerPolicy::new(CONTROLLER, &LIMITS, 0) else {
        host::exit(false)
    };
    let policy = TimedSteps {
        controller: black_box(controller),
        meter: Meter::start(),
    };
    let mut firmware = Plain {
        manager: manager(policy),
        alarm: None,
    };
    replay(&mut firmware, Times::CAMERA);
    firmware
        .manager
        .policy()
        .meter
        .report(size_of::<ControllerPolicy>(), 0);
    host::exit(true)
}

struct TimedSteps {
    controller: ControllerPolicy,
    meter: Meter,
}

#[inline(never)]
fn step(controller: &mut ControllerPolicy, cx: &Context<'_>) {
    controller.on_event(Event::Timer, cx);
}

impl Policy for TimedSteps {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        self.controller.sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        self.controller.wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        match event {
            Event::Timer => self.meter.time(|| step(&mut self.controller, cx)),
            _ => self.controller.on_event(event, cx),
        }
    }

    fn timer(&self) -> Option<Instant> {
        self.controller.timer()
    }
}
