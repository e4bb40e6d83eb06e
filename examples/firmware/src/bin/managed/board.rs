//! A stand-in for the camera's board and a timer. Its calls move simulated time, and take none.

use core::convert::Infallible;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};
use dpm_policies::FixedTimeout;
use dpm_traits::{Duration, Instant, PowerManager};
use every_policy::CAMERA;

// Constants, so that the device's description counts toward the manager's flash.
pub const SERVICE: Duration = CAMERA.service_time();
pub const ENTRY: Duration = CAMERA.sleep_state(0).entry.time;
pub const WAKE: Duration = CAMERA.sleep_state(0).wake.time;

pub const SUSPENDED: u8 = 1;
pub const RESUMED: u8 = 2;

static mut NOW: Instant = Instant::ZERO;
/// Stands for a timer's register.
static mut ALARM: Option<Instant> = None;
/// The last transition, until the replay has noted it.
static TRANSITION: AtomicU8 = AtomicU8::new(0);

pub const fn manager() -> PowerManager<FixedTimeout> {
    let policy = FixedTimeout::new(Duration::from_secs(10));
    PowerManager::new(&CAMERA, policy, Instant::ZERO)
}

pub fn now() -> Instant {
    // SAFETY: there is one core, and no interrupt is on.
    unsafe { (&raw const NOW).read_volatile() }
}

pub fn set_now(now: Instant) {
    // SAFETY: as above.
    unsafe { (&raw mut NOW).write_volatile(now) }
}

pub fn alarm() -> Option<Instant> {
    // SAFETY: as above.
    unsafe { ALARM }
}

pub fn set_alarm(alarm: Option<Instant>) {
    // SAFETY: as above.
    unsafe { ALARM = alarm }
}

pub fn take_transition() -> u8 {
    let transition = TRANSITION.load(Relaxed);
    TRANSITION.store(0, Relaxed);
    transition
}

/// The driver. These few instructions are counted as if they were the manager's.
pub struct Camera;

impl Camera {
    pub fn change(&mut self, transition: u8, takes: Duration) -> Result<(), Infallible> {
        TRANSITION.store(transition, Relaxed);
        let micros = now().as_micros().wrapping_add(takes.as_micros());
        set_now(Instant::from_micros(micros));
        Ok(())
    }

    pub fn serve(&mut self) {
        let micros = now().as_micros().wrapping_add(SERVICE.as_micros());
        set_now(Instant::from_micros(micros));
    }
}
