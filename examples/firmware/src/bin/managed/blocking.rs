//! The blocking `Managed`.

use crate::board::{self, Camera, ENTRY, RESUMED, SUSPENDED, WAKE};
use crate::replay::{self, Firmware};
use core::convert::Infallible;
use dpm_policies::FixedTimeout;
use dpm_rl::blocking::{Clock, Managed, Suspend};
use dpm_traits::Instant;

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

impl Firmware for &Managed<Camera, FixedTimeout, Timer> {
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
