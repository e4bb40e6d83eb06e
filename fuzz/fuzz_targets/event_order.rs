//! Any order of events, under any policy of the catalogue, must keep the contract.
#![no_main]

use dpm_sim::device::{Description, PRESETS};
use dpm_sim::{PolicySpec, Scenario, Trace};
use dpm_test::{Action, Case, Mishap, Step};
use dpm_traits::{Demand, Duration, Goal, Instant, Limits, Priority, Reason, Report, Source};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use std::sync::LazyLock;

/// One byte: up to 15 of a unit, from a microsecond to an hour.
fn span(bytes: &mut Unstructured<'_>) -> Result<Duration> {
    const UNITS: [u64; 8] = [
        1_000_000,
        1,
        100,
        1_000,
        100_000,
        10_000_000,
        100_000_000,
        3_600_000_000,
    ];
    let byte: u8 = bytes.arbitrary()?;
    Ok(Duration::from_micros(
        UNITS[usize::from(byte >> 4) % UNITS.len()] * u64::from(byte & 15),
    ))
}

fn limits(bytes: &mut Unstructured<'_>) -> Result<Limits> {
    Ok(Limits::new()
        .with_hold(span(bytes)?)
        .with_max_wait(bytes.arbitrary::<bool>()?.then_some(span(bytes)?))
        .with_min_awake(span(bytes)?)
        .with_cycles_per_day(bytes.arbitrary::<Option<u16>>()?.map(u32::from)))
}

fn goal(bytes: &mut Unstructured<'_>) -> Result<Goal> {
    let kind = bytes.choose(&[
        Goal::price,
        Goal::weight,
        Goal::mean_latency,
        Goal::mean_power,
    ])?;
    Ok(kind(span(bytes)?.as_secs_f64())
        .or(Goal::price(1.0))
        .unwrap())
}

fn action(bytes: &mut Unstructured<'_>) -> Result<Action> {
    Ok(match bytes.int_in_range(0..=21u8)? {
        0..5 => Action::Request(Priority::Normal),
        5 => Action::Request(Priority::Urgent),
        6 => Action::PollAfter(span(bytes)?),
        7 => Action::Lock(Reason::of::<1>()),
        8 => Action::Unlock(Reason::of::<1>()),
        9 => Action::LockFor(span(bytes)?),
        10 => Action::Expect(span(bytes)?),
        11 => Action::SetLimits(limits(bytes)?),
        12 => Action::SetGoal(goal(bytes)?),
        13 => Action::SetClock(Instant::ZERO + span(bytes)?),
        14 => {
            let slow = Mishap::Slow(span(bytes)?);
            Action::Mishap(*bytes.choose(&[
                Mishap::Refused,
                Mishap::Error,
                Mishap::Silent,
                Mishap::Hopeless,
                Mishap::Bounce,
                slow,
            ])?)
        }
        15 => Action::RequestWith(
            Demand::within(span(bytes)?).with_source(Source::new(bytes.int_in_range(0..=3)?)),
        ),
        16 => Action::BadRequest(Priority::Normal),
        17 => Action::Withdraw(bytes.int_in_range(0..=3)?),
        18 => Action::LockDepth(bytes.int_in_range(0..=1)?),
        19 => Action::UnlockDepth(bytes.int_in_range(0..=1)?),
        20 => Action::SlowWakes(span(bytes)?),
        _ => Action::Report(*bytes.choose(&[
            Report::Served,
            Report::Asleep,
            Report::Awake,
            Report::Refused,
        ])?),
    })
}

fn check(bytes: &mut Unstructured<'_>) -> Result<()> {
    static DEVICES: LazyLock<Vec<Description>> = LazyLock::new(|| {
        PRESETS
            .iter()
            .filter_map(|preset| Description::preset(preset.0))
            .collect()
    });
    let device = bytes.choose(&DEVICES)?.device;
    let spec = bytes.choose(&PolicySpec::all(&device))?.clone();
    let capacity = bytes
        .arbitrary::<Option<u8>>()?
        .map(|room| u32::from(room) + 1);
    let mut case = Case {
        device,
        limits: limits(bytes)?,
        goal: goal(bytes)?,
        capacity,
        steps: Vec::new(),
    };
    while !bytes.is_empty() {
        case.steps.push(Step {
            after: span(bytes)?,
            action: action(bytes)?,
        });
    }

    let trace = Trace::default();
    let scenario = Scenario::new(&device, &trace).with_limits(case.limits);
    let build = || spec.build(&scenario, Some(case.goal), 0);
    if let (Ok(mut policy), Ok(mut twin)) = (build(), build())
        && let Err(violation) = case.check(&mut *policy, &mut *twin)
    {
        panic!("{spec}: {violation}\n{case}");
    }
    Ok(())
}

fuzz_target!(|data: &[u8]| {
    _ = check(&mut Unstructured::new(data));
});
