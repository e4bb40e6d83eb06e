//! The sensor with each part under `Managed`.
#![no_std]
#![no_main]

// As `dpm compare requests.csv --board board.toml` prints it.
#[rustfmt::skip]
mod board;

use dpm_rl::EmbassyClock;
use embassy_executor::Spawner;
use embassy_time::{Duration, Ticker};
use soil_sensor::{PERIOD_SECS, Parts, record};

#[embassy_executor::main]
async fn main(_spawner: Spawner) {
    let it = Parts::take();
    let run = board::run_board(
        EmbassyClock,
        it.radio,
        it.boost,
        it.probe,
        it.air,
        it.flash,
        async |radio, _boost, probe, air, flash| {
            let report = async |number| {
                // Each guard ends with its statement, and its part is then free to sleep.
                let got = probe.get_with(board::probe::REQUEST);
                let moisture = got.await.ok()?.read().await.ok()?;
                let got = air.get_with(board::air::REQUEST);
                let record = record(moisture, got.await.ok()?.read().await.ok()?);
                let got = flash.get_with(board::flash::REQUEST);
                got.await.ok()?.store(number, &record).await.ok()?;
                let mut radio = radio.get_with(board::radio::REQUEST).await.ok()?;
                radio.send(&record).await.ok()
            };
            let mut ticker = Ticker::every(Duration::from_secs(PERIOD_SECS));
            for number in 0.. {
                // A reading that fails is left out.
                _ = report(number).await;
                ticker.next().await;
            }
        },
    );
    _ = run.await;
}
