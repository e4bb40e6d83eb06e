//! The `w25q32jv` driver under a plain main loop, with the chip powered down between uses.

use crate::devices::W25Q32;
use crate::simulated::flash::{Chip, ChipError};
use crate::simulated::time::delay_micros;
use dpm_policies::FixedTimeout;
use dpm_runtime::blocking::{Clock, Managed, Suspend};
use dpm_traits::{Duration, PowerManager};
use embedded_storage::nor_flash::NorFlash;

/// Lets this crate implement dpm's trait for another crate's driver.
pub struct PowerDown;

impl Suspend<PowerDown> for Chip {
    type Error = ChipError;

    fn suspend(&mut self, _depth: u8) -> Result<(), ChipError> {
        self.enable_power_down_mode()
    }

    fn resume(&mut self) -> Result<(), ChipError> {
        self.disable_power_down_mode()?;
        delay_micros(3);
        Ok(())
    }
}

/// Counts `seconds` in flash, and returns the counts as they were read back.
pub fn main_loop(chip: Chip, clock: impl Clock + Clone, seconds: u8) -> Vec<u8> {
    let manager = PowerManager::new(&W25Q32, FixedTimeout::break_even(&W25Q32), clock.now());
    let flash = Managed::new(chip, manager, clock.clone()).into_flash();
    let (mut counts, mut next_count) = (Vec::new(), clock.now());
    while counts.len() < seconds.into() {
        if clock.now() >= next_count {
            counts.push(count(&flash, counts.len() as u8));
            next_count += Duration::from_secs(1);
        }
        clock.wait_until(flash.poll().map_or(next_count, |due| due.min(next_count)));
    }
    counts
}

/// The application, which knows nothing of power.
fn count(mut flash: impl NorFlash, count: u8) -> u8 {
    let (address, mut stored) = (count.into(), [0]);
    flash.write(address, &[count]).expect("the flash works");
    flash.read(address, &mut stored).expect("the flash works");
    stored[0]
}
