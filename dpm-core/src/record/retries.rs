//! Transitions that fail, or are never confirmed.

use crate::device::{Device, Doubling};
use crate::state::Fault;
use crate::time::Duration;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Retries {
    /// That of the last command, if it failed.
    pub fault: Option<Fault>,
    /// How many times in a row a command has failed in that way.
    pub in_a_row: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Sleep,
    Wake,
}

impl Retries {
    /// No wait can double more often than this before it saturates.
    const MOST_DOUBLINGS: u8 = 64;
    pub const NONE: Self = Self {
        fault: None,
        in_a_row: 0,
    };

    pub fn fail(&mut self, fault: Fault) {
        let is_same = self.fault.replace(fault) == Some(fault);
        let before = if is_same { self.in_a_row } else { 0 };
        self.in_a_row = before.min(Self::MOST_DOUBLINGS) + 1;
    }

    /// How many transitions in `direction` have just failed.
    pub fn failures(&self, direction: Direction) -> u8 {
        match (self.fault, direction) {
            (Some(Fault::SleepRefused | Fault::SleepUnconfirmed), Direction::Sleep)
            | (Some(Fault::WakeFailed), Direction::Wake) => self.in_a_row,
            _ => 0,
        }
    }

    /// The pause that is owed before the next transition in `direction`.
    pub fn pause(&self, device: &Device, direction: Direction) -> Duration {
        let Some(doublings) = self.failures(direction).checked_sub(1) else {
            return Duration::ZERO;
        };
        let pauses = match direction {
            Direction::Sleep => device.sleep_pauses(),
            Direction::Wake => device.back_off,
        };
        pauses.after(doublings)
    }

    /// How long to wait for it, with `extra` for how slow such transitions have lately been.
    pub fn timeout(&self, device: &Device, direction: Direction, extra: Duration) -> Duration {
        let Doubling { first, longest } = device.transition_timeout;
        let first = longest.min(first + extra);
        Doubling { first, longest }.after(self.failures(direction))
    }
}
