//! `sequential-storage` on the `w25q32jv` driver, with the chip powered down between uses.

use crate::devices::W25Q32;
use crate::simulated::flash::{Chip, ChipError};
use crate::simulated::time::after_micros;
use dpm_policies::FixedTimeout;
use dpm_runtime::{Clock, Managed, Suspend};
use dpm_traits::PowerManager;
use embassy_futures::select::{Either, select};
use embedded_storage_async::nor_flash::MultiwriteNorFlash;
use sequential_storage::cache::Cache;
use sequential_storage::queue::{QueueConfig, QueueStorage};

/// Lets this crate implement dpm's trait for another crate's driver.
pub struct PowerDown;

impl Suspend<PowerDown> for Chip {
    type Error = ChipError;

    async fn suspend(&mut self, _depth: u8) -> Result<(), ChipError> {
        self.enable_power_down_mode_async().await
    }

    async fn resume(&mut self) -> Result<(), ChipError> {
        self.disable_power_down_mode_async().await?;
        after_micros(3).await;
        Ok(())
    }
}

/// Runs [`log`] on a chip that sleeps.
pub async fn managed_log(chip: Chip, clock: impl Clock, records: u32) -> Vec<u32> {
    let manager = PowerManager::new(&W25Q32, FixedTimeout::break_even(&W25Q32), clock.now());
    let flash = Managed::new(chip, manager, clock).into_flash();
    let Either::Second(read_back) = select(flash.run(), log(&flash, records)).await;
    read_back
}

/// The application, which knows nothing of power. It stores a number each second, uploads the
/// oldest ten after every tenth, and returns what it uploaded.
pub async fn log(flash: impl MultiwriteNorFlash, records: u32) -> Vec<u32> {
    let mut queue = QueueStorage::new(flash, QueueConfig::new(0..8192), Cache::new_uncached());
    let (mut buffer, mut uploaded) = ([0; 256], Vec::new());
    for number in 1..=records {
        after_micros(1_000_000).await;
        let record = number.to_le_bytes().repeat(50);
        queue.push(&record, false).await.expect("there is room");
        if number % 10 == 0 {
            while let Some(record) = queue.pop(&mut buffer).await.expect("the flash works") {
                uploaded.extend(record.last_chunk().copied().map(u32::from_le_bytes));
            }
        }
    }
    uploaded
}
