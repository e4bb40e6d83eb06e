//! Instructions, counted with SysTick, and the depth of the stack.

use crate::host::File;
use core::hint::black_box;
use cortex_m::peripheral::{SYST, syst::SystClkSource};

const COUNTER_MASK: u32 = 0x00ff_ffff;
const PAINT: u32 = 0x5ca1_ab1e;

/// Times calls. Under QEMU's `-icount`, SysTick advances by a fixed amount with each instruction.
#[derive(Default)]
pub struct Meter {
    calls: u32,
    ticks: u64,
    worst_ticks: u32,
}

impl Meter {
    /// Starts SysTick.
    pub fn start() -> Self {
        start_ticks();
        Self::default()
    }

    /// Times `call`, with the passing of its arguments. It must be a function that is never
    /// inlined, or the compiler may move its work out from between the two readings.
    #[inline(always)]
    pub fn time<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let start = SYST::get_current();
        let result = call();
        self.add(start, SYST::get_current());
        black_box(result)
    }

    #[inline(never)]
    fn add(&mut self, start: u32, end: u32) {
        let ticks = ticks_between(start, end);
        self.calls += 1;
        self.ticks += u64::from(ticks);
        self.worst_ticks = self.worst_ticks.max(ticks);
    }

    /// Writes `meter.bin`: the calls, their ticks, the worst one's, then these two sizes.
    pub fn report(&self, ram_bytes: usize, stack_bytes: usize) {
        let mut file = File::create(c"meter.bin");
        file.write(self.calls.into());
        file.write(self.ticks);
        file.write(self.worst_ticks.into());
        file.write(ram_bytes as u64);
        file.write(stack_bytes as u64);
    }
}

pub(crate) fn start_ticks() {
    // SAFETY: an image that uses a meter has no other use for SysTick.
    let mut systick = unsafe { cortex_m::Peripherals::steal() }.SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(COUNTER_MASK);
    systick.clear_current();
    systick.enable_counter();
}

pub(crate) fn ticks_between(start: u32, end: u32) -> u32 {
    start.wrapping_sub(end) & COUNTER_MASK
}

/// Paints the free stack, runs `work`, and returns how far below the caller's frame it reached.
#[inline(always)]
pub fn stack_depth(work: impl FnOnce()) -> usize {
    let top = cortex_m::register::msp::read() as usize;
    let free = || (cortex_m_rt::heap_start() as usize..top).step_by(4);
    for address in free() {
        // SAFETY: this is RAM between the statics and the stack pointer, and no interrupt is on.
        unsafe { (address as *mut u32).write_volatile(PAINT) };
    }
    work();
    // SAFETY: as above.
    let is_used = |&address: &usize| unsafe { (address as *const u32).read_volatile() } != PAINT;
    free().find(is_used).map_or(0, |lowest| top - lowest)
}
