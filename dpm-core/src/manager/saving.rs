//! Saving a manager with its policy, and carrying on from what was saved.

use super::PowerManager;
use super::record::Record;
use crate::snapshot::frame::{self, Fingerprints, HEADER_BYTES, OVERHEAD_BYTES};
use crate::snapshot::{BufferTooSmall, Persist, Reader, SnapshotError, Writer, max_bytes};
use crate::{Device, Event, Instant, Policy};
use core::borrow::Borrow;

impl<P: Policy + Persist, D: Borrow<Device>> PowerManager<P, D> {
    /// A buffer of this many bytes holds any snapshot of this manager.
    pub const SNAPSHOT_BYTES: usize = OVERHEAD_BYTES + max_bytes::<Record>() + P::MAX_BYTES;

    /// Writes a [snapshot](crate::snapshot) at the start of `buffer`, and returns that part.
    ///
    /// # Errors
    /// If it does not fit, which cannot happen in [`SNAPSHOT_BYTES`](Self::SNAPSHOT_BYTES).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], BufferTooSmall> {
        let (body_bytes, prints) = self.write(
            buffer.get_mut(HEADER_BYTES..).unwrap_or_default(),
            frame::VERSION,
        );
        frame::seal(buffer, body_bytes, prints)
    }

    /// Carries on exactly where `snapshot` was saved, with its pending requests, locks and
    /// deadlines. Use it when the device and the queue have outlived the manager's RAM.
    ///
    /// The goal, the limits and the capacity stay as this manager has them, so set those first.
    /// Bytes after the end of the snapshot are ignored.
    ///
    /// If the clock has run on, the time since the snapshot has passed as usual. If `now` is before
    /// it, the clock is taken to have been reset. If you know how long you were away, follow with
    /// [`rebase`](Self::rebase).
    ///
    /// # Errors
    /// If the snapshot is torn, corrupt, or of another device or policy. Nothing is changed.
    pub fn resume(&mut self, now: Instant, snapshot: &[u8]) -> Result<(), SnapshotError> {
        let (format, saved, body) = frame::open(snapshot)?;
        let (_, own) = self.write(&mut [], format);
        if saved.device != own.device {
            return Err(SnapshotError::OtherDevice);
        }
        if saved.policy != own.policy {
            return Err(SnapshotError::OtherPolicy);
        }
        let (limits, capacity) = (self.record.limits, self.record.capacity);
        Reader::read(body, format, &mut |input| {
            input.state(&mut self.record);
            self.policy.restore(input);
        })?;
        (self.record.limits, self.record.capacity) = (limits, capacity);
        self.record.reading = self.record.reading.min(now);
        if saved.settings != own.settings {
            self.tell(Event::LimitsChanged);
            self.reconsider();
        }
        Ok(())
    }

    /// Takes the learning and the totals from `snapshot`, and otherwise starts as
    /// [`new`](Self::new) does: idle, with no request, no lock and an empty cycle budget.
    ///
    /// Use it after a reset, when the snapshot may be hours old and whoever held its locks is gone.
    /// The time since it was saved is not counted.
    ///
    /// # Errors
    /// As for [`resume`](Self::resume).
    pub fn restart(&mut self, now: Instant, snapshot: &[u8]) -> Result<(), SnapshotError> {
        self.resume(now, snapshot)?;
        self.record.restart(now);
        self.announce(Event::Awake { took: None });
        Ok(())
    }

    fn write(&self, body: &mut [u8], format: u8) -> (usize, Fingerprints) {
        let (record, device) = (&self.record, self.device());
        let mut out = Writer::new(body, format);
        out.setting(&(record.limits, record.capacity));
        out.setting(&(device.cycle_period, device.transition_timeout()));
        out.state(record);
        self.policy.save(&mut out);
        out.finish(device)
    }
}
