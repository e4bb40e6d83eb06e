use dpm_rl::Suspend;
use embassy_time::Timer;
use embedded_hal_async::digital::Wait;
use embedded_hal_async::spi::SpiDevice;

const CLEAR_INTERRUPTS: u8 = 0x02;
const WRITE_BUFFER: u8 = 0x0E;
const TRANSMIT: u8 = 0x83;
const SLEEP: u8 = 0x84;
const GET_STATUS: u8 = 0xC0;

const CONFIGURATION: [&[u8]; 7] = [
    &[0x8A, 1],                      // LoRa
    &[0x86, 0x36, 0x41, 0x99, 0x9A], // 868.1 MHz
    &[0x95, 4, 7, 0, 1],             // the high-power amplifier
    &[0x8E, 14, 4],                  // 14 dBm
    &[0x8B, 9, 4, 1, 0],             // SF9, 125 kHz, 4/5
    &[0x8C, 0, 8, 0, 8, 1, 0],       // 8 bytes, with a CRC
    &[0x08, 2, 1, 2, 1, 0, 0, 0, 0], // DIO1 rises when it has sent, or has timed out
];

/// An SX1262 that only sends. Its warm sleep keeps the configuration, and its cold sleep does not.
pub struct Radio<S, P> {
    pub spi: S,
    pub busy: P,
    /// DIO1.
    pub done: P,
    pub is_configured: bool,
}

impl<S: SpiDevice, P: Wait> Radio<S, P> {
    /// Returns once the record has been sent.
    pub async fn send(&mut self, record: &[u8; 8]) -> Result<(), S::Error> {
        let mut write = [WRITE_BUFFER, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        write[2..].copy_from_slice(record);
        self.command(&write).await?;
        self.command(&[TRANSMIT, 1, 0, 0]).await?;
        _ = self.done.wait_for_high().await;
        self.command(&[CLEAR_INTERRUPTS, 0xFF, 0xFF]).await
    }

    async fn command(&mut self, bytes: &[u8]) -> Result<(), S::Error> {
        _ = self.busy.wait_for_low().await;
        self.spi.write(bytes).await
    }
}

impl<S: SpiDevice, P: Wait> Suspend for Radio<S, P> {
    type Error = S::Error;

    async fn suspend(&mut self, depth: u8) -> Result<(), S::Error> {
        let is_warm = depth == 0;
        self.is_configured &= is_warm;
        // A sleeping radio is busy for ever, and only selecting it ends that.
        self.spi.write(&[GET_STATUS, 0]).await?;
        self.command(&[SLEEP, u8::from(is_warm) << 2]).await?;
        Timer::after_micros(500).await;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), S::Error> {
        self.spi.write(&[GET_STATUS, 0]).await?;
        if !self.is_configured {
            for bytes in CONFIGURATION {
                self.command(bytes).await?;
            }
            self.is_configured = true;
        }
        Ok(())
    }
}
