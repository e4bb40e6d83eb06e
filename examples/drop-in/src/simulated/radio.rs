//! An SX1262 at spreading factor 7 and 125 kHz. It counts its own energy, by the commands on its bus.

use super::time::{Delay, after_micros, now};
use dpm_traits::{Duration, Instant};
use embedded_hal_async::delay::DelayNs;
use embedded_hal_async::spi::{ErrorType, Operation, SpiDevice};
use lora_phy::LoRa;
use lora_phy::mod_params::RadioError;
use lora_phy::mod_traits::InterfaceVariant;
use lora_phy::sx126x::{Config, Sx126x, Sx1262};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::future::pending;
use std::rc::Rc;

/// The driver, on the simulated chip.
pub type Radio = LoRa<Sx126x<Chip, Chip, Sx1262>, Delay>;

const VOLTS: f64 = 3.3;
const SYMBOL: Duration = Duration::from_micros(1024);
const WARM_START: Duration = Duration::from_micros(340);

const TX_DONE: u16 = 0x001;
const RX_DONE: u16 = 0x002;
const TIMEOUT: u16 = 0x200;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Mode {
    Sleep,
    #[default]
    Standby,
    Transmit,
    Receive,
}

/// The chip's bus and pins. Clones are the same chip.
#[derive(Clone, Debug, Default)]
pub struct Chip(Rc<RefCell<State>>);

#[derive(Debug, Default)]
struct State {
    mode: Mode,
    /// When the present mode ends by itself, and with which interrupt.
    end: Option<(Instant, u16)>,
    interrupts: u16,
    busy_until: Instant,
    is_full_power: bool,
    /// How long a receiver looks for a preamble; 0 is for ever.
    window_symbols: u8,
    buffer: Vec<u8>,
    incoming: VecDeque<(Instant, Vec<u8>)>,
    sent: Vec<(Instant, Vec<u8>)>,
    joules: f64,
    counted_until: Instant,
}

impl Chip {
    /// Starts the driver.
    pub async fn driver(&self) -> Radio {
        let config = Config {
            chip: Sx1262,
            tcxo_ctrl: None,
            use_dcdc: true,
            rx_boost: false,
        };
        let kind = Sx126x::new(self.clone(), self.clone(), config);
        LoRa::new(kind, true, Delay).await.expect("the chip works")
    }

    /// Has a gateway start to send `packet` at `at`, after any that it was given before. The chip
    /// hears it only if it is receiving by then.
    pub fn put_on_air(&self, at: Instant, packet: &[u8]) {
        self.0.borrow_mut().incoming.push_back((at, packet.into()));
    }

    /// Each packet that it has sent, with its start.
    pub fn sent(&self) -> Vec<(Instant, Vec<u8>)> {
        self.0.borrow().sent.clone()
    }

    /// All that it has drawn.
    pub fn joules(&self) -> f64 {
        let mut state = self.0.borrow_mut();
        state.catch_up();
        state.joules
    }

    /// Whether it is out of sleep.
    pub fn is_awake(&self) -> bool {
        self.0.borrow().mode != Mode::Sleep
    }
}

impl State {
    fn amperes(&self) -> f64 {
        match self.mode {
            Mode::Sleep => 600e-9,
            Mode::Standby => 0.6e-3,
            Mode::Receive => 4.6e-3,
            Mode::Transmit if self.is_full_power => 118e-3,
            Mode::Transmit => 45e-3,
        }
    }

    fn count_until(&mut self, time: Instant) {
        self.joules += VOLTS * self.amperes() * (time - self.counted_until).as_secs_f64();
        self.counted_until = time;
    }

    fn catch_up(&mut self) {
        if let Some((end, interrupt)) = self.end.take_if(|(end, _)| *end <= now()) {
            self.count_until(end);
            self.interrupts |= interrupt;
            if interrupt == RX_DONE {
                self.buffer = self.incoming.pop_front().expect("it was on the air").1;
            }
            if self.mode == Mode::Transmit || self.window_symbols > 0 {
                self.mode = Mode::Standby;
            }
        }
        self.count_until(now());
    }

    /// Returns what the chip answers, after a status byte.
    fn obey(&mut self, command: &[u8]) -> Vec<u8> {
        self.catch_up();
        if self.mode == Mode::Sleep {
            // Being selected wakes it, and the command is lost.
            (self.mode, self.busy_until) = (Mode::Standby, now() + WARM_START);
            return Vec::new();
        }
        match *command {
            [0x80, _] => (self.mode, self.end) = (Mode::Standby, None),
            [0x84, _] => (self.mode, self.end) = (Mode::Sleep, None),
            [0x83, ..] => {
                self.sent.push((now(), self.buffer.clone()));
                self.mode = Mode::Transmit;
                self.end = Some((now() + time_on_air(&self.buffer), TX_DONE));
            }
            [0x82, ..] => (self.mode, self.end) = (Mode::Receive, self.end_of_receiving()),
            [0x95, _, size, ..] => self.is_full_power = size == 7,
            [0xA0, symbols] => self.window_symbols = symbols,
            [0x0E, _, ref packet @ ..] => self.buffer = packet.into(),
            [0x02, high, low] => self.interrupts &= !u16::from_be_bytes([high, low]),
            [0x12] => return [&[0], &self.interrupts.to_be_bytes()[..]].concat(),
            [0x13] => return vec![0, self.buffer.len() as u8],
            [0x1E, ..] => return self.buffer.clone(),
            // The other settings make no difference to time or power.
            _ => {}
        }
        Vec::new()
    }

    fn end_of_receiving(&mut self) -> Option<(Instant, u16)> {
        self.incoming.retain(|(start, _)| *start >= now());
        let timeout =
            (self.window_symbols > 0).then(|| now() + SYMBOL * self.window_symbols.into());
        match self.incoming.front() {
            Some((start, packet)) if timeout.is_none_or(|timeout| *start < timeout) => {
                Some((*start + time_on_air(packet), RX_DONE))
            }
            _ => timeout.map(|timeout| (timeout, TIMEOUT)),
        }
    }
}

/// With a preamble of 8 symbols, a header, a CRC and a coding rate of 4/5.
fn time_on_air(packet: &[u8]) -> Duration {
    let symbols = 8 + 8 + (8 * packet.len() as u32 + 16).div_ceil(28) * 5;
    SYMBOL * symbols + Duration::from_micros(4352)
}

impl ErrorType for Chip {
    type Error = Infallible;
}

impl SpiDevice for Chip {
    async fn transaction(&mut self, steps: &mut [Operation<'_, u8>]) -> Result<(), Infallible> {
        let written = steps.iter().filter_map(|step| match step {
            Operation::Write(bytes) => Some(*bytes),
            _ => None,
        });
        let command = written.collect::<Vec<_>>().concat();
        after_micros(10 + 2 * command.len() as u64).await;
        let mut answer = self.0.borrow_mut().obey(&command).into_iter();
        for step in steps {
            if let Operation::Read(buffer) = step {
                buffer.fill_with(|| answer.next().unwrap_or(0));
            }
        }
        Ok(())
    }
}

impl InterfaceVariant for Chip {
    async fn reset(&mut self, _: &mut impl DelayNs) -> Result<(), RadioError> {
        Ok(())
    }

    async fn wait_on_busy(&mut self) -> Result<(), RadioError> {
        // The pin stays high all through a sleep.
        let until = self.0.borrow().busy_until;
        wait_until(self.is_awake().then_some(until)).await
    }

    async fn await_irq(&mut self) -> Result<(), RadioError> {
        let end = self.0.borrow().end;
        wait_until(end.map(|(end, _)| end)).await
    }

    async fn enable_rf_switch_rx(&mut self) -> Result<(), RadioError> {
        Ok(())
    }

    async fn enable_rf_switch_tx(&mut self) -> Result<(), RadioError> {
        Ok(())
    }

    async fn disable_rf_switch(&mut self) -> Result<(), RadioError> {
        Ok(())
    }
}

async fn wait_until(time: Option<Instant>) -> Result<(), RadioError> {
    match time {
        Some(time) => after_micros((time - now()).as_micros()).await,
        None => pending().await,
    }
    Ok(())
}
