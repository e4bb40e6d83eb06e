//! A controller as integers that can stay in flash.

use crate::figures::Figures;
use dpm_traits::{ConfigError, Device, Duration};
use serde::{Deserialize, Serialize};

/// In a row's word: while nothing happens, no step from here can change what the device does.
pub(crate) const SETTLED: u16 = 1 << 15;
/// Rows for the steps slept through: about 1, 3, 6, 12, … of them.
pub(crate) const SLEEP_LENGTHS: usize = 12;

/// What the device is doing, as a controller sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Awake,
    Entering,
    Asleep,
    Waking,
}

/// What a controller's slots, observations and sleep mean on a real device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Layout {
    #[serde(rename = "slot_us")]
    pub slot: Duration,
    /// A longer queue is seen as this long.
    pub queue: u8,
    pub depth: u8,
}

impl Layout {
    /// To stay awake, or to sleep until 1, 2, … `queue` requests wait.
    #[cfg(feature = "solve")]
    pub fn actions(&self) -> usize {
        usize::from(self.queue) + 1
    }

    /// `arrivals` are those of the last slot, seen as none, one or more.
    #[inline]
    pub fn observation(&self, mode: Mode, pending: u32, arrivals: u8) -> usize {
        let queue = pending.min(self.queue.into()) as usize;
        (queue * 4 + mode as usize) * 3 + usize::from(arrivals.min(2))
    }

    #[inline]
    pub fn observations(&self) -> usize {
        (usize::from(self.queue) + 1) * 4 * 3
    }
}

/// A controller for [`ControllerPolicy`](crate::ControllerPolicy), as `dpm solve --rust` writes it.
///
/// Its probabilities are in steps of 1/65,536. `W` holds its words: a slice in flash, or a `Vec`
/// on a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ControllerTable<W = &'static [u16]> {
    pub(crate) layout: Layout,
    pub(crate) nodes: u8,
    pub(crate) start_node: u8,
    /// The [checksum](Figures::checksum) of the device, or zero if none is recorded.
    pub(crate) device: u32,
    /// First each node's action. Then one word for each row and node: [`SETTLED`], and where its
    /// list starts. A list is pairs of the highest draw that picks a node, and that node.
    pub(crate) words: W,
}

impl<W> ControllerTable<W> {
    /// Version 1 of the table's format, for generated code. Wrong numbers give a poor controller,
    /// but never a panic, and the manager's limits still hold.
    pub const fn v1(
        slot_us: u64,
        queue: u8,
        depth: u8,
        nodes: u8,
        start_node: u8,
        words: W,
    ) -> Self {
        let layout = Layout {
            slot: Duration::from_micros(slot_us),
            queue,
            depth,
        };
        Self {
            layout,
            nodes,
            start_node,
            device: 0,
            words,
        }
    }

    /// Records a checksum of the device that the controller was solved for, for generated code.
    #[must_use]
    pub const fn solved_for(mut self, checksum: u32) -> Self {
        self.device = checksum;
        self
    }

    /// Checks that the controller was solved for `device`. A table that records no device passes.
    ///
    /// # Errors
    /// If a power, a time or an energy that it was solved with is not the device's.
    pub fn check_device(&self, device: &Device) -> Result<(), ConfigError> {
        let figures = Figures::new(device, self.layout.depth);
        if self.device == 0 || figures.is_ok_and(|figures| figures.checksum() == self.device) {
            Ok(())
        } else {
            let problem = "is not the one that this controller was solved for";
            Err(ConfigError::new("device", problem))
        }
    }

    /// The time between two steps.
    pub const fn slot(&self) -> Duration {
        self.layout.slot
    }
}

impl<W: AsRef<[u16]>> ControllerTable<W> {
    /// 0 stays awake. Any other number sleeps, until that many requests wait.
    #[inline]
    pub(crate) fn action(&self, node: u8) -> u16 {
        self.words
            .as_ref()
            .get(usize::from(node))
            .copied()
            .unwrap_or(0)
    }

    #[inline]
    fn word(&self, row: usize, node: u8) -> u16 {
        let index = (row + 1) * usize::from(self.nodes) + usize::from(node);
        self.words.as_ref().get(index).copied().unwrap_or(SETTLED)
    }

    #[inline]
    pub(crate) fn is_settled(&self, row: usize, node: u8) -> bool {
        self.word(row, node) & SETTLED != 0
    }

    /// The node after `node`, given a uniform `draw`.
    #[inline]
    pub(crate) fn next(&self, row: usize, node: u8, draw: u16) -> u8 {
        let mut list = self
            .words
            .as_ref()
            .get(usize::from(self.word(row, node) & !SETTLED)..)
            .unwrap_or_default();
        while let [highest, next, rest @ ..] = list {
            if draw <= *highest {
                return *next as u8;
            }
            list = rest;
        }
        node
    }
}
