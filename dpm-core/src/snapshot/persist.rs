//! What can be saved.

use super::error::{BufferTooSmall, SnapshotError};
use super::frame;
use super::reader::Reader;
use super::writer::Writer;

/// A policy, or a part of one, whose learning fits in a snapshot.
///
/// Numbers, this crate's types and short arrays of them can be saved as they are; a type of your own
/// needs serde's derives. `dpm_test::check_persist` finds state that was left out.
///
/// ```
/// use dpm_traits::Duration;
/// use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
///
/// struct Average {
///     margin: Duration,
///     mean_gap: Duration,
/// }
///
/// impl Persist for Average {
///     const MAX_BYTES: usize = max_bytes::<Duration>();
///
///     fn save(&self, out: &mut Writer<'_>) {
///         out.identity("average 1");
///         out.setting(&self.margin);
///         out.state(&self.mean_gap);
///     }
///
///     fn restore(&mut self, input: &mut Reader<'_>) {
///         input.state(&mut self.mean_gap);
///     }
/// }
/// ```
pub trait Persist {
    /// The most that [`save`](Self::save) writes: the [`max_bytes`] of each state, plus the
    /// `MAX_BYTES` of each part.
    const MAX_BYTES: usize;

    /// Writes an [identity](Writer::identity), any [settings](Writer::setting), and all the
    /// [state](Writer::state) that events change; then saves each part, such as an estimator.
    fn save(&self, out: &mut Writer<'_>);

    /// Reads each state, and restores each part, in the order of [`save`](Self::save).
    ///
    /// It is called twice. The first call is a trial in which `input` overwrites nothing, so that a
    /// refused snapshot changes nothing.
    fn restore(&mut self, input: &mut Reader<'_>);
}

impl<P: Persist + ?Sized> Persist for &mut P {
    const MAX_BYTES: usize = P::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        (**self).save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        (**self).restore(input);
    }
}

/// Writes a snapshot of something that has no manager, such as a board's budget, at the start of
/// `buffer`, and returns that part.
///
/// # Errors
/// If it does not fit, which cannot happen in [`OVERHEAD_BYTES`](super::OVERHEAD_BYTES) more than its `MAX_BYTES`.
pub fn save<'a>(it: &impl Persist, buffer: &'a mut [u8]) -> Result<&'a [u8], BufferTooSmall> {
    let body = buffer.get_mut(frame::HEADER_BYTES..).unwrap_or_default();
    let mut out = Writer::new(body, frame::VERSION);
    it.save(&mut out);
    let (body_bytes, prints) = out.finish(None);
    frame::seal(buffer, body_bytes, prints)
}

/// Restores what [`save`](save()) wrote.
///
/// # Errors
/// If the snapshot is torn, corrupt, or of something else. Nothing is changed.
pub fn restore(it: &mut impl Persist, snapshot: &[u8]) -> Result<(), SnapshotError> {
    let (format, saved, body) = frame::open(snapshot)?;
    let mut out = Writer::new(&mut [], format);
    it.save(&mut out);
    if saved.policy != out.finish(None).1.policy || saved.device != 0 {
        return Err(SnapshotError::OtherPolicy);
    }
    Reader::read(body, format, &mut |input| it.restore(input))
}

/// The most bytes that a `T` takes in a snapshot.
///
/// Numbers take as much as in memory. This allows for eight tags of options or enums that take no
/// memory, as in an `Option<bool>`; for a type with more, add a byte for each.
pub const fn max_bytes<T>() -> usize {
    size_of::<T>() + 8
}
