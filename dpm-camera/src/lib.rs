//! The camera station of Khan and Rinner's Section 3, as parts of a [`Driver`](dpm_traits::Driver).
//!
//! It is `no_std`, with no heap and no panic. For any other hardware, use `dpm-rl` instead.
//!
//! | in the paper | here | you supply |
//! |---|---|---|
//! | a smart camera detects an event, and triggers the others | [`Capture`], the requestor | an [`EventDetector`] and [`Cameras`] |
//! | their synchronised images wait on the smart camera | [`ImageSet`]s in a [`FixedQueue`](dpm_traits::FixedQueue) | |
//! | a processing board is suspended and woken | [`Board`], the provider | three [`Pins`] and a [`Transport`] |
//!
//! A set leaves the queue only once the board has confirmed it. If a confirmation is lost the set is
//! sent again, so the board must recognise a [number](ImageSet::number) that it has already done.
//!
//! ```
//! use dpm_camera::{Board, Cameras, Capture, EventDetector, ImageSet, Pins, Transport};
//! use dpm_traits::{Device, Driver, Duration, FixedQueue, Instant, Policy, PowerManager};
//! use embedded_hal::digital::{InputPin, OutputPin};
//!
//! fn station<C: Cameras>(
//!     device: &'static Device,
//!     policy: impl Policy,
//!     (detector, cameras): (impl EventDetector, C),
//!     pins: Pins<impl OutputPin, impl OutputPin, impl InputPin>,
//!     transport: impl Transport<Image = C::Image>,
//!     mut wait_for_interrupt_or: impl FnMut(Option<Instant>) -> Instant,
//! ) -> ! {
//!     let mut now = Instant::ZERO;
//!     let mut driver = Driver::new(
//!         Capture::new(detector, cameras, Duration::from_millis(500)),
//!         FixedQueue::<ImageSet<C::Image, 4>, 32>::new(), // 32 sets from 4 cameras
//!         Board::new(pins, transport, device),
//!         PowerManager::new(device, policy, now),
//!         now,
//!     );
//!     loop {
//!         if let Err(_error) = driver.poll(now) { /* log it; the driver will try again */ }
//!         now = wait_for_interrupt_or(driver.poll_at());
//!     }
//! }
//! ```
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod board;
mod capture;
mod countdown;
mod transport;

pub use board::{Board, BoardError, Pins, Timing};
pub use capture::{Cameras, Capture, CaptureError, EventDetector, Fate, Frame, ImageSet};
pub use transport::{Reply, Transport};
