//! Two thermometers, each with the `lm75` driver, on one switched rail.

use crate::devices::{LM75, RAIL};
use crate::simulated::sensors::{Bus, EnablePin};
use crate::simulated::time::{Delay, delay_micros};
use dpm_policies::FixedTimeout;
use dpm_runtime::LoadSwitch;
use dpm_runtime::blocking::{Managed, Suspend};
use dpm_test::VirtualClock;
use dpm_traits::{Device, Duration, PowerManager};
use embedded_hal::i2c::ErrorKind;
use lm75::{Lm75, ic};

type Thermometer = Lm75<Bus, ic::Lm75>;

/// The rail, which is on while either thermometer is not asleep.
pub type Rail = Managed<LoadSwitch<EnablePin, Delay>, FixedTimeout, VirtualClock>;
/// A thermometer on that rail.
pub type Sensor<'a> = Managed<Thermometer, FixedTimeout, &'a Rail, 2, Shutdown>;

/// Lets this crate implement dpm's trait for another crate's driver.
pub struct Shutdown;

impl Suspend<Shutdown> for Thermometer {
    type Error = lm75::Error<ErrorKind>;

    const WAKES_WITH_RAIL: bool = true;

    fn suspend(&mut self, _depth: u8) -> Result<(), Self::Error> {
        self.disable()
    }

    fn resume(&mut self) -> Result<(), Self::Error> {
        self.enable()?;
        delay_micros(100_000);
        Ok(())
    }
}

/// The rail that `pin` switches.
pub fn rail(pin: EnablePin, clock: VirtualClock) -> Rail {
    let Ok(switch) = LoadSwitch::active_high(pin, Delay, Duration::from_millis(2));
    Managed::new(switch, manager(&RAIL, &clock), clock)
}

/// The thermometer at `address` on that rail.
pub fn sensor<'a>(rail: &'a Rail, bus: Bus, address: u8, clock: &VirtualClock) -> Sensor<'a> {
    Managed::new(Lm75::new(bus, address), manager(&LM75, clock), rail)
}

fn manager(device: &'static Device, clock: &VirtualClock) -> PowerManager<FixedTimeout> {
    PowerManager::new(device, FixedTimeout::break_even(device), clock.now())
}
