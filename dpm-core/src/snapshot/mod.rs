//! Saved state: a manager and its policy as bytes that outlive a reset.
//!
//! Call [`save`], and later [`resume`] or [`restart`] on a manager that you have made and
//! configured as usual. The bytes are the same on every platform. The rest of this module is for
//! those who write a policy or an estimator: see [`Persist`].
//!
//! | since the snapshot, this has changed | result |
//! |---|---|
//! | the goal, the limits, the queue's capacity, a policy's tuning | the new ones hold, and learning is kept |
//! | the device's powers, times or energies | [`SnapshotError::OtherDevice`] |
//! | the policy or its estimator | [`SnapshotError::OtherPolicy`] |
//! | the bytes | [`SnapshotError::Corrupt`], or another refusal |
//!
//! The checksum is a CRC-32. It detects accidents, not forgery.
//!
//! [`save`]: crate::PowerManager::save
//! [`resume`]: crate::PowerManager::resume
//! [`restart`]: crate::PowerManager::restart

pub mod array;
mod codec;
mod contents;
mod error;
pub(crate) mod frame;
mod persist;
mod reader;
mod writer;

pub use contents::Contents;
pub use error::{BufferTooSmall, SnapshotError};
pub use frame::OVERHEAD_BYTES;
pub use persist::{Persist, max_bytes, restore, save};
pub use reader::Reader;
pub use writer::Writer;
