//! Keeps what a manager has learned in flash, across a reset, without wearing the flash out.
//!
//! Two things bound the wear. A snapshot is stored every few hours, however busy the device is; and
//! `sequential-storage` appends each one to a ring of sectors, erasing a sector only when the ring
//! comes round. It also falls back to the last whole snapshot if power fails during a write.
//!
//! An item must fit one sector, which `sequential-storage` calls a page. On a part whose pages are
//! smaller than a snapshot, erase several as one, as `nvmc.rs` does.
//!
//! If what is stored cannot be read, nothing is erased and nothing is saved: the fault may pass, and
//! a fresh snapshot would take the place of the good one.
//!
//! This runs 30 simulated days, resets the core, and carries on from flash. Run it on the M0 with
//! `cargo run --release --bin flash`.
#![no_std]
#![no_main]

mod nvmc;

use cortex_m::peripheral::SCB;
use cortex_m_semihosting::hprintln;
use dpm_firmware::host;
use dpm_rl::{Command, Duration, Instant, PowerManager, ShadowQ};
use every_policy::{CAMERA, GOAL, LIMITS};
use nvmc::{Nvmc, SECTOR_BYTES, SECTORS};
use sequential_storage::cache::Cache;
use sequential_storage::map::{MapConfig, MapStorage};

type Manager = PowerManager<ShadowQ>;

const SAVE_EVERY: Duration = Duration::from_secs(4 * 3600);
const DAYS: u32 = 30;
/// The erasures that a page is taken to survive. See your part's datasheet.
const ENDURANCE: u32 = 10_000;
const KEY: u8 = 0;
const READ_ATTEMPTS: u32 = 3;

/// Room for a snapshot and its key, in whole words.
const SCRATCH_BYTES: usize = (Manager::SNAPSHOT_BYTES + 1).next_multiple_of(4);

/// The store adds some bytes to each item, and to each sector.
const _: () = assert!(
    SCRATCH_BYTES + 32 <= SECTOR_BYTES,
    "a snapshot must fit one sector"
);

#[repr(align(4))]
struct Scratch([u8; SCRATCH_BYTES]);

#[cortex_m_rt::entry]
fn main() -> ! {
    embassy_futures::block_on(run())
}

async fn run() -> ! {
    let mut flash = Nvmc::default();
    flash.erase_if_never_used().await;
    let range = const { MapConfig::new(0..(SECTORS * SECTOR_BYTES) as u32) };
    let mut store = MapStorage::<u8, _, _>::new(flash, range, Cache::new_uncached());
    let scratch = &mut Scratch([0; SCRATCH_BYTES]).0;

    let mut now = Instant::ZERO;
    let mut manager = Manager::new(&CAMERA, ShadowQ::new(&CAMERA, GOAL), now).with_limits(LIMITS);
    // To show that it does no harm, the first read after each reset fails.
    store.flash().failing_reads = 1;
    let mut may_save = false;
    for _ in 0..READ_ATTEMPTS {
        match store.fetch_item::<&[u8]>(scratch, &KEY).await {
            Ok(Some(snapshot)) => match manager.restart(now, snapshot) {
                Ok(()) => {
                    let days = manager.stats().elapsed().as_micros() / Duration::DAY.as_micros();
                    hprintln!(
                        "after the reset: carrying on from {} days of learning",
                        days
                    );
                    host::exit(days == u64::from(DAYS));
                }
                Err(refusal) => hprintln!("starting afresh: {}", refusal),
            },
            Ok(None) => hprintln!("starting afresh: nothing is stored"),
            Err(_) => {
                hprintln!("the flash cannot be read, and is left as it is");
                continue;
            }
        }
        may_save = true;
        break;
    }

    let mut saved_at = now;
    while now < Instant::ZERO + Duration::DAY * DAYS {
        now += Duration::from_secs(600);
        run_until_request(&mut manager, now);
        if may_save && now - saved_at >= SAVE_EVERY {
            let mut buffer = [0; Manager::SNAPSHOT_BYTES];
            let snapshot = manager
                .save(&mut buffer)
                .expect("the buffer is large enough");
            store
                .store_item(scratch, &KEY, &snapshot)
                .await
                .expect("the flash works");
            saved_at = now;
        }
    }

    let worst = store.flash().erasures.into_iter().fold(1, u32::max);
    let years = ENDURANCE * DAYS / worst / 365;
    hprintln!(
        "{} days: at most {} erasures of a sector, so {} last {} years",
        DAYS,
        worst,
        ENDURANCE,
        years
    );
    if !may_save || years < 20 {
        host::exit(false);
    }
    SCB::sys_reset()
}

/// Stands for the application, with a board that obeys at once.
fn run_until_request(manager: &mut Manager, arrival: Instant) {
    while let Some(now) = manager.poll_at().filter(|&due| due < arrival) {
        match manager.poll(now) {
            Some(Command::Serve) => manager.served(now),
            Some(Command::Sleep(_)) => manager.asleep(now),
            Some(Command::Wake) => manager.awake(now),
            None => {}
        }
    }
    manager.request(arrival).expect("no capacity is set");
}

/// The storage crate and the printing can panic; the manager cannot.
#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    hprintln!("{}", info);
    host::exit(false)
}
