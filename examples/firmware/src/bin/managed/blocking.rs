//! The blocking `Managed`.

use crate::board::{self, Camera, ENTRY, RESUMED, SUSPENDED, WAKE};
use crate::replay::{self, Firmware};
use core::convert::Infallible;
use dpm_policies::FixedTimeout;
use dpm_rl::ShadowQ;
use dpm_rl::blocking::{Clock, Managed, Suspend};
use dpm_traits::{Goal, Instant, Policy, PowerManager, checked};
use every_policy::CAMERA;

impl Suspend for Camera {
    type Error = Infallible;

    const STARTS_AWAKE: bool = true;

    fn suspend(&mut self, _: u8) -> Result<(), Infallible> {
        self.change(SUSPENDED, ENTRY)
    }

    fn resume(&mut self) -> Result<(), Infallible> {
        self.change(RESUMED, WAKE)
    }
}

struct Timer;

impl Clock for Timer {
    fn now(&self) -> Instant {
        board::now()
    }
}

static MANAGED: Managed<Camera, FixedTimeout, Timer> =
    Managed::new(Camera, board::manager(), Timer);

/// What the C library's `dpm_get` and `dpm_put` are compared with.
static LEARNING: Managed<Camera, ShadowQ, Timer> = {
    let learner = ShadowQ::new(&CAMERA, checked!(Goal::price(10.0)));
    let manager = PowerManager::new(&CAMERA, learner, Instant::ZERO);
    Managed::new(Camera, manager, Timer)
};

impl<P: Policy> Firmware for &Managed<Camera, P, Timer> {
    #[inline(never)]
    fn call(&mut self) {
        if let Ok(mut camera) = self.get() {
            camera.serve();
        }
    }

    #[inline(never)]
    fn poll(&mut self) -> Option<Instant> {
        Managed::poll(self)
    }
}

pub fn measure() {
    replay::measure(&mut &MANAGED, 0);
}

pub fn measure_shadow_q() {
    replay::measure(&mut &LEARNING, 0);
}
