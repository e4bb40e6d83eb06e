//! How a blocking driver sleeps and wakes.

use core::fmt::Debug;

/// Puts a part to sleep, and wakes it.
///
/// # For implementers
///
/// Each method returns once the part has reached its new state, which it may be in already. An error
/// means that the part is as it was before. Nothing can interrupt a blocking call, so one that can
/// hang must time itself out. On a rail, `resume` must expect a part that has lost power.
///
/// `Tag` is for another crate's driver, as in the [async trait](crate::Suspend#another-crates-driver).
pub trait Suspend<Tag = ()> {
    /// What the hardware can fail with.
    type Error: Debug;

    /// Whether the part is surely in its deepest state when `Managed` gets it, after any kind of reset.
    const STARTS_ASLEEP: bool = false;

    /// Whether it is surely awake then. With neither, its state is unknown: it is resumed before its
    /// first use, and suspended if it has none.
    const STARTS_AWAKE: bool = false;

    /// Whether the part is awake when it gets power. If so, set this: it is then suspended again
    /// whenever its rail comes on for another part.
    const WAKES_WITH_RAIL: bool = false;

    /// Enters the sleep state of this depth. Depth 0 is the one that draws the most.
    ///
    /// # Errors
    /// If the part stays as it was.
    fn suspend(&mut self, depth: u8) -> Result<(), Self::Error>;

    /// Wakes.
    ///
    /// # Errors
    /// If the part stays asleep.
    fn resume(&mut self) -> Result<(), Self::Error>;
}
