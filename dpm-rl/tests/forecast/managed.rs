//! Through `Managed`, as firmware uses it.

use crate::*;
use dpm_rl::{Instant, PowerManager, Source};
use dpm_runtime::blocking::{Managed, Suspend};
use std::cell::Cell;

/// A disk whose transitions take their stated time.
struct Disk<'a>(&'a Cell<Instant>);

impl Suspend for Disk<'_> {
    type Error = std::convert::Infallible;
    const STARTS_AWAKE: bool = true;

    fn suspend(&mut self, depth: u8) -> Result<(), Self::Error> {
        self.0
            .set(self.0.get() + DISK.sleep_state(depth).entry.time);
        Ok(())
    }

    fn resume(&mut self) -> Result<(), Self::Error> {
        self.0.set(self.0.get() + DISK.sleep_state(0).wake.time);
        Ok(())
    }
}

#[test]
fn callers_on_timers_find_the_part_awake_though_it_mostly_sleeps() {
    let now = Cell::new(Instant::ZERO);
    let manager = PowerManager::new(&DISK, forecast::<8>(&DISK, DEAR), now.get());
    let disk = Managed::new(Disk(&now), manager, || now.get());
    let arrivals = three_timers(24.0).sorted();
    let mut waited = Duration::ZERO;
    for &(at, source) in &arrivals {
        let due = Instant::ZERO + secs(at);
        while let Some(alarm) = disk.poll().filter(|&alarm| alarm < due) {
            now.set(now.get().max(alarm));
        }
        now.set(now.get().max(due));
        drop(disk.get_from(Source::new(source)).unwrap());
        waited += now.get() - due;
    }

    let manager = disk.manager();
    let mean_wait = waited.as_secs_f64() / arrivals.len() as f64;
    assert!(mean_wait < 0.2, "{mean_wait} s");
    let watts = manager.stats().total_joules() / manager.stats().elapsed().as_secs_f64();
    assert!(watts < 0.85, "{watts} W");
    let timers = manager.policy().explain(&manager.context()).timers;
    assert_eq!(periods(timers.iter()), [60, 97, 301]);
}
