//! A manager's snapshot, read without its policy.

use super::writer::fingerprint;
use super::{Reader, SnapshotError, frame};
use crate::device::Device;
use crate::record::{Full, released};
use crate::state::State;
use crate::stats::Stats;
use crate::time::Instant;

/// The manager's own part of a snapshot, for tools that do not know its policy.
#[derive(Clone, Debug)]
pub struct Contents<'a> {
    format: u8,
    is_of_device: bool,
    device: &'a Device,
    record: Full,
}

impl<'a> Contents<'a> {
    /// Reads a snapshot of any release, taking it to be of `device`.
    ///
    /// # Errors
    /// If it is torn or corrupt, or is not a manager's.
    pub fn of(snapshot: &[u8], device: &'a Device) -> Result<Self, SnapshotError> {
        let (format, prints, body) = frame::open(snapshot)?;
        let mut record = Full::new(Instant::ZERO, Instant::ZERO);
        let read = |input: &mut Reader<'_>| released::read(input, device, &mut record);
        if prints.device == 0 || !Reader::read_start(body, format, read) {
            return Err(SnapshotError::OtherPolicy);
        }
        Ok(Self {
            format,
            is_of_device: prints.device == fingerprint(device),
            device,
            record,
        })
    }

    /// The snapshot's format, counted from 1.
    pub fn format(&self) -> u8 {
        self.format
    }

    /// Whether it was saved for that device. If not, its times and counts hold, but not its energies.
    pub fn is_of_device(&self) -> bool {
        self.is_of_device
    }

    /// What the device was doing.
    pub fn state(&self) -> State {
        self.record.status.state
    }

    /// The totals.
    pub fn stats(&self) -> Stats<'_> {
        Stats {
            record: &self.record,
            device: self.device,
        }
    }
}
