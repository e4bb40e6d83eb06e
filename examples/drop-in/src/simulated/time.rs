//! The board's timer, which any code can reach, as it can a HAL's.

use dpm_test::VirtualClock;
use dpm_traits::{Duration, Instant};
use embedded_hal::delay::DelayNs;
use std::cell::RefCell;

thread_local! {
    static CLOCK: RefCell<VirtualClock> = RefCell::default();
}

/// Makes `clock` the time of this thread's board.
pub fn start(clock: &VirtualClock) {
    CLOCK.set(clock.clone());
}

/// The present.
pub fn now() -> Instant {
    CLOCK.with_borrow(VirtualClock::now)
}

/// Completes after `micros` microseconds.
pub fn after_micros(micros: u64) -> impl Future<Output = ()> {
    CLOCK.with_borrow(|clock| clock.sleep(Duration::from_micros(micros)))
}

/// Returns after `micros` microseconds.
pub fn delay_micros(micros: u64) {
    CLOCK.with_borrow(|clock| clock.advance_to(clock.now() + Duration::from_micros(micros)));
}

/// A delay, blocking or async.
#[derive(Debug)]
pub struct Delay;

impl DelayNs for Delay {
    fn delay_ns(&mut self, nanos: u32) {
        delay_micros(nanos.div_ceil(1000).into());
    }
}

impl embedded_hal_async::delay::DelayNs for Delay {
    async fn delay_ns(&mut self, nanos: u32) {
        after_micros(nanos.div_ceil(1000).into()).await;
    }
}
