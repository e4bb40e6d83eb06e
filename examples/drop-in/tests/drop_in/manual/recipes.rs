//! The listings of recipes.md.

use super::modem::{Modem, ModemError, Outcome, Part, manager, part, run};
use dpm_policies::FixedTimeout;
use dpm_runtime::{ByValue, Clock, Error, Lock, Managed, Suspend, sans_io::Work};
use dpm_test::{Executor, VirtualClock};
use dpm_traits::{Duration, Instant, PowerManager, Reason, State};
use drop_in::devices::RECEIVE;
use embassy_futures::join::join;
use embassy_sync::blocking_mutex::raw::NoopRawMutex;
use embassy_sync::mutex::Mutex;
use std::ops::Deref;
use std::pin::pin;

const REASON: Reason = Reason::of::<0>();

#[test]
fn a_split_off_receiver() {
    let clock = &VirtualClock::default();
    let modem = part(clock);
    run(clock, modem.run(), async {
        let mut listening = modem.keep_awake(REASON)?;
        listening.doing(RECEIVE);

        clock.sleep(Duration::from_secs(600)).await;
        assert!(modem.state().is_awake());
        Ok(modem.get().await?.send("").await?)
    });
}

#[test]
fn shutdown() {
    let clock = &VirtualClock::default();
    let rail = part(clock);
    let modem = Managed::new(Modem::new(clock), manager(clock), &rail);
    run(clock, join(rail.run(), modem.run()), async {
        rail.serve_and_sleep().await?;
        rail.forbid_wakes();

        assert_eq!(modem.get().await.err(), Some(Error::WakesForbidden));
        Ok(())
    });
}

#[test]
fn deep_sleep_that_loses_ram() -> Outcome {
    let clock = &VirtualClock::default();
    let mut retained = [0; PowerManager::<FixedTimeout>::SNAPSHOT_BYTES];
    let modem = part(clock);
    run(clock, modem.run(), async {
        modem.sleep_now().await?;
        modem.manager().save(&mut retained)?;
        Ok(())
    });

    let (driver, mut manager) = (modem.into_inner(), manager(clock));
    let is_warm = manager.resume(clock.now(), &retained).is_ok();
    let modem = Managed::new(driver, manager, clock);

    assert!(is_warm);
    let asleep = modem.manager().stats().time(State::Asleep(0));
    assert_eq!((modem.state(), asleep), (State::Asleep(0), Duration::DAY));
    Ok(())
}

struct OnTwoRails<'a> {
    modem: Modem,
    io_rail: &'a Part,
    lock: Option<Lock<'a, <Part as Deref>::Target>>,
}

impl Suspend for OnTwoRails<'_> {
    type Error = Box<dyn std::error::Error>;

    async fn suspend(&mut self, _depth: u8) -> Result<(), Self::Error> {
        let _on = self.io_rail.get().await?;
        self.modem.enter_psm().await?;
        self.lock = None;
        Ok(())
    }

    async fn resume(&mut self) -> Result<(), Self::Error> {
        let _on = self.io_rail.get().await?;
        self.modem.leave_psm().await?;
        self.lock = Some(self.io_rail.keep_awake(REASON)?);
        Ok(())
    }
}

#[test]
fn a_part_on_two_rails() {
    let clock = &VirtualClock::default();
    let (core_rail, io_rail) = (&part(clock), &part(clock));
    let driver = OnTwoRails {
        modem: Modem::new(clock),
        io_rail,
        lock: None,
    };
    let modem = Managed::new(driver, manager(clock), core_rail);
    let rails = || [core_rail, io_rail].map(|rail| rail.state().is_awake());
    let runs = join(modem.run(), join(core_rail.run(), io_rail.run()));
    run(clock, runs, async {
        clock.sleep(Duration::from_secs(600)).await;
        assert_eq!(rails(), [false; 2]);
        let _guard = modem.get().await?;
        clock.sleep(Duration::from_secs(600)).await;
        assert_eq!(rails(), [true; 2]);
        Ok(())
    });
    assert_eq!(rails(), [false; 2]);
}

#[test]
fn a_duty_cycle() {
    let clock = &VirtualClock::default();
    let (radio, outbox) = (part(clock), [""; 10]);
    run(clock, radio.run(), async {
        for packet in outbox {
            let mut guard = radio.get().await?;
            let start = clock.now();
            guard.send(packet).await?;
            drop(guard);
            clock.wait_until(start + (clock.now() - start) * 100).await;
        }
        assert!(clock.now() >= Instant::from_secs(200));
        Ok(())
    });
}

struct Heavy<'a> {
    modem: Modem,
    inrush: &'a Mutex<NoopRawMutex, ()>,
}

impl Suspend for Heavy<'_> {
    type Error = ModemError;

    async fn suspend(&mut self, _depth: u8) -> Result<(), ModemError> {
        self.modem.enter_psm().await
    }

    async fn resume(&mut self) -> Result<(), ModemError> {
        let _alone = self.inrush.lock().await;
        self.modem.leave_psm().await
    }
}

#[test]
fn heavy_loads_that_must_not_wake_together() {
    let (clock, inrush) = (&VirtualClock::default(), &Mutex::new(()));
    let [first, second] = [(); 2].map(|()| {
        let modem = Modem::new(clock);
        Managed::new(Heavy { modem, inrush }, manager(clock), clock)
    });
    run(clock, join(first.run(), second.run()), async {
        let guards = join(first.get(), second.get()).await;
        assert!(guards.0.is_ok() && guards.1.is_ok());
        assert_eq!(clock.now(), Instant::from_secs(3));
        Ok(())
    });
}

struct Awake;
struct Asleep;

impl Awake {
    async fn sleep(self) -> Asleep {
        Asleep
    }
}

impl Asleep {
    async fn wake(self) -> Awake {
        Awake
    }
}

enum Radio {
    On(Awake),
    Off(Asleep),
}

#[test]
fn a_driver_with_type_states() {
    let clock = &VirtualClock::default();
    let (radio, manager) = (Awake, manager(clock));
    let place = pin!(None);
    let driver = ByValue::new(Radio::On(radio), place, async |radio, work| {
        let radio = match (radio, work) {
            (Radio::On(radio), Work::Suspend(_)) => Radio::Off(radio.sleep().await),
            (Radio::Off(radio), Work::Resume) => Radio::On(radio.wake().await),
            (radio, _) => radio,
        };
        (radio, Ok::<(), ()>(()))
    });
    let radio = Managed::new(driver, manager, clock);
    run(clock, radio.run(), async {
        clock.sleep(Duration::from_secs(600)).await;
        assert!(matches!(radio.get().await?.driver(), Some(Radio::On(_))));
        Ok(())
    });
}

async fn application(modem: &Part, clock: &VirtualClock) -> Outcome {
    loop {
        modem.get().await?.send("reading").await?;
        clock.sleep(Duration::from_secs(3600)).await;
    }
}

#[test]
fn a_battery_life_guarded_in_ci() -> Outcome {
    let clock = VirtualClock::default();
    let modem = part(&clock);
    let mut executor = Executor::new(&clock);
    executor.spawn(modem.run());
    executor.spawn(application(&modem, &clock));
    executor.run_for(Duration::DAY * 7)?;
    let joules_a_day = modem.manager().stats().total_joules() / 7.0;
    let battery_joules = 2.4 * 3600.0 * 3.6;
    assert!(battery_joules / joules_a_day > 3.0 * 365.0);
    Ok(())
}
