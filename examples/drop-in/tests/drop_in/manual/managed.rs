//! The listings of managed.md, firmware.md and testing.md.

use super::modem::{MODEM, Modem, ModemError, Outcome, manager, run};
use dpm_policies::FixedTimeout;
use dpm_runtime::{Error, Managed, Suspend, WithLog, WithMutex, WithTotals};
use dpm_test::{VirtualClock, check_persist, check_policy, check_suspend};
use dpm_traits::{Demand, Duration, Instant, PowerManager, Source};
use drop_in::sensors::{rail, sensor};
use drop_in::simulated::sensors::{Bus, THERMOMETERS};
use drop_in::simulated::time;
use embassy_futures::join::join3;
use embassy_sync::blocking_mutex::raw::NoopRawMutex;
use std::println as info;

impl Suspend for Modem {
    type Error = ModemError;

    async fn suspend(&mut self, _depth: u8) -> Result<(), ModemError> {
        self.enter_psm().await
    }

    async fn resume(&mut self) -> Result<(), ModemError> {
        self.leave_psm().await
    }
}

#[test]
fn an_async_driver() {
    let clock = &VirtualClock::default();
    let (driver, alarm, log, reading) = (Modem::new(clock), "", "", "");
    let manager = PowerManager::new(&MODEM, FixedTimeout::break_even(&MODEM), clock.now());
    let modem = Managed::new(driver, manager, clock);
    let runs = async {
        modem.run().await;
    };
    run(clock, runs, async {
        modem.get().await?.send(alarm).await?;
        let ten_minutes = Duration::from_secs(600);
        modem.get_within(ten_minutes).await?.send(log).await?;

        let demand = Demand::within(ten_minutes).with_source(Source::new(1));
        match modem.get_with(demand.optional()).await {
            Err(Error::Skipped) => {}
            guard => guard?.send(reading).await?,
        }
        Ok(())
    });
    assert_eq!(modem.manager().stats().served(), 3);
}

#[test]
fn a_blocking_driver() -> Outcome {
    let (clock, bus) = (VirtualClock::default(), Bus::default());
    time::start(&clock);
    let rail = rail(bus.enable_pin(), clock.clone());
    let sensor = sensor(&rail, bus, THERMOMETERS[0].0, &clock);
    let sleep_until = |alarm| clock.advance_to(alarm);

    let celsius = sensor.get()?.read_temperature();
    while let Some(alarm) = sensor.poll() {
        sleep_until(alarm);
    }
    assert_eq!(celsius.ok(), Some(21.0));
    Ok(())
}

#[test]
fn rails() {
    let clock = &VirtualClock::default();
    let [switch, imu, compass] = [(); 3].map(|()| Modem::new(clock));
    let [rail_manager, imu_manager, compass_manager] = [(); 3].map(|()| manager(clock));
    let rail = Managed::new(switch, rail_manager, clock);
    let imu = Managed::new(imu, imu_manager, &rail);
    let compass = Managed::new(compass, compass_manager, &rail);
    let runs = async {
        join3(rail.run(), imu.run(), compass.run()).await;
    };
    run(clock, runs, async { Ok(imu.get().await?.send("").await?) });
    assert!(!rail.state().is_awake());
}

#[test]
fn finding_the_drain() {
    let clock = &VirtualClock::default();
    let (driver, manager) = (Modem::new(clock), manager(clock));
    let clock = WithMutex::<_, NoopRawMutex>::new(clock);
    let clock = WithLog::new(clock, "modem", |line| info!("{}", line));
    let modem = Managed::new(driver, manager, WithTotals::<_, 4>::new(clock));
    for (holder, total) in modem.totals() {
        info!("{:?}: {} wakes, {} J", holder, total.wakes, total.joules());
    }
}

#[test]
fn snapshots() -> Outcome {
    let (mut manager, now) = (manager(&VirtualClock::default()), Instant::ZERO);
    let mut buffer = [0; PowerManager::<FixedTimeout>::SNAPSHOT_BYTES];
    let snapshot = manager.save(&mut buffer)?;

    manager.restart(now, snapshot)?;
    Ok(())
}

#[test]
fn checks() {
    check_policy(|case| FixedTimeout::break_even(&case.device)).unwrap();
    check_persist(|case| FixedTimeout::break_even(&case.device)).unwrap();
    check_suspend(&MODEM, |clock| {
        let mock = Modem::new(&clock);
        (mock.clone(), move || mock.is_awake())
    })
    .unwrap();
}
