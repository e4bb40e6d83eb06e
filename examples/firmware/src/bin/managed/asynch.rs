//! The async `Managed`, on an executor of two tasks that adds as little as it can.

use crate::board::{self, Camera, ENTRY, RESUMED, SUSPENDED, WAKE};
use crate::replay::{self, Firmware};
use core::convert::Infallible;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};
use dpm_policies::FixedTimeout;
use dpm_rl::{Clock, Managed, Suspend};
use dpm_traits::Instant;

impl Suspend for Camera {
    type Error = Infallible;

    const STARTS_AWAKE: bool = true;

    async fn suspend(&mut self, _: u8) -> Result<(), Infallible> {
        self.change(SUSPENDED, ENTRY)
    }

    async fn resume(&mut self) -> Result<(), Infallible> {
        self.change(RESUMED, WAKE)
    }
}

struct Timer;

impl Clock for Timer {
    fn now(&self) -> Instant {
        board::now()
    }

    fn wait_until(&self, deadline: Instant) -> impl Future<Output = ()> {
        poll_fn(move |_| {
            if board::now() >= deadline {
                return Poll::Ready(());
            }
            board::set_alarm(Some(deadline));
            Poll::Pending
        })
    }
}

static IS_RUNNER_WOKEN: AtomicBool = AtomicBool::new(true);
static IS_CALLER_WOKEN: AtomicBool = AtomicBool::new(false);
static RAISE_FLAG: RawWakerVTable =
    RawWakerVTable::new(|flag| RawWaker::new(flag, &RAISE_FLAG), raise, raise, drop);

unsafe fn raise(flag: *const ()) {
    // SAFETY: `waker` made the pointer from a static flag.
    unsafe { &*flag.cast::<AtomicBool>() }.store(true, Relaxed);
}

fn waker(flag: &'static AtomicBool) -> Waker {
    // SAFETY: the table's functions only store to the flag, from any thread.
    unsafe { Waker::new((&raw const *flag).cast(), &RAISE_FLAG) }
}

static MANAGED: Managed<Camera, FixedTimeout, Timer> =
    Managed::new(Camera, board::manager(), Timer);

struct Tasks<'a, Run> {
    camera: &'a Managed<Camera, FixedTimeout, Timer>,
    run: Pin<&'a mut Run>,
    runner: Waker,
    caller: Waker,
}

impl<Run: Future> Tasks<'_, Run> {
    #[inline(never)]
    fn run_while_woken(&mut self) {
        while IS_RUNNER_WOKEN.load(Relaxed) {
            IS_RUNNER_WOKEN.store(false, Relaxed);
            _ = (self.run.as_mut()).poll(&mut Context::from_waker(&self.runner));
        }
    }
}

impl<Run: Future> Firmware for Tasks<'_, Run> {
    #[inline(never)]
    fn call(&mut self) {
        let mut get = pin!(self.camera.get());
        loop {
            match get.as_mut().poll(&mut Context::from_waker(&self.caller)) {
                Poll::Ready(Ok(mut camera)) => return camera.serve(),
                Poll::Ready(Err(_)) => return,
                Poll::Pending => self.run_while_woken(),
            }
        }
    }

    #[inline(never)]
    fn poll(&mut self) -> Option<Instant> {
        if board::alarm().is_some_and(|due| due <= board::now()) {
            board::set_alarm(None);
            IS_RUNNER_WOKEN.store(true, Relaxed);
        }
        self.run_while_woken();
        board::alarm()
    }
}

pub fn measure() {
    let run = pin!(MANAGED.run());
    let ram_bytes = size_of_val(&*run);
    let mut tasks = Tasks {
        camera: &MANAGED,
        run,
        runner: waker(&IS_RUNNER_WOKEN),
        caller: waker(&IS_CALLER_WOKEN),
    };
    replay::measure(&mut tasks, ram_bytes);
}
