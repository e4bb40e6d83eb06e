//! Saving a manager with its policy, and carrying on from what was saved.

use super::power_manager::PowerManager;
use crate::device::Device;
use crate::event::Event;
use crate::policy::Policy;
use crate::record::{Full, released};
use crate::snapshot::frame::{self, Fingerprints, HEADER_BYTES};
use crate::snapshot::{
    BufferTooSmall, OVERHEAD_BYTES, Persist, Reader, SnapshotError, Writer, max_bytes,
};
use crate::state::State;
use crate::time::Instant;
use core::borrow::Borrow;

impl<P: Policy + Persist + ?Sized, D: Borrow<Device>> PowerManager<P, D> {
    /// A buffer of this many bytes holds any snapshot of this manager.
    pub const SNAPSHOT_BYTES: usize = OVERHEAD_BYTES + max_bytes::<Full>() + P::MAX_BYTES;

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
        let (record, device, policy) = (&mut self.record, self.device.borrow(), &mut self.policy);
        let (settings, was_off) = (record.settings, record.is_off);
        Reader::read(body, format, &mut |input| {
            released::read(input, device, record);
            policy.restore(input);
        })?;

        (record.settings, record.reading) = (settings, record.reading.min(now));
        record.is_service_inherited = true;
        if was_off && record.resting.is_some() {
            (record.is_off, record.is_cold) = (true, true);
        }
        let has_changed = saved.settings != own.settings;
        if has_changed {
            self.tell(Event::LimitsChanged);
        }
        if has_changed || format != frame::VERSION {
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
        let (is_off, is_cold) = (self.record.is_off, self.record.is_cold);
        self.resume(now, snapshot)?;
        let record = &mut self.record;
        record.enter(self.device.borrow(), State::Idle);
        *record = Full {
            is_off,
            is_cold,
            settings: record.settings,
            totals: record.totals.clone(),
            entry_overrun: record.entry_overrun,
            wake_overrun: record.wake_overrun,
            ..Full::new(now, record.status.now)
        };
        self.announce(Event::Awake { took: None });
        Ok(())
    }

    fn write(&self, body: &mut [u8], format: u8) -> (usize, Fingerprints) {
        let (settings, device) = (&self.record.settings, self.device());
        let mut out = Writer::new(body, format);
        out.setting(&(settings.limits, settings.capacity, settings.wake_penalty));
        out.setting(&(settings.is_powered, settings.may_wake));
        out.setting(&(device.cycle_period, device.transition_timeout()));
        out.setting(&(device.custom_back_off(), device.tail()));
        for (depth, state) in device.depths().zip(device.sleep_states()) {
            out.setting(&(state.min_time, state.upkeep, state.refresh));
            device.late_wakes(depth).for_each(|late| out.setting(late));
        }
        out.state(&self.record);
        self.policy.save(&mut out);
        out.finish(Some(device))
    }
}
