//! The link that carries images to the board.

use super::ImageSet;
use dpm_traits::Instant;

/// A message from the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reply {
    /// It has finished with the set of this number, which may now be forgotten.
    Confirmed(u32),
    /// It will not suspend now. A board that cannot say so is given up on after a timeout.
    StaysAwake,
}

/// A link to the board, such as Ethernet, USB or SPI. No method may block for long.
pub trait Transport {
    /// An image, or more likely a handle to its buffer.
    type Image;
    /// What the link can fail with.
    type Error;

    /// Starts to send `set` with its number. Its images are not released before the board confirms
    /// it, so a transfer may go on from copies of their handles.
    ///
    /// # Errors
    /// If that cannot be started.
    fn send<const N: usize>(
        &mut self,
        now: Instant,
        set: &ImageSet<Self::Image, N>,
    ) -> Result<(), Self::Error>;

    /// Moves the transfer on, and returns the board's next message, if any.
    ///
    /// # Errors
    /// If the link has failed.
    fn poll(&mut self, now: Instant) -> Result<Option<Reply>, Self::Error>;

    /// Gives up the transfer in progress, so that the next starts afresh.
    fn abort(&mut self);

    /// When to be polled at the latest. The default relies on an interrupt to cause a poll.
    fn poll_at(&self) -> Option<Instant> {
        None
    }
}
