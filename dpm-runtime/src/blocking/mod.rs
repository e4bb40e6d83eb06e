//! `Managed` for a plain main loop, or for tasks that interrupts run.
//!
//! [`get`](Managed::get) wakes the part there and then. Call [`poll`](Managed::poll) when its alarm
//! is due, and it puts the part to sleep.
//!
//! ```
//! use dpm_policies::FixedTimeout;
//! use dpm_runtime::blocking::{Managed, Suspend};
//! use dpm_traits::{Device, Duration, Instant, PowerManager, checked};
//!
//! static SENSOR: Device = checked!(Device::builder()
//!     .idle_watts(0.002).busy_watts(0.005).service_secs(0.001)
//!     .sleep_watts(1e-6).wake_secs(0.01).wake_joules(1e-4)
//!     .build());
//!
//! struct Sensor { is_on: bool }
//!
//! impl Suspend for Sensor {
//!     type Error = core::convert::Infallible;
//!     fn suspend(&mut self, _depth: u8) -> Result<(), Self::Error> { Ok(self.is_on = false) }
//!     fn resume(&mut self) -> Result<(), Self::Error> { Ok(self.is_on = true) }
//! }
//!
//! let now = core::cell::Cell::new(Instant::ZERO); // stands for your timer
//! let manager = PowerManager::new(&SENSOR, FixedTimeout::new(Duration::from_secs(1)), now.get());
//! let sensor = Managed::new(Sensor { is_on: true }, manager, || now.get());
//!
//! assert!(sensor.get()?.is_on);
//! while let Some(alarm) = sensor.poll() {
//!     now.set(alarm); // the processor sleeps until then
//! }
//! assert_eq!(now.get(), Instant::from_secs(1));
//! assert!(!sensor.into_inner().is_on);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod managed;
mod suspend;

pub use clock::{Clock, Supply};
pub use managed::{AnyManaged, Managed, Ticket};
pub use suspend::Suspend;
