//! A W25Q32JV on an SPI bus, as far as its driver uses it.

use super::time::{after_micros, delay_micros, now};
use dpm_traits::{Duration, Instant};
use embedded_hal::digital::{self, OutputPin};
use embedded_hal::spi::{self, Operation};
use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;
use w25q32jv::W25q32jv;

/// The driver, on this board's bus and pins.
pub type Chip = W25q32jv<Spi, UnusedPin, UnusedPin>;
/// The driver's error.
pub type ChipError = w25q32jv::Error<Infallible, Infallible>;

const PAGE_PROGRAM: u8 = 0x02;
const READ_DATA: u8 = 0x03;
const READ_STATUS: u8 = 0x05;
const WRITE_ENABLE: u8 = 0x06;
const SECTOR_ERASE: u8 = 0x20;
const RELEASE_POWER_DOWN: u8 = 0xab;
const POWER_DOWN: u8 = 0xb9;

/// Only the start of the chip is simulated.
const BYTES: usize = 16 * 1024;
const POWER_CHANGE: Duration = Duration::from_micros(3);
const PROGRAM_TIME: Duration = Duration::from_micros(400);
const ERASE_TIME: Duration = Duration::from_millis(45);
const TRANSACTION_MICROS: u64 = 20;

/// The bus, with the chip at its other end. Clones share the chip.
#[derive(Clone, Debug)]
pub struct Spi(Rc<RefCell<Silicon>>);

#[derive(Debug, Default)]
struct Silicon {
    memory: Vec<u8>,
    is_down: bool,
    changes_until: Instant,
    busy_until: Instant,
    may_write: bool,
    power_downs: u32,
    down_since: Instant,
    time_down: Duration,
}

impl Spi {
    /// An erased chip in standby, and its driver.
    pub fn with_chip() -> (Self, Chip) {
        let spi = Self(Rc::new(RefCell::new(Silicon {
            memory: vec![0xff; BYTES],
            ..Silicon::default()
        })));
        let chip = W25q32jv::new(spi.clone(), UnusedPin, UnusedPin).expect("the pins work");
        (spi, chip)
    }

    /// Whether the chip is in power-down.
    pub fn is_down(&self) -> bool {
        self.0.borrow().is_down
    }

    /// How often it has entered power-down.
    pub fn power_downs(&self) -> u32 {
        self.0.borrow().power_downs
    }

    /// The length of the power-downs that have ended.
    pub fn time_down(&self) -> Duration {
        self.0.borrow().time_down
    }
}

impl Silicon {
    /// Does a transaction that began at `start` and ends now.
    fn transact(&mut self, start: Instant, operations: &mut [Operation<'_, u8>]) {
        let (head, rest) = operations.split_first_mut().expect("there is a command");
        let bytes: &[u8] = match head {
            Operation::Write(bytes) => bytes,
            Operation::TransferInPlace(bytes) => bytes,
            _ => panic!("a transaction starts with a command"),
        };
        let command = bytes[0];
        let address = (bytes.iter().skip(1)).fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let is_busy = start < self.busy_until;
        if !matches!(command, POWER_DOWN | RELEASE_POWER_DOWN) {
            assert!(!self.is_down, "addressed while powered down");
            assert!(start >= self.changes_until, "addressed while powering up");
        }
        assert!(!is_busy || command == READ_STATUS, "addressed while busy");

        match (command, head, rest) {
            (POWER_DOWN | RELEASE_POWER_DOWN, ..) => self.set_down(command == POWER_DOWN),
            (WRITE_ENABLE, ..) => self.may_write = true,
            (READ_STATUS, Operation::TransferInPlace(bytes), _) => {
                bytes[1] = u8::from(is_busy) | u8::from(self.may_write) << 1;
            }
            (READ_DATA, _, [Operation::Read(data)]) => {
                data.copy_from_slice(&self.memory[address..][..data.len()]);
            }
            (PAGE_PROGRAM, _, [Operation::Write(data)]) => {
                self.begin_write(PROGRAM_TIME);
                let cells = self.memory[address..].iter_mut();
                cells.zip(*data).for_each(|(cell, byte)| *cell &= byte);
            }
            (SECTOR_ERASE, ..) => {
                self.begin_write(ERASE_TIME);
                self.memory[address..][..4096].fill(0xff);
            }
            _ => panic!("command {command:#x} is not simulated"),
        }
    }

    fn begin_write(&mut self, time: Duration) {
        assert!(
            std::mem::take(&mut self.may_write),
            "writing is not enabled"
        );
        self.busy_until = now() + time;
    }

    fn set_down(&mut self, is_down: bool) {
        match (std::mem::replace(&mut self.is_down, is_down), is_down) {
            (false, true) => (self.power_downs, self.down_since) = (self.power_downs + 1, now()),
            (true, false) => self.time_down += now() - self.down_since,
            _ => return,
        }
        self.changes_until = now() + POWER_CHANGE;
    }
}

impl spi::ErrorType for Spi {
    type Error = Infallible;
}

impl spi::SpiDevice for Spi {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), Infallible> {
        let start = now();
        delay_micros(TRANSACTION_MICROS);
        self.0.borrow_mut().transact(start, operations);
        Ok(())
    }
}

impl embedded_hal_async::spi::SpiDevice for Spi {
    async fn transaction(
        &mut self,
        operations: &mut [Operation<'_, u8>],
    ) -> Result<(), Infallible> {
        let start = now();
        after_micros(TRANSACTION_MICROS).await;
        self.0.borrow_mut().transact(start, operations);
        Ok(())
    }
}

/// The chip's hold or write-protect pin.
#[derive(Debug)]
pub struct UnusedPin;

impl digital::ErrorType for UnusedPin {
    type Error = Infallible;
}

impl OutputPin for UnusedPin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
