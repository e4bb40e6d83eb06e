//! What a [`PowerManager`](crate::PowerManager) lays on the state machine, a file to a layer.
//!
//! `memory` is what they all remember, and `stack` joins them to the machine. `bounds` and what it
//! calls are linked only into firmware whose device, limits or calls need them.

mod announcements;
mod back_off;
pub(crate) mod bounds;
mod clock;
mod holds;
pub(crate) mod locks;
pub(crate) mod memory;
mod retries;
mod stack;
pub(crate) mod totals;
