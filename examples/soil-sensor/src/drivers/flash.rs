use dpm_rl::Suspend;
use embassy_time::Timer;
use embedded_hal_async::spi::{Operation, SpiDevice};

const PROGRAM: u8 = 0x02;
const READ_STATUS: u8 = 0x05;
const WRITE_ENABLE: u8 = 0x06;
const ERASE_SECTOR: u8 = 0x20;
const RELEASE: u8 = 0xAB;
const POWER_DOWN: u8 = 0xB9;

/// A serial NOR flash of 8 MiB, as a ring of records.
pub struct Flash<S>(pub S);

impl<S: SpiDevice> Flash<S> {
    /// Stores the record of this number, over the oldest.
    pub async fn store(&mut self, number: u32, record: &[u8; 8]) -> Result<(), S::Error> {
        let address = number % (1 << 20) * 8;
        if address.is_multiple_of(4096) {
            self.change(ERASE_SECTOR, address, &[]).await?;
        }
        self.change(PROGRAM, address, record).await
    }

    async fn change(&mut self, command: u8, address: u32, data: &[u8]) -> Result<(), S::Error> {
        self.0.write(&[WRITE_ENABLE]).await?;
        let head = (u32::from(command) << 24 | address).to_be_bytes();
        let mut operations = [Operation::Write(&head), Operation::Write(data)];
        self.0.transaction(&mut operations).await?;
        loop {
            Timer::after_millis(1).await;
            let mut status = [READ_STATUS, 0];
            self.0.transfer_in_place(&mut status).await?;
            if status[1] & 1 == 0 {
                return Ok(());
            }
        }
    }
}

impl<S: SpiDevice> Suspend for Flash<S> {
    type Error = S::Error;

    async fn suspend(&mut self, _depth: u8) -> Result<(), S::Error> {
        self.0.write(&[POWER_DOWN]).await?;
        Timer::after_micros(30).await;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), S::Error> {
        self.0.write(&[RELEASE]).await?;
        Timer::after_micros(50).await;
        Ok(())
    }
}
