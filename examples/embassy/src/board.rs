//! What a HAL and a sensor would provide: embassy's time, and an interrupt on motion.
//!
//! Each tick skips to the next thing that is due, so times are exact and can be compared with the
//! simulator's.

use core::cell::RefCell;
use core::task::Waker;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use critical_section::Mutex;
use embassy_time_queue_utils::Queue;
use panic_semihosting as _;

/// Long enough for all that one tick causes, printing included.
const CYCLES_PER_TICK: u32 = 160_000;

struct State {
    micros: u64,
    timers: Queue,
    motions: u64,
    next_motion: u64,
    on_motion: fn(),
}

struct Board(Mutex<RefCell<State>>);

embassy_time_driver::time_driver_impl!(static BOARD: Board = Board(Mutex::new(RefCell::new(
    State { micros: 0, timers: Queue::new(), motions: 0, next_motion: 7_000_001, on_motion: || {} }
))));

impl embassy_time_driver::Driver for Board {
    fn now(&self) -> u64 {
        critical_section::with(|cs| self.0.borrow_ref(cs).micros)
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        critical_section::with(|cs| {
            let state = &mut *self.0.borrow_ref_mut(cs);
            state.timers.schedule_wake(at, waker);
            state.timers.next_expiration(state.micros);
        });
    }
}

impl State {
    /// Synthetic motion: threes that are seconds apart, with minutes between them.
    fn sense(&mut self) {
        if self.micros == self.next_motion {
            (self.on_motion)();
            self.motions += 1;
            let spread_millis = if self.motions.is_multiple_of(3) {
                600_011
            } else {
                20_011
            };
            self.next_motion += 1000 * (2000 + self.motions * 104_729 % spread_millis);
        }
    }
}

pub fn start(on_motion: fn()) {
    critical_section::with(|cs| BOARD.0.borrow_ref_mut(cs).on_motion = on_motion);
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CYCLES_PER_TICK - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

#[exception]
fn SysTick() {
    critical_section::with(|cs| {
        let state = &mut *BOARD.0.borrow_ref_mut(cs);
        state.micros = state
            .timers
            .next_expiration(state.micros)
            .min(state.next_motion);
        state.timers.next_expiration(state.micros);
        state.sense();
    });
}
