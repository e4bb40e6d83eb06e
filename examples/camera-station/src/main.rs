//! Khan and Rinner's camera station on Linux: image sets wait in a spool folder, and a learner
//! decides when the board that processes them is suspended and woken. See `docs/camera.md`.

mod board;
mod config;
mod memory;
mod spool;

use anyhow::{Context, Result, anyhow};
use board::Board;
use config::Config;
use dpm_rl::{
    Driver, DriverError, Duration, FixedQueue, Instant, Limits, PowerManager, ServiceQueue,
    ServiceRequestor, ShadowQ,
};
use signal_hook::consts::{SIGINT, SIGTERM};
use spool::{Spool, WINDOW};
use std::ffi::OsStr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, thread};

/// A signal does not cut a sleep short, so this is how long it may take to stop.
const LONGEST_SLEEP: Duration = Duration::from_millis(200);

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [flag, path] if flag == "--check" => configure(path).and_then(|config| check(&config)),
        [path] if !path.as_encoded_bytes().starts_with(b"-") => {
            configure(path).and_then(|config| run(&config))
        }
        _ => Err(anyhow!("usage: camera-station [--check] STATION.toml")),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn configure(path: &OsStr) -> Result<Config> {
    let config = Config::read(path.as_ref()).with_context(|| format!("cannot read {path:?}"))?;
    env::set_current_dir(std::path::absolute(path)?.with_file_name(""))?;
    Ok(config)
}

/// Shows the settings as they were understood, and touches neither the spool nor the board.
fn check(config: &Config) -> Result<()> {
    config.device()?;
    config.goal()?;
    println!("{config:#?}");
    Ok(())
}

fn run(config: &Config) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let started = std::time::Instant::now();
    let now = || Instant::ZERO + started.elapsed().into();

    let device = config.device()?;
    let limits = Limits::new()
        .with_hold(config.hold.0)
        .with_max_wait(config.max_wait.map(|wait| wait.0));
    let mut manager =
        PowerManager::new(device, ShadowQ::new(&device, config.goal()?), now()).with_limits(limits);
    let mut spool = Spool::open(&config.spool, config.scan_every.0)
        .with_context(|| format!("cannot open the spool {:?}", config.spool))?;
    let snapshot = spool.folder.join(".learned");
    memory::load(&mut manager, &snapshot, now())
        .with_context(|| format!("cannot read {snapshot:?}"))?;

    // Sets left by an earlier run are no new arrivals: they are not held, and teach nothing.
    let mut queue = FixedQueue::<_, WINDOW>::new();
    while let Some((set, priority)) = spool.poll(now())? {
        if let Err(set) = queue.push(set, priority) {
            spool.rejected(now(), set);
        }
    }
    eprintln!(
        "watching {:?}, where {} sets wait",
        spool.folder,
        queue.len()
    );
    let board = Board::new(config, device);
    let mut driver = Driver::new(spool, queue, board, manager, now());

    let (mut saved_at, mut saved_sets) = (now(), driver.manager.stats().served());
    while !stop.load(Ordering::Relaxed) {
        if let Err(DriverError::Requestor(error) | DriverError::Provider(error)) =
            driver.poll(now())
        {
            eprintln!("{error:#}");
        }
        let sets = driver.manager.stats().served();
        if sets != saved_sets && now() - saved_at >= config.save_every.0 {
            (saved_at, saved_sets) = (now(), sets);
            if let Err(error) = memory::save(&driver.manager, &snapshot) {
                eprintln!("cannot write {snapshot:?}: {error:#}");
            }
        }
        let pause = driver.poll_at().map_or(Duration::MAX, |due| due - now());
        thread::sleep(pause.min(LONGEST_SLEEP).into());
    }

    let stats = driver.manager.stats();
    eprintln!(
        "stopping after {} sets and {} suspends in all",
        stats.served(),
        stats.cycles()
    );
    memory::save(&driver.manager, &snapshot).with_context(|| format!("cannot write {snapshot:?}"))
}
