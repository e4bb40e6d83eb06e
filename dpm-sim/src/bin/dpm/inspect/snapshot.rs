//! What a snapshot holds: its manager's totals, and what its policy has learned.
//!
//! A snapshot has only fingerprints of its device and its policy, so each is found by trying.

use crate::devices::DeviceArgs;
use crate::setup_args::GoalArgs;
use crate::states::total_label;
use crate::table::Table;
use anyhow::{Context, Result, bail};
use dpm_policies::{AdaptiveTimeout, ExponentialAverage, Histogram};
use dpm_rl::{Explanation, GapPredictor, Oapp, Oltp, ShadowQ, TimeoutN};
use dpm_sim::device::{Description, PRESETS};
use dpm_sim::text::{figure, seconds, si, watts};
use dpm_sim::units;
use dpm_traits::snapshot::{Contents, Persist, SnapshotError};
use dpm_traits::{
    Activity, Device, Duration, Goal, Instant, Limits, Policy, PortableRng, PowerManager, State,
};
use serde::Serialize;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a snapshot, which has none of its firmware's settings")]
#[group(skip)]
pub struct Args {
    /// Its device, unless that is a preset
    #[arg(long, value_name = "NAME|FILE", requires = "path")]
    pub device: Option<PathBuf>,
    /// The hold that its firmware grants [default: 0]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    hold: Option<Duration>,
    #[command(flatten)]
    goal: GoalArgs,
}

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    format: u8,
    /// Without it there are no energies, and nothing learned can be read.
    device: Option<&'a str>,
    duration_s: f64,
    served: u64,
    lost: u32,
    late: u32,
    skipped: u32,
    faults: u32,
    sleep_cycles: u64,
    mean_latency_s: Option<f64>,
    energy_j: Option<f64>,
    states: Vec<Total>,
    learned: Option<Learned>,
}

#[derive(Serialize)]
struct Total {
    state: String,
    time_s: f64,
    energy_j: Option<f64>,
}

#[derive(Serialize)]
struct Learned {
    policy: String,
    /// What it would do now, a sentence for each finding.
    findings: Vec<String>,
}

pub fn describe(
    name: &str,
    bytes: &[u8],
    args: &Args,
    json: bool,
    out: &mut impl Write,
) -> Result<()> {
    let given = args
        .device
        .clone()
        .map(|device| DeviceArgs::new(device).load());
    let presets = PRESETS
        .iter()
        .filter_map(|preset| Description::preset(preset.0));
    let is_own =
        |it: &Description| Contents::of(bytes, &it.device).is_ok_and(|all| all.is_of_device());
    let description = match given.transpose()? {
        Some(given) => Some(given),
        None => presets.into_iter().find(is_own),
    };
    let any = any_device()?;
    let contents = match Contents::of(bytes, description.as_ref().map_or(&any, |it| &it.device)) {
        Err(SnapshotError::OtherPolicy) => {
            bail!("{name} is a snapshot, but not of a part's manager")
        }
        contents => contents.context(name.to_owned())?,
    };
    if let Some(other) = description.as_ref().filter(|_| !contents.is_of_device()) {
        bail!(
            "{name} was saved for other figures than those of {}; without --device, its times and counts can still be read",
            other.name
        );
    }

    let (stats, known) = (contents.stats(), description.as_ref());
    let total = |state, time: Duration, joules| Total {
        state,
        time_s: time.as_secs_f64(),
        energy_j: known.and(Some(joules)),
    };
    let depths = (0..=known.map_or(&any, |it| &it.device).deepest()).map(State::Asleep);
    let states = [
        State::Idle,
        State::Busy,
        State::Entering(0),
        State::Waking(0),
    ];
    let mut states = Vec::from_iter(states.into_iter().chain(depths).map(|state| {
        let label = match (known, state) {
            (Some(description), _) => total_label(description, state),
            (_, State::Asleep(depth)) => format!("asleep:{depth}"),
            _ => format!("{state:?}").to_lowercase().replace("(0)", ""),
        };
        total(label, stats.time(state), stats.joules(state))
    }));
    for activity in (0..).map_while(Activity::new) {
        let name = known.and_then(|it| {
            it.activity_names
                .get(usize::from(activity.number()))
                .cloned()
        });
        let label = format!("of busy: {}", name.unwrap_or(activity.number().to_string()));
        states.push(total(
            label,
            stats.activity_time(activity),
            stats.activity_joules(activity),
        ));
    }
    states.retain(|total| total.time_s > 0.0 || total.energy_j > Some(0.0));

    let goal = args.goal.goal(known.and_then(|it| it.supply_v))?;
    let trial = Trial {
        bytes,
        limits: Limits::new().with_hold(args.hold.unwrap_or_default()),
    };
    let in_force = goal.map_or(Goal::price(0.0), Ok)?;
    let mut learned = known.and_then(|it| trial.identify(&it.device, in_force));
    if let Some(Learned { findings, .. }) = learned.as_mut().filter(|_| goal.is_none()) {
        findings.push(
            "No goal is saved, so this is for price 0; give the firmware's goal and --hold.".into(),
        );
    }
    let summary = Summary {
        name,
        format: contents.format(),
        device: known.map(|it| it.name.as_str()),
        duration_s: stats.elapsed().as_secs_f64(),
        served: stats.served(),
        lost: stats.lost(),
        late: stats.late(),
        skipped: stats.skipped(),
        faults: stats.faults(),
        sleep_cycles: stats.cycles(),
        mean_latency_s: stats.mean_latency().map(Duration::as_secs_f64),
        energy_j: known.map(|_| stats.total_joules()),
        states,
        learned,
    };
    match json {
        true => Ok(writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&summary)?
        )?),
        false => print(&summary, out),
    }
}

/// Times and counts can be read on any device that has as many sleep states as there can be.
fn any_device() -> Result<Device> {
    let awake = Device::builder()
        .idle_watts(5.0)
        .busy_watts(5.0)
        .service_secs(1.0);
    let states = [4.0, 3.0, 2.0, 1.0].into_iter();
    let device = states.fold(awake, |device, watts| {
        device
            .sleep_watts(watts)
            .wake_secs(1.0)
            .wake_joules(50.0 / watts)
    });
    Ok(device.build()?)
}

/// Offers a snapshot to one policy after another.
struct Trial<'a> {
    bytes: &'a [u8],
    limits: Limits,
}

impl Trial<'_> {
    fn open<'a, P: Policy + Persist>(
        &self,
        device: &'a Device,
        policy: P,
    ) -> Option<PowerManager<P, &'a Device>> {
        let mut manager = PowerManager::new(device, policy, Instant::ZERO).with_limits(self.limits);
        manager.restart(Instant::ZERO, self.bytes).ok()?;
        Some(manager)
    }

    /// Any policy shows its timeout by when it would sleep.
    fn timeout(
        &self,
        name: &str,
        device: &Device,
        policy: Option<impl Policy + Persist>,
    ) -> Option<Learned> {
        let manager = self.open(device, policy?)?;
        let (policy, cx) = (name.into(), manager.context());
        let idle = manager
            .policy()
            .sleep(&cx)
            .map(|sleep| seconds((sleep.at - cx.since()).as_secs_f64()));
        let rule = idle.map_or("stay awake".into(), |idle| {
            format!("sleep after {idle} idle")
        });
        let findings = vec![format!("Its rule is to {rule}.")];
        Some(Learned { policy, findings })
    }

    fn forecast<const N: usize>(&self, device: &Device, goal: Goal) -> Option<Learned> {
        let manager = self.open(device, ShadowQ::forecasting::<N>(device, goal))?;
        let explanation = manager.policy().explain(&manager.context());
        let mut learned = shadow_q(format!("shadow-q-forecast:{N}"), &explanation);
        learned
            .findings
            .extend(explanation.timers.iter().map(|timer| {
                let source = timer
                    .source
                    .map(|source| format!(", of source {}", source.number()));
                let period = seconds(timer.period.as_secs_f64());
                format!(
                    "It has found a timer of {period}{}.",
                    source.unwrap_or_default()
                )
            }));
        Some(learned)
    }

    fn identify(&self, device: &Device, goal: Goal) -> Option<Learned> {
        let plain = self.open(device, ShadowQ::new(device, goal));
        let sizes = [
            Self::forecast::<2>,
            Self::forecast::<4>,
            Self::forecast::<8>,
            Self::forecast::<16>,
            Self::forecast::<32>,
            Self::forecast::<64>,
        ];
        let rng = || PortableRng::new(0);
        let gaps = || GapPredictor::paper(device.break_even(), &mut rng());
        // The paper's learners each take only some goals.
        let [weight, mean] =
            [Goal::weight(0.5), Goal::mean_latency(1.0)].map(|other| [goal, other.unwrap_or(goal)]);
        let oltp = weight
            .iter()
            .find_map(|&goal| Oltp::new(device, goal, gaps(), rng()).ok());
        let timeout_n = weight
            .iter()
            .find_map(|&goal| TimeoutN::new(device, goal, gaps(), rng()).ok());
        let oapp = mean
            .iter()
            .find_map(|&goal| Oapp::new(device, goal, gaps(), rng()).ok());
        (plain.map(|it| shadow_q("shadow-q".into(), &it.policy().explain(&it.context()))))
            .or_else(|| sizes.iter().find_map(|size| size(self, device, goal)))
            .or_else(|| {
                self.timeout(
                    "adaptive-timeout",
                    device,
                    Some(AdaptiveTimeout::new(device)),
                )
            })
            .or_else(|| {
                self.timeout(
                    "exponential-average",
                    device,
                    Some(ExponentialAverage::new(device)),
                )
            })
            .or_else(|| self.timeout("histogram", device, Some(Histogram::new())))
            .or_else(|| self.timeout("oltp", device, oltp))
            .or_else(|| self.timeout("oltp, under a mean goal", device, oapp))
            .or_else(|| self.timeout("timeout-n", device, timeout_n))
    }
}

fn shadow_q<T>(policy: String, explanation: &Explanation<T>) -> Learned {
    let (rule, price) = (explanation.rule, si(explanation.price, "J"));
    let mut findings = vec![format!("At a price of {price}/s, its rule is to {rule}.")];
    let rivals = [
        ("never sleeping", Some(explanation.against_always_on)),
        ("the break-even timeout", explanation.against_break_even),
    ];
    findings.extend(rivals.into_iter().filter_map(|(rival, saving)| {
        Some(format!(
            "It has saved about {} against {rival}.",
            si(saving?.joules, "J")
        ))
    }));
    Learned { policy, findings }
}

fn print(it: &Summary, out: &mut impl Write) -> Result<()> {
    let (duration, device) = (
        seconds(it.duration_s),
        it.device.unwrap_or("a device that is no preset"),
    );
    writeln!(
        out,
        "{}: a snapshot in format {}, after {duration} on {device}",
        it.name, it.format
    )?;
    let troubles = [
        (it.lost, "lost"),
        (it.late, "late"),
        (it.skipped, "skipped"),
        (it.faults, "failed commands"),
    ];
    let troubles = String::from_iter(troubles.map(|(count, what)| format!(", {count} {what}")));
    writeln!(
        out,
        "  {} requests served{troubles}, {} sleeps",
        it.served, it.sleep_cycles
    )?;
    if let Some(latency_s) = it.mean_latency_s {
        writeln!(out, "  The mean latency is {}.", seconds(latency_s))?;
    }
    if let Some(joules) = it.energy_j.filter(|_| it.duration_s > 0.0) {
        writeln!(
            out,
            "  It has used {}, a mean of {}.",
            si(joules, "J"),
            watts(joules / it.duration_s)
        )?;
    }
    let mut table = Table::new(
        ["state", "time", "of time"]
            .into_iter()
            .chain(it.device.and(Some("energy"))),
    );
    table.rows.extend(it.states.iter().map(|total| {
        let share = format!("{}%", figure(100.0 * total.time_s / it.duration_s));
        let cells = [total.state.clone(), seconds(total.time_s), share].into_iter();
        cells
            .chain(total.energy_j.map(|joules| si(joules, "J")))
            .collect()
    }));
    writeln!(out, "\n{table}")?;
    Ok(match (&it.learned, it.device) {
        (Some(Learned { policy, findings }), _) => {
            writeln!(out, "The policy is {policy}.\n  {}", findings.join("\n  "))
        }
        (_, Some(_)) => writeln!(
            out,
            "Its policy learns nothing, or is none that this command can open."
        ),
        (_, None) => writeln!(
            out,
            "For its energies and what was learned, give its --device."
        ),
    }?)
}
