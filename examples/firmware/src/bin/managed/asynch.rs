//! The async `Managed`, on an executor of two tasks that adds as little as it can.

use crate::board::{self, Camera, ENTRY, RESUMED, SUSPENDED, WAKE};
use crate::replay::{self, Firmware};
use core::convert::Infallible;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll, Waker};
use dpm_firmware::waker::Flag;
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

static RUNNER: Flag = Flag::new();
static CALLER: Flag = Flag::new();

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
        while RUNNER.take() {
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
            RUNNER.raise();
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
        runner: RUNNER.waker(),
        caller: CALLER.waker(),
    };
    RUNNER.raise();
    replay::measure(&mut tasks, ram_bytes);
}
