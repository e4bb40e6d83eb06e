//! What a policy saves itself into.

use super::codec::encode;
use super::frame::{CRC, Fingerprints};
use crate::device::Device;
use crc::{Digest, NoTable};
use serde::Serialize;

type Checksum = Digest<'static, u32, NoTable>;

/// Takes a policy's identity, settings and state. Only the state takes space.
pub struct Writer<'a> {
    format: u8,
    body: &'a mut [u8],
    /// Counts on past the end of `body`, to tell how much was needed.
    written: usize,
    identity: Checksum,
    settings: Checksum,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(body: &'a mut [u8], format: u8) -> Self {
        Self {
            format,
            body,
            written: 0,
            identity: CRC.digest(),
            settings: CRC.digest(),
        }
    }

    /// The format that an identity is asked for: that of the snapshot being opened, or else the
    /// present one. A policy whose state has changed since then gives the identity that it had.
    pub fn format(&self) -> u8 {
        self.format
    }

    /// Adds to what must be equal for the state to make sense: a name with a version that you
    /// raise when the state's layout or meaning changes, and any sizes or tables that it indexes.
    pub fn identity(&mut self, value: &(impl Serialize + ?Sized)) {
        encode(value, &mut |bytes| self.identity.update(bytes));
    }

    /// Notes a constant that may change without voiding the state, such as a goal.
    ///
    /// It is not restored. If it differs on resuming, the policy is sent
    /// [`Event::LimitsChanged`](crate::Event::LimitsChanged) and asked afresh.
    pub fn setting(&mut self, value: &(impl Serialize + ?Sized)) {
        encode(value, &mut |bytes| self.settings.update(bytes));
    }

    /// Stores `value`, for [`Reader::state`](super::Reader::state).
    ///
    /// It must be plain data: numbers, and options, enums, structs and sequences of them.
    pub fn state(&mut self, value: &impl Serialize) {
        encode(value, &mut |bytes| {
            let free = self.body.get_mut(self.written..).unwrap_or_default();
            free.iter_mut()
                .zip(bytes)
                .for_each(|(to, from)| *to = *from);
            self.written = self.written.saturating_add(bytes.len());
        });
    }

    /// The length of the body, and the fingerprints.
    pub(crate) fn finish(self, device: Option<&Device>) -> (usize, Fingerprints) {
        let prints = Fingerprints {
            device: device.map_or(0, fingerprint),
            policy: self.identity.finalize(),
            settings: self.settings.finalize(),
        };
        (self.written, prints)
    }
}

impl core::fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Writer").finish_non_exhaustive()
    }
}

/// Covers the power model. The rating and the timeout are settings.
pub(crate) fn fingerprint(device: &Device) -> u32 {
    let mut checksum = CRC.digest();
    let mut add = |bytes: &[u8]| checksum.update(bytes);
    let awake = (device.idle_power(), device.busy_power());
    encode(
        &(awake, device.service_time(), device.deepens_asleep()),
        &mut add,
    );
    for state in device.sleep_states() {
        let (entry, wake) = (state.entry, state.wake);
        encode(
            &(
                state.power,
                entry.time,
                entry.energy,
                wake.time,
                wake.energy,
            ),
            &mut add,
        );
    }
    checksum.finalize()
}
