//! What was learned outlives a reset.

use crate::*;
use dpm_rl::snapshot::SnapshotError;
use dpm_rl::{Instant, PowerManager};

type Manager<const N: usize> = PowerManager<ShadowQ<Forecast<N>>>;

fn fresh<const N: usize>() -> Manager<N> {
    PowerManager::new(&DISK, forecast(&DISK, DEAR), Instant::ZERO)
}

#[test]
fn a_run_that_is_restored_at_every_step_goes_as_one_that_is_not() {
    let trace = three_timers(3.0).gaps(3, events(200.0)).trace(false);
    let scenario = Scenario::new(&DISK, &trace);
    let mut simulation = scenario.start(forecast::<8>(&DISK, DEAR));
    let mut buffer = [0; Manager::<8>::SNAPSHOT_BYTES];
    while let Some(now) = simulation.step() {
        let snapshot = simulation.manager().save(&mut buffer).unwrap();
        let manager = simulation.manager_mut();
        *manager = PowerManager::new(scenario.device, forecast(&DISK, DEAR), Instant::ZERO);
        manager.resume(now, snapshot).unwrap();
    }
    let steady = scenario.run(forecast::<8>(&DISK, DEAR));
    assert_eq!(simulation.finish().totals, steady.totals);
}

#[test]
fn a_restart_keeps_the_timers_and_another_size_is_refused() {
    let trace = three_timers(6.0).trace(true);
    let mut simulation = Scenario::new(&DISK, &trace).start(forecast::<8>(&DISK, DEAR));
    while simulation.step().is_some() {}
    let mut buffer = [0; Manager::<8>::SNAPSHOT_BYTES];
    let snapshot = simulation.manager().save(&mut buffer).unwrap();

    let mut manager = fresh::<8>();
    manager.restart(Instant::ZERO, snapshot).unwrap();
    let timers = manager.policy().explain(&manager.context()).timers;
    assert_eq!(periods(timers.iter()), [60, 97, 301]);
    let refusal = fresh::<4>().restart(Instant::ZERO, snapshot);
    assert_eq!(refusal, Err(SnapshotError::OtherPolicy));
}

#[test]
fn no_value_in_a_forged_snapshot_makes_it_panic() {
    const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    let trace = three_timers(2.0).gaps(3, events(100.0)).trace(false);
    let scenario = Scenario::new(&DISK, &trace);
    let mut simulation = scenario.start(forecast::<4>(&DISK, DEAR));
    while simulation.step().is_some() {}
    let mut buffer = [0; Manager::<4>::SNAPSHOT_BYTES];
    let snapshot = simulation.manager().save(&mut buffer).unwrap();

    let mut opened = 0;
    for start in 0..snapshot.len() - 8 {
        let mut forged = snapshot.to_vec();
        forged[start..start + 4].fill(0xFF);
        let (covered, checksum) = forged.split_last_chunk_mut().unwrap();
        *checksum = CRC.checksum(covered).to_le_bytes();
        let mut simulation = scenario.start(forecast::<4>(&DISK, DEAR));
        if simulation
            .manager_mut()
            .restart(Instant::ZERO, &forged)
            .is_ok()
        {
            opened += 1;
            (0..60).for_each(|_| _ = simulation.step());
        }
    }
    assert!(opened > snapshot.len() / 2, "{opened}");
}

#[test]
fn it_saves_all_that_it_learns() {
    dpm_test::check_persist(|case| ShadowQ::forecasting::<2>(&case.device, case.goal)).unwrap();
}
