//! A rail that one pin turns on and off.

use crate::asynch::Suspend;
use crate::blocking;
use dpm_traits::Duration;
use embedded_hal::digital::{OutputPin, PinState};

/// A load switch or a regulator with an enable pin. It has both kinds of `Suspend`, by the kind of
/// its delay.
#[derive(Debug)]
pub struct LoadSwitch<Pin, Delay> {
    pin: Pin,
    on: PinState,
    delay: Delay,
    settle_micros: u32,
}

impl<Pin: OutputPin, Delay> LoadSwitch<Pin, Delay> {
    /// Turns the rail off. It is on while `pin` is high, and usable `settle` after it goes high.
    ///
    /// # Errors
    /// If the pin cannot be set.
    pub fn active_high(pin: Pin, delay: Delay, settle: Duration) -> Result<Self, Pin::Error> {
        Self::new(pin, PinState::High, delay, settle)
    }

    /// As [`active_high`](Self::active_high), for a rail that is on while `pin` is low.
    ///
    /// # Errors
    /// If the pin cannot be set.
    pub fn active_low(pin: Pin, delay: Delay, settle: Duration) -> Result<Self, Pin::Error> {
        Self::new(pin, PinState::Low, delay, settle)
    }

    fn new(mut pin: Pin, on: PinState, delay: Delay, settle: Duration) -> Result<Self, Pin::Error> {
        pin.set_state(!on)?;
        Ok(Self {
            pin,
            on,
            delay,
            settle_micros: u32::try_from(settle.as_micros()).unwrap_or(u32::MAX),
        })
    }
}

impl<Pin: OutputPin, Delay: embedded_hal_async::delay::DelayNs> Suspend for LoadSwitch<Pin, Delay> {
    type Error = Pin::Error;

    const STARTS_ASLEEP: bool = true;

    async fn suspend(&mut self, _: u8) -> Result<(), Pin::Error> {
        self.pin.set_state(!self.on)
    }

    async fn resume(&mut self) -> Result<(), Pin::Error> {
        self.pin.set_state(self.on)?;
        self.delay.delay_us(self.settle_micros).await;
        Ok(())
    }
}

impl<Pin: OutputPin, Delay: embedded_hal::delay::DelayNs> blocking::Suspend
    for LoadSwitch<Pin, Delay>
{
    type Error = Pin::Error;

    const STARTS_ASLEEP: bool = true;

    fn suspend(&mut self, _: u8) -> Result<(), Pin::Error> {
        self.pin.set_state(!self.on)
    }

    fn resume(&mut self) -> Result<(), Pin::Error> {
        self.pin.set_state(self.on)?;
        self.delay.delay_us(self.settle_micros);
        Ok(())
    }
}
