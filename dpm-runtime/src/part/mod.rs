//! All that `Managed` decides, with no clock, no lock and no I/O.
//!
//! `state` has the [`Part`]. Each of the files after it adds the methods for one concern.

mod line;
mod link;
mod state;

mod callers;
mod locks;
mod orders;
mod rails;
mod restart;
mod transitions;

pub use callers::Use;
pub use line::{Place, Places, Refusal, Slot};
pub use link::{NEVER, News, Order};
pub use locks::Holder;
pub use state::{Found, Part};
pub use transitions::Work;
