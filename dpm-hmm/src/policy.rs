//! Runs a controller under a power manager.

use crate::table::{ControllerTable, Mode, SLEEP_LENGTHS};
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{ConfigError, Context, Duration, Event, Instant, Limits, Policy, Sleep, State};
use serde::{Deserialize, Serialize};

/// All that changes in a [`ControllerPolicy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct ControllerState {
    slot_end: Instant,
    /// Marsaglia's 32-bit xorshift: six instructions a draw on any Cortex-M.
    random: u32,
    node: u8,
    arrivals: u8,
    /// Whether the timer is off until the next event.
    resting: bool,
}

/// The [`Policy`] that follows a solved controller, with integers alone.
///
/// Once a slot it sees what the device is doing, the queue, and what has arrived, and draws its
/// next node. Each node has one action: stay awake, or sleep as soon as the queue is empty and wake
/// as soon as some number of requests wait. So every N-policy is a controller of one node.
///
/// It asks for no timer while the device sleeps with an empty queue, or while no step could change
/// what the device does. The next request makes up for the steps slept through with a single
/// draw, which knows their number to within a factor of two.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ControllerPolicy<W = &'static [u16]> {
    table: ControllerTable<W>,
    state: ControllerState,
}

impl<W: AsRef<[u16]>> ControllerPolicy<W> {
    /// A policy for a manager that is given `limits`. Equal seeds give equal decisions.
    ///
    /// # Errors
    /// If the limits grant no hold. A controller counts on holding requests, and without a hold it
    /// would pay for a cycle on each.
    pub fn new(table: ControllerTable<W>, limits: &Limits, seed: u32) -> Result<Self, ConfigError> {
        if limits.hold().is_zero() {
            return Err(ConfigError::new(
                "hold",
                "must be more than zero for a controller",
            ));
        }
        let state = ControllerState {
            slot_end: Instant::ZERO + table.slot(),
            random: scrambled(seed),
            node: table.start_node,
            arrivals: 0,
            resting: false,
        };
        Ok(Self { table, state })
    }

    #[inline]
    fn draw(&mut self, row: usize) {
        let mut bits = self.state.random;
        bits ^= bits << 13;
        bits ^= bits >> 17;
        bits ^= bits << 5;
        self.state.random = bits;
        self.state.node = self.table.next(row, self.state.node, (bits >> 16) as u16);
    }

    #[inline]
    fn step(&mut self, cx: &Context<'_>) {
        let quiet = self.table.layout.observation(mode(cx), cx.pending(), 0);
        self.draw(quiet + usize::from(self.state.arrivals));
        self.state.arrivals = 0;
        self.state.resting = self.table.is_settled(quiet, self.state.node);
        self.state.slot_end = cx.now() + self.table.slot();
    }

    /// Starts the timer again. The event is taken as the middle of a slot, as it would be on average.
    fn resume(&mut self, slept: bool, now: Instant) {
        self.state.resting = false;
        if now < self.state.slot_end {
            return;
        }
        let slot = self.table.slot().as_micros();
        if slept {
            let (mut halved, mut length) = (
                (now - self.state.slot_end).as_micros().saturating_add(slot) / 2,
                0,
            );
            while halved >= slot && length < SLEEP_LENGTHS - 1 {
                (halved, length) = (halved / 2, length + 1);
            }
            self.draw(self.table.layout.observations() + length);
        }
        self.state.slot_end = now + Duration::from_micros(slot / 2 + 1);
    }
}

/// MurmurHash3's finaliser, so that neighbouring seeds draw independently. Xorshift stays at zero.
fn scrambled(seed: u32) -> u32 {
    let bits = seed.wrapping_add(0x9E37_79B9);
    let bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    let bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
    (bits ^ bits >> 16).max(1)
}

#[inline]
fn mode(cx: &Context<'_>) -> Mode {
    match cx.state() {
        State::Idle | State::Busy => Mode::Awake,
        State::Entering(_) => Mode::Entering,
        State::Asleep(_) => Mode::Asleep,
        State::Waking(_) => Mode::Waking,
    }
}

impl<W: AsRef<[u16]>> Policy for ControllerPolicy<W> {
    #[inline]
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        // With requests pending, the manager is asking whether to sleep through a back-off.
        let wants_sleep = self.table.action(self.state.node) > 0 || cx.pending() > 0;
        let sleeps = wants_sleep && cx.state() == State::Idle;
        sleeps.then_some(Sleep {
            at: cx.since(),
            depth: self.table.layout.depth,
        })
    }

    #[inline]
    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let holds = cx.pending() < self.table.action(self.state.node).into();
        cx.waiting_since().filter(|_| !holds)
    }

    #[inline]
    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        if event == Event::Timer {
            return self.step(cx);
        }
        if self.state.resting {
            let slept =
                matches!(event, Event::Arrival { idle: Some(_), .. }) && mode(cx) == Mode::Asleep;
            self.resume(slept, cx.now());
        }
        if let Event::Arrival { .. } = event {
            self.state.arrivals = self.state.arrivals.min(1) + 1;
        }
    }

    #[inline]
    fn timer(&self) -> Option<Instant> {
        (!self.state.resting).then_some(self.state.slot_end)
    }
}

impl<W: AsRef<[u16]>> Persist for ControllerPolicy<W> {
    const MAX_BYTES: usize = max_bytes::<ControllerState>();

    /// The table is known by its shape alone: summing all its words would cost more than the rest
    /// of a snapshot, and any node is a sound place for a controller of that shape to go on from.
    fn save(&self, out: &mut Writer<'_>) {
        let (table, words) = (&self.table, self.table.words.as_ref().len() as u32);
        out.identity(&("controller 1", table.layout, table.nodes, words));
        out.state(&self.state);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.state);
    }
}
