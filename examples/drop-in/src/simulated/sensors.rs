//! Two LM75 thermometers on an I²C bus, behind a load switch.

use super::time::now;
use dpm_traits::{Duration, Instant};
use embedded_hal::digital::{self, OutputPin};
use embedded_hal::i2c::{self, ErrorKind, I2c, Operation};
use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

/// Each thermometer's address, and the whole degrees that it reads.
pub const THERMOMETERS: [(u8, u8); 2] = [(0x48, 21), (0x49, 4)];

const SETTLING: Duration = Duration::from_millis(2);
const CONVERSION: Duration = Duration::from_millis(100);
const TEMPERATURE: u8 = 0;
const CONFIGURATION: u8 = 1;

/// The bus. Clones share the board.
#[derive(Clone, Debug, Default)]
pub struct Bus(Rc<RefCell<Board>>);

#[derive(Debug, Default)]
struct Board {
    on_since: Option<Instant>,
    /// For each thermometer that is not shut down.
    converting_since: [Option<Instant>; 2],
    switchings: Vec<(Instant, bool)>,
}

impl Bus {
    /// The pin that switches the rail, which is off at first.
    pub fn enable_pin(&self) -> EnablePin {
        EnablePin(self.0.clone())
    }

    /// Whether each thermometer has power, and is not shut down.
    pub fn are_converting(&self) -> [bool; 2] {
        self.0
            .borrow()
            .converting_since
            .map(|since| since.is_some())
    }

    /// Each time that the rail was switched, and whether to on.
    pub fn switchings(&self) -> Vec<(Instant, bool)> {
        self.0.borrow().switchings.clone()
    }
}

impl i2c::ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    fn transaction(&mut self, address: u8, steps: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        let board = &mut *self.0.borrow_mut();
        let has_lasted = |since: Option<Instant>, span| since.is_some_and(|t| now() >= t + span);
        assert!(
            has_lasted(board.on_since, SETTLING),
            "addressed without power"
        );
        let index = (THERMOMETERS.iter())
            .position(|thermometer| thermometer.0 == address)
            .ok_or(ErrorKind::NoAcknowledge(i2c::NoAcknowledgeSource::Address))?;
        let converting_since = &mut board.converting_since[index];
        match steps {
            [Operation::Write([CONFIGURATION, bits])] => {
                let is_shut_down = bits & 1 == 1;
                *converting_since = converting_since.or(Some(now())).filter(|_| !is_shut_down);
            }
            [Operation::Write([TEMPERATURE]), Operation::Read(bytes)] => {
                assert!(
                    has_lasted(*converting_since, CONVERSION),
                    "read with no conversion"
                );
                bytes.copy_from_slice(&[THERMOMETERS[index].1, 0]);
            }
            _ => panic!("{steps:?} is not simulated"),
        }
        Ok(())
    }
}

/// The load switch's enable pin.
#[derive(Debug)]
pub struct EnablePin(Rc<RefCell<Board>>);

impl EnablePin {
    fn switch(&mut self, is_on: bool) -> Result<(), Infallible> {
        let board = &mut *self.0.borrow_mut();
        if is_on != board.on_since.is_some() {
            board.switchings.push((now(), is_on));
            board.on_since = is_on.then(now);
            // An LM75 starts to convert when it gets power.
            board.converting_since = [board.on_since; 2];
        }
        Ok(())
    }
}

impl digital::ErrorType for EnablePin {
    type Error = Infallible;
}

impl OutputPin for EnablePin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.switch(false)
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.switch(true)
    }
}
