//! Saving a manager with its policy, and carrying on from what was saved.

use super::format_1;
use super::power_manager::PowerManager;
use crate::layers::memory::Full;
use crate::snapshot::frame::{self, Fingerprints, HEADER_BYTES, OVERHEAD_BYTES};
use crate::snapshot::{BufferTooSmall, Persist, Reader, SnapshotError, Writer, max_bytes};
use crate::state::State;
use crate::status::{Flag, Record, Status};
use crate::{Device, Event, Instant, Policy};
use core::borrow::Borrow;

impl<P: Policy + Persist, D: Borrow<Device>> PowerManager<P, D> {
    /// A buffer of this many bytes holds any snapshot of this manager.
    pub const SNAPSHOT_BYTES: usize = OVERHEAD_BYTES + max_bytes::<Record<Full>>() + P::MAX_BYTES;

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
    /// A service that was in progress still is. A [`Driver`](crate::Driver) that did not start it
    /// offers its request again; without one, call [`interrupted`](Self::interrupted) for that.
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
        let Record { status, layers } = &self.0.record;
        let settings = (layers.limits, status.capacity, status.is(Flag::Unpowered));
        let (record, policy) = (&mut self.0.record, &mut self.0.policy);
        Reader::read(body, format, &mut |input| {
            if format == 1 {
                input.migrate(|saved: format_1::Saved| *record = saved.migrate());
            } else {
                input.state(&mut record.status);
                input.state(&mut record.layers);
            }
            policy.restore(input);
        })?;

        let Record { status, layers } = record;
        let is_unpowered;
        (layers.limits, status.capacity, is_unpowered) = settings;
        layers.reading = layers.reading.min(now);
        status.set(Flag::Unpowered, is_unpowered);
        status.set(Flag::Inherited, true);
        // What was saved may need any rule.
        self.link_rules();
        let has_changed = saved.settings != own.settings;
        if has_changed || is_unpowered || format == 1 || self.0.status().awaits_power() {
            self.0.record.status.set(Flag::Restricted, true);
            if has_changed {
                self.0.tell(Event::LimitsChanged);
            }
            self.follow_locks();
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
        self.0.enter(State::Idle);
        let Record { status, layers } = &mut self.0.record;
        layers.totals.end_waits(status.now, status.requests());
        let (capacity, is_unpowered) = (status.capacity, status.is(Flag::Unpowered));
        *status = Status::new(status.now);
        status.capacity = capacity;
        status.set(Flag::Unpowered, is_unpowered);
        *layers = Full {
            limits: layers.limits,
            totals: layers.totals.clone(),
            ..Full::new(now, status.now)
        };
        self.0.announce(Event::Awake { took: None });
        Ok(())
    }

    fn write(&self, body: &mut [u8], format: u8) -> (usize, Fingerprints) {
        let (Record { status, layers }, device) = (&self.0.record, self.device());
        let mut out = Writer::new(body, format);
        out.setting(&(layers.limits, status.capacity));
        out.setting(&(device.cycle_period, device.transition_timeout()));
        if let Some(back_off) = device.custom_back_off() {
            out.setting(&back_off);
        }
        if !device.is_ideal() {
            out.setting(&device.quirks);
        }
        out.state(status);
        out.state(layers);
        self.0.policy.save(&mut out);
        out.finish(device)
    }
}
