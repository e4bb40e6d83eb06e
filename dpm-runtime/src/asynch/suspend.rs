//! How an async driver sleeps and wakes.

use core::fmt::Debug;

/// Puts a part to sleep, and wakes it.
///
/// # For implementers
///
/// Each future completes once the part has reached its new state, which it may be in already. An
/// error means that the part is as it was before.
///
/// A future is dropped unfinished if it outlasts the device's transition timeout, or if
/// [`run`](crate::Managed::run) is dropped. Either method may come next, so each must work from
/// wherever the other stopped. On a rail, `resume` must also expect a part that has lost power.
/// `dpm_test::check_suspend` tests an implementation on mock hardware.
///
/// # Another crate's driver
///
/// Rust lets you implement this trait for a foreign type only if a type of yours takes part. `Tag`
/// is for that, and has no other meaning: declare `struct Mine;`, and write
/// `impl Suspend<Mine> for TheirDriver`.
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
    fn suspend(&mut self, depth: u8) -> impl Future<Output = Result<(), Self::Error>>;

    /// Wakes.
    fn resume(&mut self) -> impl Future<Output = Result<(), Self::Error>>;
}
