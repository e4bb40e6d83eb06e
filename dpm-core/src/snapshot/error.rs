//! Why a snapshot could not be saved or opened.

/// Why a snapshot was refused. The manager is unchanged, and can start afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SnapshotError {
    /// The bytes do not begin as a snapshot does. Erased flash gives this.
    #[error("this is not a snapshot")]
    NotASnapshot,
    /// It is in the format of this number, which this release cannot read.
    #[error("the snapshot is in format {0}, which this release cannot read")]
    Version(u8),
    /// It ends before its stated length.
    #[error("the snapshot is cut short")]
    Truncated,
    /// The checksum does not match.
    #[error("the snapshot is corrupt")]
    Corrupt,
    /// It was saved for a device with other figures.
    #[error("the snapshot is of another device")]
    OtherDevice,
    /// It was saved by another policy, or by one that lays its state out differently.
    #[error("the snapshot is of another policy")]
    OtherPolicy,
}

/// A snapshot did not fit in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[error("the snapshot needs a buffer of {needed} bytes")]
pub struct BufferTooSmall {
    /// The length of this snapshot. A later one may be longer, up to
    /// [`SNAPSHOT_BYTES`](crate::PowerManager::SNAPSHOT_BYTES).
    pub needed: usize,
}
