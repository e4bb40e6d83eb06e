//! Links the camera adapter, the driver and the queue with panics forbidden. It is never run: the
//! optimiser must take its hardware to answer anything at any time.
#![no_std]
#![no_main]

use core::hint::black_box;
use dpm_camera::{
    Board, Cameras, Capture, EventDetector, Fate, Frame, ImageSet, Pins, Reply, Transport,
};
use dpm_traits::{Context, Driver, Duration, FixedQueue, Instant, Policy, Priority, Sleep};
use embedded_hal::digital::{ErrorKind, ErrorType, InputPin, OutputPin};

dpm_firmware::forbid_panics!();

#[cortex_m_rt::entry]
fn main() -> ! {
    let manager = every_policy::manager(Opaque);
    let pins = Pins {
        wake: Opaque,
        suspend: Opaque,
        ready: Opaque,
    };
    let mut driver = Driver::new(
        Capture::new(Opaque, Opaque, black_box(Duration::ZERO)),
        FixedQueue::<ImageSet<u8, 4>, 12>::new(),
        Board::new(pins, Opaque, manager.device()),
        manager,
        Instant::ZERO,
    );
    loop {
        _ = black_box((driver.poll(black_box(Instant::ZERO)), driver.poll_at()));
    }
}

struct Opaque;

impl Policy for Opaque {
    fn sleep(&self, _: &Context<'_>) -> Option<Sleep> {
        black_box(None)
    }
}

impl ErrorType for Opaque {
    type Error = ErrorKind;
}

impl OutputPin for Opaque {
    fn set_low(&mut self) -> Result<(), ErrorKind> {
        black_box(Ok(()))
    }

    fn set_high(&mut self) -> Result<(), ErrorKind> {
        black_box(Ok(()))
    }
}

impl InputPin for Opaque {
    fn is_high(&mut self) -> Result<bool, ErrorKind> {
        black_box(Ok(true))
    }

    fn is_low(&mut self) -> Result<bool, ErrorKind> {
        black_box(Ok(false))
    }
}

impl EventDetector for Opaque {
    type Error = ();

    fn poll(&mut self, _: Instant) -> Result<Option<Priority>, ()> {
        black_box(Ok(None))
    }
}

impl Cameras for Opaque {
    type Image = u8;
    type Error = ();

    fn trigger(&mut self, _: Instant, _: u32) -> Result<(), ()> {
        black_box(Ok(()))
    }

    fn poll(&mut self, _: Instant) -> Result<Option<Frame<u8>>, ()> {
        black_box(Ok(None))
    }

    fn release(&mut self, image: u8, fate: Fate) {
        black_box((image, fate));
    }
}

impl Transport for Opaque {
    type Image = u8;
    type Error = ();

    fn send<const N: usize>(&mut self, _: Instant, set: &ImageSet<u8, N>) -> Result<(), ()> {
        black_box((set, Ok(()))).1
    }

    fn poll(&mut self, _: Instant) -> Result<Option<Reply>, ()> {
        black_box(Ok(None))
    }

    fn abort(&mut self) {}
}
