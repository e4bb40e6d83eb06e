//! Critical sections for one core. An image names one with `critical_section::set_impl!`.

use crate::host::File;
use crate::meter::{start_ticks, ticks_between};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use cortex_m::peripheral::SYST;
use cortex_m::{interrupt, register::primask};

/// Masks interrupts, as a HAL's does.
pub struct Plain;

// SAFETY: there is one core, and the state says whether interrupts were on.
unsafe impl critical_section::Impl for Plain {
    unsafe fn acquire() -> bool {
        let were_on = primask::read().is_active();
        interrupt::disable();
        were_on
    }

    unsafe fn release(were_on: bool) {
        if were_on {
            // SAFETY: this ends the outermost section.
            unsafe { interrupt::enable() }
        }
    }
}

/// The same, and keeps the longest time for which they were masked.
pub struct Timed;

static MASKED_AT: AtomicU32 = AtomicU32::new(0);
static LONGEST: AtomicU32 = AtomicU32::new(0);

// SAFETY: it is `Plain`.
unsafe impl critical_section::Impl for Timed {
    // One copy of each, so that the meter adds little to an image's flash.
    #[inline(never)]
    unsafe fn acquire() -> bool {
        // SAFETY: the caller's.
        let were_on = unsafe { Plain::acquire() };
        if were_on {
            MASKED_AT.store(SYST::get_current(), Relaxed);
        }
        were_on
    }

    #[inline(never)]
    unsafe fn release(were_on: bool) {
        if were_on {
            let ticks = ticks_between(MASKED_AT.load(Relaxed), SYST::get_current());
            LONGEST.store(ticks.max(LONGEST.load(Relaxed)), Relaxed);
        }
        // SAFETY: the caller's.
        unsafe { Plain::release(were_on) }
    }
}

/// Starts the counter that [`Timed`] reads.
pub fn start() {
    start_ticks();
}

/// Writes `meter.bin` as a `Meter` would, with the longest section as its worst call.
pub fn report(stack_bytes: usize) {
    let mut file = File::create(c"meter.bin");
    for word in [0, 0, LONGEST.load(Relaxed), 0, stack_bytes as u32] {
        file.write(word.into());
    }
}
