use dpm_rl::Suspend;
use embassy_time::Timer;
use embedded_hal_async::i2c::I2c;

/// Writes from a copy on the stack, since the nRF's DMA cannot read flash.
async fn write<B: I2c, const N: usize>(
    bus: &mut B,
    address: u8,
    bytes: [u8; N],
) -> Result<(), B::Error> {
    bus.write(address, &bytes).await
}

/// A capacitive probe, of the kind that has a small processor and takes a second to start.
pub struct Probe<B>(pub B);

impl<B: I2c> Probe<B> {
    const ADDRESS: u8 = 0x20;
    const CAPACITANCE: u8 = 0;
    const VERSION: u8 = 7;
    const SLEEP: u8 = 8;

    /// The raw capacitance.
    pub async fn read(&mut self) -> Result<[u8; 2], B::Error> {
        write(&mut self.0, Self::ADDRESS, [Self::CAPACITANCE]).await?;
        Timer::after_millis(20).await;
        let mut bytes = [0; 2];
        self.0.read(Self::ADDRESS, &mut bytes).await?;
        Ok(bytes)
    }
}

impl<B: I2c> Suspend for Probe<B> {
    type Error = B::Error;

    async fn suspend(&mut self, _depth: u8) -> Result<(), B::Error> {
        write(&mut self.0, Self::ADDRESS, [Self::SLEEP]).await
    }

    async fn resume(&mut self) -> Result<(), B::Error> {
        // Its address wakes it, but it does not answer until it has started.
        _ = write(&mut self.0, Self::ADDRESS, [Self::VERSION]).await;
        Timer::after_secs(1).await;
        write(&mut self.0, Self::ADDRESS, [Self::VERSION]).await
    }
}

/// A BME280, which measures by itself while it is awake.
pub struct Air<B>(pub B);

impl<B: I2c> Air<B> {
    const ADDRESS: u8 = 0x76;
    const CONTROL: u8 = 0xF4;
    const CONFIG: u8 = 0xF5;
    const READINGS: u8 = 0xF7;

    /// The raw pressure and temperature.
    pub async fn read(&mut self) -> Result<[u8; 6], B::Error> {
        write(&mut self.0, Self::ADDRESS, [Self::READINGS]).await?;
        let mut bytes = [0; 6];
        self.0.read(Self::ADDRESS, &mut bytes).await?;
        Ok(bytes)
    }
}

impl<B: I2c> Suspend for Air<B> {
    type Error = B::Error;

    async fn suspend(&mut self, _depth: u8) -> Result<(), B::Error> {
        write(&mut self.0, Self::ADDRESS, [Self::CONTROL, 0]).await
    }

    async fn resume(&mut self) -> Result<(), B::Error> {
        // Once a second, with one sample of each.
        let settings = [Self::CONFIG, 0b1010_0000, Self::CONTROL, 0b0010_0111];
        write(&mut self.0, Self::ADDRESS, settings).await?;
        Timer::after_millis(10).await;
        Ok(())
    }
}
