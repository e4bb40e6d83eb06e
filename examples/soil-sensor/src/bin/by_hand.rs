//! The sensor with no manager: each part is woken for each use, and put back to sleep. It is the
//! baseline for the size of `managed`.
#![no_std]
#![no_main]

use dpm_rl::Suspend;
use embassy_executor::Spawner;
use embassy_time::{Duration, Ticker};
use soil_sensor::{PERIOD_SECS, Parts, record};

async fn awake<T: Suspend, R>(
    part: &mut T,
    work: impl AsyncFnOnce(&mut T) -> Option<R>,
) -> Option<R> {
    part.resume().await.ok()?;
    let outcome = work(part).await;
    _ = part.suspend(u8::MAX).await;
    outcome
}

async fn report(parts: &mut Parts, number: u32) -> Option<()> {
    let probe = async |_: &mut _| awake(&mut parts.probe, async |it| it.read().await.ok()).await;
    let moisture = awake(&mut parts.boost, probe).await?;
    let air = awake(&mut parts.air, async |it| it.read().await.ok()).await?;
    let record = record(moisture, air);
    let flash = &mut parts.flash;
    awake(flash, async |it| it.store(number, &record).await.ok()).await?;
    awake(&mut parts.radio, async |it| it.send(&record).await.ok()).await
}

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let mut parts = Parts::take();
    let mut ticker = Ticker::every(Duration::from_secs(PERIOD_SECS));
    for number in 0.. {
        // A reading that fails is left out.
        _ = report(&mut parts, number).await;
        ticker.next().await;
    }
}
