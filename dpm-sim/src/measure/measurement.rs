//! From a capture's file to a device.

use super::bursts::Rules;
use super::device_file;
use super::levels::SLEEP_RATIO;
use super::options::Options;
use super::phases::{self, Burst, Fit, Phase};
use super::profile::{Profile, Recording, length, median, overlapping};
use super::replay::Replay;
use super::survey::{ADVICE, Survey};
use crate::device::Description;
use dpm_log::capture::{self, Capture};
use dpm_log::input::Problem;
use dpm_log::text::{counted, seconds, si, watts};
use dpm_log::units::Unit;
use dpm_log::{InputError, Request};
use dpm_traits::{Device, Duration, Instant};
use std::io::Read;
use std::ops::Range;

/// A capture, and the device that was fitted to it. Times are in seconds from its first row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// The capture's power.
    pub profile: Profile,
    /// How many samples it has.
    pub samples: u64,
    /// For how long its rows are missing.
    pub missing_s: f64,
    /// The part that was fitted: all but any burst that its start or end cuts.
    pub span: Range<f64>,
    /// The bursts in that part; at least one.
    pub bursts: Vec<Burst>,
    /// The floor and the typical burst.
    pub fit: Fit,
    /// The share of the whole capture's energy that the fit accounts for; at least a half.
    pub explained: f64,
    /// The fit as a device file, in which each assumed figure is marked.
    pub device_file: String,
    /// What that file describes.
    pub description: Description,
    /// How the capture was read, a sentence for each finding.
    pub reading: Vec<String>,
    /// What was missing, assumed or left out. Show these to the user.
    pub warnings: Vec<String>,
}

impl Measurement {
    /// Reads a capture of any length in bounded memory. Errors call it `name`.
    ///
    /// # Errors
    ///
    /// As for [`capture::read`], if the capture does not show the device both asleep and through a
    /// whole burst, or if the fit would explain under half of its energy.
    pub fn read(input: impl Read, name: &str, options: &Options) -> Result<Self, InputError> {
        let (mut recording, from_s) = (
            Recording::default(),
            options.from.unwrap_or_default().as_secs_f64(),
        );
        let capture = capture::read(input, name, &options.capture, |sample| {
            if sample.time_s >= from_s {
                recording.add(sample);
            }
        })?;
        Self::of(recording, capture, name, options)
            .map_err(|cause| Problem::new(cause).in_file(name))
    }

    fn of(
        recording: Recording,
        capture: Capture,
        name: &str,
        options: &Options,
    ) -> Result<Self, String> {
        let (supply_v, mut warnings) = (capture.supply_v, capture.warnings);
        let recording = recording.finish(&mut warnings)?;
        let (profile, rules) = (&recording.profile, rules(options, supply_v, &recording)?);
        let survey = Survey::of(profile, recording.step_s, &rules, &mut warnings)?;
        let bursts = phases::split(&survey.groups, profile, survey.floor_w, &rules, options)?;
        if bursts.is_empty() {
            return Err("--marker is high in no whole burst".into());
        }
        let fitted = typical(&bursts, &recording.holes, &mut warnings);
        let mut fit = Fit::of(&fitted, profile, survey.floor_w.max(0.0), options)?;
        fit.deep = (survey.deep).map(|(time_s, watts)| Phase {
            time_s,
            power_w: watts.max(0.0),
        });
        warnings.extend(doubts(&fit, survey.floor_w, &fitted));

        let missed = |burst: &Burst| (burst.extra_j - fit.extra_j(burst)).max(0.0);
        let explained_j = profile.joules(&survey.span) - bursts.iter().map(missed).sum::<f64>();
        let explained = (explained_j / profile.joules(&profile.span())).min(1.0);
        let summary = format!(
            "{}, and explains {:.0}% of the capture's energy",
            counted(fitted.len(), "burst"),
            100.0 * explained
        );
        if explained < 0.5 {
            let cuts = warnings.iter().filter(|note| note.starts_with("left out"));
            let cuts = String::from_iter(cuts.map(|note| format!("; {note}")));
            let (floor, start) = (watts(fit.floor_w), survey.span.start.ceil());
            let skip = survey
                .boot
                .map(|_| format!(", or skip the start with --from {start}"))
                .unwrap_or_default();
            return Err(format!(
                "the best fit has a floor of {floor} and {summary}{cuts}; {ADVICE}{skip}"
            ));
        }

        let mut notes = vec![format!("Fitted by `dpm measure` to {summary}.")];
        notes.extend(warnings.iter().map(|warning| format!("Note: {warning}.")));
        let boot = profile.total(survey.boot.into_iter());
        let device_file = device_file::write(name, &fit, boot, supply_v, options, &notes);
        let description = Description::read(device_file.as_bytes(), "the fitted device");
        Ok(Self {
            description: description
                .map_err(|error| format!("{error}; check the unit and the supply"))?,
            samples: recording.samples,
            missing_s: recording.missing_s,
            profile: recording.profile,
            span: survey.span,
            bursts,
            fit,
            explained,
            device_file,
            reading: capture.reading,
            warnings,
        })
    }

    /// A request for each service, with its own service time. A burst's first comes as it starts.
    pub fn requests(&self) -> impl Iterator<Item = Request> {
        let time = |seconds: f64| Duration::from_secs_f64(seconds).unwrap_or(Duration::ZERO);
        self.bursts.iter().flat_map(move |burst| {
            let later = burst.services[1..].iter().map(|service| service.start);
            let arrivals = [burst.span.start].into_iter().chain(later);
            arrivals
                .zip(&burst.services)
                .map(move |(arrival, service)| Request {
                    service: Some(time(length(service))),
                    ..Request::at(Instant::ZERO + time(arrival))
                })
        })
    }

    /// The mean burst's energy above the floor.
    pub fn burst_j(&self) -> f64 {
        self.bursts.iter().map(|burst| burst.extra_j).sum::<f64>() / self.bursts.len() as f64
    }

    /// Runs the requests on the fitted device, which stays awake as long as the captured one did.
    pub fn replay(&self) -> Replay {
        let Fit { idle, tail_s, .. } = self.fit;
        let timeout = Duration::from_secs_f64(idle.time_s).filter(|_| tail_s < idle.time_s);
        self.run(
            &self.description.device,
            timeout.unwrap_or_default(),
            self.requests().collect(),
        )
    }

    /// Runs the requests on another `device`, such as one that was fitted to another capture, with
    /// its own service time and a timeout of zero.
    pub fn replay_on(&self, device: &Device) -> Replay {
        let requests = self.requests().map(|request| Request::at(request.arrival));
        self.run(device, Duration::ZERO, requests.collect())
    }

    fn run(&self, device: &Device, timeout: Duration, requests: Vec<Request>) -> Replay {
        let mut replay = Replay::run(device, timeout, &requests, &self.span, &self.fit);
        replay.measured_j = self.profile.joules(&self.span);
        replay.simulated_burst_j /= self.bursts.len() as f64;
        replay
    }
}

fn rules<'a>(
    options: &Options,
    supply_v: Option<f64>,
    recording: &'a Recording,
) -> Result<Rules<'a>, String> {
    let at_supply = |(value, unit)| match (unit, supply_v) {
        (Unit::Ampere | Unit::Coulomb, Some(volts)) => Ok(value * volts),
        (Unit::Ampere | Unit::Coulomb, None) => Err("a current or a charge needs --supply"),
        _ => Ok(value),
    };
    Ok(Rules {
        threshold_w: options.threshold.map(at_supply).transpose()?,
        min_burst_j: options.min_burst.map(at_supply).transpose()?,
        min_gap_s: options.min_gap.map(Duration::as_secs_f64),
        marks: options
            .capture
            .marker
            .as_ref()
            .map(|_| &recording.marks[..]),
    })
}

/// The bursts to fit: all but those that lack many rows, and the odd one that ends early.
fn typical<'a>(
    bursts: &'a [Burst],
    holes: &[Range<f64>],
    warnings: &mut Vec<String>,
) -> Vec<&'a Burst> {
    let missing_s = |burst: &Burst| {
        overlapping(holes, &burst.span)
            .iter()
            .map(length)
            .sum::<f64>()
    };
    let mut seen = Vec::from_iter(
        bursts
            .iter()
            .filter(|burst| missing_s(burst) < 0.1 * length(&burst.span)),
    );
    if seen.is_empty() {
        warnings.push("much of each burst is missing, so its energy is partly assumed".into());
        seen.extend(bursts);
    }
    let least_s = median(seen.iter().map(|burst| length(&burst.span))) * 0.45;
    let short = seen
        .iter()
        .filter(|burst| length(&burst.span) < least_s)
        .count();
    if short > 0 && 4 * short <= seen.len() {
        warnings.push(format!(
            "did not fit {} of under {}",
            counted(short, "short burst"),
            seconds(least_s)
        ));
        seen.retain(|burst| length(&burst.span) >= least_s);
    }
    seen
}

/// What makes a fit less than it seems.
fn doubts(fit: &Fit, floor_w: f64, bursts: &[&Burst]) -> impl Iterator<Item = String> {
    let sizes = bursts
        .iter()
        .map(|burst| burst.extra_j / burst.services.len() as f64);
    let (least, most) = (
        sizes.clone().fold(f64::MAX, f64::min),
        sizes.fold(0.0, f64::max),
    );
    let floor = watts(floor_w.abs());
    [
        (floor_w < 0.0).then(|| format!("the floor is {floor} below zero, so the instrument cannot resolve it; assumed 0")),
        (floor_w > SLEEP_RATIO * fit.service.power_w).then(|| format!("the floor, {floor}, is over a fifth of the busy power: the capture may have no sleep, only idling")),
        (most > 3.0 * least).then(|| format!("the bursts differ, from {} to {} a request; the device has their mean", si(least, "J"), si(most, "J"))),
    ]
    .into_iter()
    .flatten()
}
