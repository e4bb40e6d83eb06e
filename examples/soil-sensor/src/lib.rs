//! A soil sensor with five parts on an nRF52840: the drivers and the wiring that its two images
//! share. `managed` has each part under `Managed`, and `by_hand` wakes each around every use.
//!
//! Both are linked and measured by `scripts/rtos.py soil`. **Neither has been run**, on hardware or
//! on an emulator, so check the drivers' commands against your parts' data sheets.
#![no_std]

pub mod drivers;

use dpm_rl::{Duration, LoadSwitch};
use drivers::{Air, Flash, Probe, Radio};
use embassy_nrf::gpio::{Input, Level, Output, OutputDrive, Pin, Pull};
use embassy_nrf::spim::{self, Spim};
use embassy_nrf::twim::{self, Twim};
use embassy_nrf::{Peri, bind_interrupts, peripherals};
use embassy_time::Delay;
use embedded_hal_bus::spi::ExclusiveDevice;

/// The time between two readings.
pub const PERIOD_SECS: u64 = 600;

/// One chip on an SPI bus.
pub type Spi = ExclusiveDevice<Spim<'static>, Output<'static>, Delay>;

bind_interrupts!(struct Interrupts {
    TWISPI0 => twim::InterruptHandler<peripherals::TWISPI0>;
    TWISPI1 => twim::InterruptHandler<peripherals::TWISPI1>;
    SPI2 => spim::InterruptHandler<peripherals::SPI2>;
    SPIM3 => spim::InterruptHandler<peripherals::SPI3>;
});

/// The five drivers.
pub struct Parts {
    pub radio: Radio<Spi, Input<'static>>,
    /// The converter that powers the probe.
    pub boost: LoadSwitch<Output<'static>, Delay>,
    pub probe: Probe<Twim<'static>>,
    pub air: Air<Twim<'static>>,
    pub flash: Flash<Spi>,
}

impl Parts {
    /// Starts the HAL. Call it once.
    pub fn take() -> Self {
        let p = embassy_nrf::init(Default::default());
        let (spi, i2c) = (spim::Config::default, twim::Config::default);
        let radio = Spim::new(p.SPI2, Interrupts, p.P1_15, p.P1_14, p.P1_13, spi());
        let flash = Spim::new(p.SPI3, Interrupts, p.P0_19, p.P0_21, p.P0_20, spi());
        // The drivers write only from RAM, so these need no buffer.
        let probe = Twim::new(p.TWISPI0, Interrupts, p.P0_30, p.P0_31, i2c(), &mut []);
        let air = Twim::new(p.TWISPI1, Interrupts, p.P0_26, p.P0_27, i2c(), &mut []);
        let enable = Output::new(p.P1_01, Level::Low, OutputDrive::Standard);
        let Ok(boost) = LoadSwitch::active_high(enable, Delay, Duration::from_millis(4));
        Self {
            radio: Radio {
                spi: chip(radio, p.P1_08),
                busy: Input::new(p.P1_04, Pull::None),
                done: Input::new(p.P1_06, Pull::None),
                is_configured: false,
            },
            boost,
            probe: Probe(probe),
            air: Air(air),
            flash: Flash(chip(flash, p.P0_17)),
        }
    }
}

fn chip(bus: Spim<'static>, select: Peri<'static, impl Pin>) -> Spi {
    let select = Output::new(select, Level::High, OutputDrive::Standard);
    let Ok(device) = ExclusiveDevice::new(bus, select, Delay);
    device
}

/// One reading, as it is stored and sent.
pub fn record(moisture: [u8; 2], air: [u8; 6]) -> [u8; 8] {
    let mut record = [0; 8];
    record[..2].copy_from_slice(&moisture);
    record[2..].copy_from_slice(&air);
    record
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}
