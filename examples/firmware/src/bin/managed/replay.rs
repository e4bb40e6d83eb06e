//! The main loop: one caller that uses the board for each arrival of a trace, and an alarm.

use crate::board::{self, ENTRY, RESUMED, SERVICE, SUSPENDED, WAKE};
use core::hint::black_box;
use dpm_firmware::host::File;
use dpm_firmware::meter::{Meter, stack_depth};
use dpm_firmware::replay::Board;
use dpm_traits::Instant;

/// Implementations are never inlined, so that each is a call that can be timed.
pub trait Firmware {
    /// Gets the driver, serves one request, and drops the guard.
    fn call(&mut self);

    /// Does what is due, and returns when to do so again.
    fn poll(&mut self) -> Option<Instant>;
}

/// Replays `trace.bin` and writes `timeline.bin`, as `dpm_firmware::replay` does.
#[inline(never)]
pub fn measure(firmware: &mut impl Firmware, ram_bytes: usize) {
    // Hides the device and the limits from the optimiser, as a `static` would.
    let firmware = black_box(firmware);
    let mut meter = Meter::start();
    let stack_bytes = stack_depth(|| replay(firmware, &mut meter));
    meter.report(ram_bytes, stack_bytes);
}

#[inline(always)]
fn replay(firmware: &mut impl Firmware, meter: &mut Meter) {
    let (mut trace, mut timeline) = (File::open(c"trace.bin"), File::create(c"timeline.bin"));
    let mut log = |time: Instant, state: Board| {
        timeline.write(time.as_micros());
        timeline.write(state as u64);
    };
    while let Some(arrival) = trace.read().map(Instant::from_micros) {
        // Like firmware, it polls once there is nothing else to do, and then at the alarm.
        while board::now() < arrival {
            let now = board::now();
            let alarm = meter.time(|| firmware.poll());
            if board::take_transition() == SUSPENDED {
                log(now, Board::Entering);
                log(now + ENTRY, Board::Asleep);
            }
            let next = alarm.map_or(arrival, |alarm| alarm.min(arrival));
            board::set_now(next.max(board::now()));
        }
        let now = board::now();
        meter.time(|| firmware.call());
        if board::take_transition() == RESUMED {
            log(now, Board::Waking);
            log(now + WAKE, Board::Idle);
        }
        log(board::now() - SERVICE, Board::Busy);
        log(board::now(), Board::Idle);
    }
}

/// Does nothing, in a way that keeps all the code around it in the image.
pub struct Absent;

impl Firmware for Absent {
    #[inline(never)]
    fn call(&mut self) {
        board::Camera.serve();
    }

    #[inline(never)]
    fn poll(&mut self) -> Option<Instant> {
        _ = board::Camera.change(black_box(0), ENTRY);
        black_box(None)
    }
}
