//! The examples, on their simulated chips.

mod flash;
mod lora;
mod manual;
mod sensors;

use dpm_test::{Executor, VirtualClock};
use dpm_traits::Duration;

/// Runs `future`, and lets no more time pass than it needs, to the millisecond.
fn run<T>(clock: &VirtualClock, future: impl Future<Output = T>) -> T {
    let mut output = None;
    let mut executor = Executor::new(clock);
    let task = executor.spawn(async { output = Some(future.await) });
    while !executor.has_ended(task) && clock.now().as_secs_f64() < 1000.0 {
        executor.run_for(Duration::from_millis(1)).unwrap();
    }
    drop(executor);
    output.expect("it ends within 1,000 s")
}
