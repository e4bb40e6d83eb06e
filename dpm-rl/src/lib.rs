//! Learns when a part should sleep and wake, in under two kilobytes of RAM.
//!
//! Describe the part, state a goal, and wrap its driver in [`Managed`]. The crate is `no_std`, with no
//! heap and no panic. It re-exports `dpm-traits` and `dpm-runtime`, so it is the only dependency that
//! firmware needs. For a fixed or classic policy, use `dpm-policies` instead.
//!
//! ```
//! use dpm_rl::{Clock, Device, Duration, Error, Goal, Managed, PowerManager, ShadowQ, Suspend, checked};
//!
//! static MODEM: Device = checked!(Device::builder()
//!     .idle_watts(0.02).busy_watts(0.3).service_secs(0.2)
//!     .sleep_watts(10e-6).wake_secs(1.5).wake_joules(0.2)
//!     .build());
//! const GOAL: Goal = checked!(Goal::price(1e-3)); // A second of waiting is worth 1 mJ.
//!
//! struct Modem; // Your driver.
//! impl Modem {
//!     async fn send(&mut self, _text: &str) {}
//!     async fn enter_psm(&mut self) {} // LTE's power saving mode, in which it stays registered.
//!     async fn leave_psm(&mut self) {}
//! }
//!
//! impl Suspend for Modem {
//!     type Error = ();
//!     async fn suspend(&mut self, _depth: u8) -> Result<(), ()> { Ok(self.enter_psm().await) }
//!     async fn resume(&mut self) -> Result<(), ()> { Ok(self.leave_psm().await) }
//! }
//!
//! // The clock is `EmbassyClock`, or your executor's. One task awaits `modem.run()`.
//! fn manage<C: Clock>(driver: Modem, clock: C) -> Managed<Modem, ShadowQ, C> {
//!     let manager = PowerManager::new(&MODEM, ShadowQ::new(&MODEM, GOAL), clock.now());
//!     Managed::new(driver, manager, clock)
//! }
//!
//! async fn report(modem: &Managed<Modem, ShadowQ, impl Clock>) -> Result<(), Error<()>> {
//!     modem.get().await?.send("alarm").await; // Wakes it now.
//!     let ten_minutes = Duration::from_secs(600);
//!     modem.get_within(ten_minutes).await?.send("log").await; // Goes with the next wake, or makes one in time.
//!     Ok(())
//! }
//! ```
//!
//! In an event loop of your own, report what happens and obey the commands:
//!
//! ```
//! use dpm_rl::{Command, Device, Goal, Instant, PowerManager, ShadowQ, checked};
//!
//! static RADIO: Device = checked!(Device::builder()
//!     .idle_watts(0.96e-3).busy_watts(34e-3).service_secs(0.5e-3)
//!     .sleep_watts(2.7e-6).wake_secs(1.6e-3).wake_joules(4.9e-6)
//!     .build());
//! // A second of waiting is worth 0.1 mJ. A mean latency or a mean power can be the goal instead.
//! const GOAL: Goal = checked!(Goal::price(0.1e-3));
//!
//! let mut manager = PowerManager::new(&RADIO, ShadowQ::new(&RADIO, GOAL), Instant::ZERO);
//! for millis in 0..60_000 {
//!     let now = Instant::from_millis(millis); // Your clock.
//!     if millis % 500 == 0 {
//!         manager.request(now).unwrap(); // A packet is ready.
//!     }
//!     match manager.poll(now) {
//!         Some(Command::Serve) => manager.served(now),    // Send it, then say so.
//!         Some(Command::Sleep(_)) => manager.asleep(now), // Power down, then say so.
//!         Some(Command::Wake) => manager.awake(now),      // Power up, then say so.
//!         None => {} // Nothing is due before `manager.poll_at()`, or the next packet.
//!     }
//! }
//! assert_eq!(manager.stats().served(), 120);
//! assert!(manager.stats().total_joules() < 0.05 * 60.0 * 0.96e-3); // Under 5% of staying idle.
//! ```
//!
//! | to | read |
//! |---|---|
//! | wrap a blocking driver, switch a rail, or keep a board to one power | [`blocking`], [`Managed`], [`Budget`] |
//! | put it in your event loop | the [porting guide](guide::porting) |
//! | pick a goal, limits and a policy | the [guide to choosing](guide::choosing) |
//! | describe the hardware | [`DeviceBuilder`] |
//! | batch requests, cap their wait, or spare a part that wears | [`Limits`] |
//! | keep what was learned across a reset | [`snapshot`] |
//! | see what it would save on your own log | `cargo install dpm-sim`, then `dpm compare` |
//!
//! # Features
//!
//! | feature | adds | which |
//! |---|---|---|
//! | `shadow-q` (default) | `ShadowQ` | is the learner to start with: it has nothing to tune |
//! | `oltp` (default) | `Oltp` | is Khan and Rinner's Q-learning of timeouts |
//! | `oapp` (default) | `Oapp` | moves that learner's weight to hold a mean latency or power |
//! | `ann` (default) | `GapPredictor`, `GapClassifier` | are neural workload estimators for those |
//! | `timeout-n` | `TimeoutN` | is the same authors' earlier learner |
//! | `embedded-hal` (default) | `LoadSwitch` | is a rail behind one pin; and a [`Managed`] has its driver's `SpiDevice` and `I2c` |
//! | `embedded-io` (default) | | gives a [`Managed`] its driver's `Read` and `Write` |
//! | `embedded-storage` (default) | `ManagedFlash` | has its driver's `NorFlash` |
//! | `embassy-time` | `EmbassyClock` | is the clock of a [`Managed`] under embassy |
//! | `defmt` | | implements `defmt::Format` for public types |
//!
//! A feature that you do not use costs no flash.
#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(any(doc, doctest))]
pub mod guide {
    //! Longer reading. There is no code here.

    #[doc = include_str!("../guide/choosing.md")]
    pub mod choosing {}
    #[doc = include_str!("../guide/porting.md")]
    pub mod porting {}
}
#[cfg(feature = "shadow-q")]
mod forecast;
#[cfg(feature = "shadow-q")]
pub use forecast::{Forecast, Timer, TimerFinder, Timers};
#[cfg(feature = "shadow-q")]
mod shadow_q;
#[cfg(feature = "shadow-q")]
pub use shadow_q::{Explanation, NoForecast, Rule, Saving, ShadowQ, Shortfall};
#[cfg(any(feature = "oltp", feature = "timeout-n"))]
mod timeout_learning;

#[cfg(feature = "ann")]
pub use dpm_ann::{GapClassifier, GapPredictor};
pub use dpm_runtime::*;
pub use dpm_traits::*;
#[cfg(any(feature = "oltp", feature = "timeout-n"))]
pub use timeout_learning::*;
