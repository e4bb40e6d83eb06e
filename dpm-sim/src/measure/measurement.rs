//! From a capture's file to a device.

use super::bursts::Rules;
use super::device_file;
use super::levels::SLEEP_RATIO;
use super::options::Options;
use super::phases::{self, Burst, Fit};
use super::profile::{Profile, Recording, length, median, overlapping};
use super::survey::Survey;
use crate::device::Description;
use dpm_log::capture::{self, Capture};
use dpm_log::input::Problem;
use dpm_log::text::{counted, seconds, si, watts};
use dpm_log::units::Unit;
use dpm_log::{InputError, Request};
use dpm_traits::{Duration, Instant};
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
        let mut recording = Recording::default();
        let from_s = options.from.unwrap_or_default().as_secs_f64();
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
        let (profile, rules) = (
            &recording.profile,
            rules(options, supply_v, &recording.marks)?,
        );
        let survey = Survey::of(profile, recording.step_s, &rules)?;
        warnings.extend(survey.notes.iter().cloned());
        if survey.groups.iter().any(|it| it.span != it.lead.span) {
            warnings.push("took paging, receive windows and short pauses for parts of their bursts (see --min-gap)".into());
        }
        let bursts = phases::split(&survey, profile, &rules, options)?;
        let fitted = typical(&bursts, &recording.holes, &mut warnings);
        let tail_s = options.tail.map(Duration::as_secs_f64);
        let fit = Fit::of(&fitted, profile, &survey, tail_s)?;
        warnings.extend(doubts(&fit, survey.floor_w, &fitted));

        let missed = |burst: &Burst| (burst.extra_j - fit.extra_j(burst)).max(0.0);
        let explained_j = profile.joules(&survey.span) - bursts.iter().map(missed).sum::<f64>();
        let explained = (explained_j / profile.joules(&profile.span())).min(1.0);
        let (count, share) = (counted(fitted.len(), "burst"), 100.0 * explained);
        let found = format!("{count}, whose fit explains {share:.0}% of the energy");
        if explained < 0.5 {
            return Err(survey.refusal(&found, &rules));
        }

        let mut notes = vec![format!("From `dpm measure`, on {found}.")];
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
}

fn rules<'a>(
    options: &Options,
    supply_v: Option<f64>,
    marks: &'a [Range<f64>],
) -> Result<Rules<'a>, String> {
    let at_supply = |(value, unit)| match (unit, supply_v) {
        (Unit::Ampere | Unit::Coulomb, Some(volts)) => Ok(value * volts),
        (Unit::Ampere | Unit::Coulomb, None) => Err("a current or a charge needs --supply"),
        _ => Ok(value),
    };
    Ok(Rules {
        supply_v,
        threshold_w: options.threshold.map(at_supply).transpose()?,
        min_burst_j: options.min_burst.map(at_supply).transpose()?,
        min_gap_s: options.min_gap.map(Duration::as_secs_f64),
        marks: options.capture.marker.is_some().then_some(marks),
    })
}

/// The bursts to fit: all but those that lack many rows, and the odd one that ends early.
fn typical<'a>(all: &'a [Burst], holes: &[Range<f64>], notes: &mut Vec<String>) -> Vec<&'a Burst> {
    let missing_s = |span| overlapping(holes, span).iter().map(length).sum::<f64>();
    let mut seen = Vec::from_iter(all);
    seen.retain(|&burst| missing_s(&burst.span) < 0.1 * length(&burst.span));
    if seen.is_empty() {
        notes.push("much of each burst is missing, so its energy is partly assumed".into());
        seen.extend(all);
    }
    let least_s = median(seen.iter().map(|burst| length(&burst.span))) * 0.45;
    let (short, usual): (Vec<_>, _) = seen.iter().partition(|it| length(&it.span) < least_s);
    if short.is_empty() || 4 * short.len() > seen.len() {
        return seen;
    }
    let (short, least) = (counted(short.len(), "short burst"), seconds(least_s));
    notes.push(format!("did not fit {short} of under {least}"));
    usual
}

/// What makes a fit less than it seems.
fn doubts(fit: &Fit, floor_w: f64, bursts: &[&Burst]) -> impl Iterator<Item = String> {
    let sizes = || {
        bursts
            .iter()
            .map(|it| it.extra_j / it.services.len() as f64)
    };
    let least = sizes().fold(f64::MAX, f64::min);
    let most = sizes().fold(0.0, f64::max);
    let floor = watts(floor_w.abs());
    [
        (floor_w < 0.0).then(|| format!("the floor is {floor} below zero, so the instrument cannot resolve it; assumed 0")),
        (floor_w > SLEEP_RATIO * fit.service.power_w).then(|| format!("the floor, {floor}, is over a fifth of the busy power: the capture may have no sleep, only idling")),
        (most > 3.0 * least).then(|| format!("the bursts differ, from {} to {} a request; the device has their mean", si(least, "J"), si(most, "J"))),
    ]
    .into_iter()
    .flatten()
}
