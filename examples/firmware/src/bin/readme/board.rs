//! What a HAL and an executor would provide, in simulated time: a timer, a bus and a loop that polls.

use core::future::poll_fn;
use core::pin::pin;
use core::task::{Context, Poll};
use dpm_firmware::waker::Flag;
use dpm_rl::{Clock, Duration, Instant};

const NEVER: Instant = Instant::from_micros(u64::MAX);

static mut NOW: Instant = Instant::ZERO;
/// Stands for a timer's register.
static mut ALARM: Instant = NEVER;

pub struct Timer;

impl Clock for Timer {
    fn now(&self) -> Instant {
        // SAFETY: there is one core, and no interrupt is on.
        unsafe { (&raw const NOW).read_volatile() }
    }

    fn wait_until(&self, deadline: Instant) -> impl Future<Output = ()> {
        poll_fn(move |_| poll_timer(deadline))
    }
}

fn poll_timer(deadline: Instant) -> Poll<()> {
    if Timer.now() >= deadline {
        return Poll::Ready(());
    }
    // SAFETY: as above.
    unsafe { ALARM = deadline.min(ALARM) };
    Poll::Pending
}

pub fn sleep(span: Duration) -> impl Future<Output = ()> {
    Timer.wait_until(Timer.now() + span)
}

/// Takes `millis`, and could fail for all that the optimiser knows.
pub async fn transfer(millis: u32) -> Result<(), ()> {
    sleep(Duration::from_millis(millis.into())).await;
    core::hint::black_box(Ok(()))
}

/// Runs a task to its end. Whenever that waits, time skips to the alarm.
#[inline(never)]
pub fn block_on<F: Future>(make_task: impl FnOnce() -> F) {
    static WOKEN: Flag = Flag::new();
    let mut task = pin!(make_task());
    let waker = WOKEN.waker();
    while task
        .as_mut()
        .poll(&mut Context::from_waker(&waker))
        .is_pending()
    {
        if !WOKEN.take() {
            // SAFETY: as above.
            unsafe { (NOW, ALARM) = (ALARM, NEVER) };
        }
    }
}
