//! Puts a power manager under any driver. The part sleeps between uses, and wakes for its callers.
//!
//! Most firmware depends on `dpm-rl`, which re-exports all of this beside the policies that learn.
//! Depend on this crate to use only `dpm-policies`, or a policy of your own. It is `no_std`, with no
//! heap and no panic.
//!
//! ```
//! use dpm_policies::FixedTimeout;
//! use dpm_runtime::{Clock, Error, Managed, Suspend};
//! use dpm_traits::{Device, Duration, PowerManager, checked};
//! use embassy_futures::select::{Either, select};
//! # struct Modem;
//! # impl Modem { async fn send(&mut self, _: &str) -> Result<(), ()> { Ok(()) } }
//! # impl Modem { async fn pulse_wake_pin(&mut self) -> Result<(), ()> { Ok(()) } }
//!
//! static MODEM: Device = checked!(Device::builder()
//!     .idle_watts(0.02).busy_watts(0.3).service_secs(0.1)
//!     .sleep_watts(1e-5).wake_secs(1.5).wake_joules(0.1)
//!     .build());
//!
//! impl Suspend for Modem {
//!     type Error = ();
//!     // In power saving mode (PSM) it stays registered with its network.
//!     async fn suspend(&mut self, _depth: u8) -> Result<(), ()> { self.send("AT+CPSMS=1").await }
//!     async fn resume(&mut self) -> Result<(), ()> { self.pulse_wake_pin().await }
//! }
//!
//! async fn report(modem: Modem, clock: impl Clock) -> Result<(), Error<()>> {
//!     let manager = PowerManager::new(&MODEM, FixedTimeout::break_even(&MODEM), clock.now());
//!     let modem = Managed::new(modem, manager, clock);
//!     let callers = async {
//!         // Wakes it now.
//!         _ = modem.get().await?.send("alarm").await;
//!         // Goes with the next wake, or makes one in time.
//!         _ = modem.get_within(Duration::from_secs(600)).await?.send("log").await;
//!         Ok(())
//!     };
//!     let Either::Second(outcome) = select(modem.run(), callers).await;
//!     outcome
//! }
//! # struct Stopped;
//! # impl Clock for Stopped {
//! #     fn now(&self) -> dpm_traits::Instant { dpm_traits::Instant::ZERO }
//! #     async fn wait_until(&self, _: dpm_traits::Instant) { core::future::pending().await }
//! # }
//! # embassy_futures::block_on(report(Modem, Stopped)).unwrap();
//! ```
//!
//! | to | use |
//! |---|---|
//! | manage an async driver | [`Managed`], with a [`Suspend`] and a [`Clock`] |
//! | manage one from a main loop or from interrupts | [`blocking`] |
//! | take locks, change the goal, read totals, save a snapshot | [`Control`] |
//! | power parts from a switched rail | `&rail` as the last argument of [`Managed::new`]; `LoadSwitch` |
//! | choose the mutex; find out who drains the battery; log each use | [`WithMutex`]; [`WithTotals`]; [`WithLog`] |
//! | manage a driver that has type states | [`ByValue`] |
//! | keep a whole board to one mean power or battery life | [`Budget`] |
//! | build another kind of `Managed`, or join plain managers | [`sans_io`], [`Tie`] |
//!
//! # Features
//!
//! - `embassy-time`: `EmbassyClock`.
//! - `embedded-hal`: a `Managed` has its driver's `SpiDevice` and `I2c`; and `LoadSwitch`.
//! - `embedded-io`: it has its driver's `Read` and `Write`.
//! - `embedded-storage`: `Managed::into_flash` gives it its driver's `NorFlash`.
//! - `defmt`: errors, totals and log lines implement `defmt::Format`.
//!
//! On a microcontroller, the firmware must provide a `critical-section`, as most HALs do. On Linux,
//! macOS and Windows, the crate uses `std`'s mutex and threads in its place.
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod asynch;
pub mod blocking;
mod budget;
mod consumer;
mod control;
mod driver;
#[cfg(feature = "embassy-time")]
mod embassy;
mod error;
#[cfg(any(
    feature = "embedded-hal",
    feature = "embedded-io",
    feature = "embedded-storage"
))]
mod forward;
mod guard;
mod host;
mod log_line;
mod options;
mod part;
mod settings;
#[cfg(feature = "embedded-hal")]
mod switch;
mod sync;
mod tie;
mod totals;

pub use asynch::{ByValue, Clock, Managed, Supply, Suspend};
pub use budget::Budget;
pub use consumer::Consumer;
pub use control::Control;
#[cfg(feature = "embassy-time")]
pub use embassy::EmbassyClock;
pub use error::{CallError, Error, RestartError};
#[cfg(feature = "embedded-storage")]
pub use forward::flash::ManagedFlash;
pub use guard::{Guard, Lock};
pub use log_line::LogLine;
pub use options::{WithLog, WithMutex, WithTotals};
pub use part::Holder;
#[cfg(feature = "embedded-hal")]
pub use switch::LoadSwitch;
pub use sync::{DefaultMutex, NoopMutex, RawMutex};
pub use tie::Tie;
pub use totals::Total;

pub mod sans_io {
    //! The state machine under both kinds of `Managed`, with no clock, no lock and no I/O.

    pub use crate::part::{Found, News, Order, Part, Place, Places, Refusal, Slot, Use, Work};
}
