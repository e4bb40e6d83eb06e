//! From a capture's file to a device.

use super::bursts::{self, Activity, Burst, Rules, overlapping};
use super::device_file;
use super::options::Options;
use super::phases::{self, Fit};
use super::profile::{MAX_MARKS, Profile, Recording, length};
use super::replay::Replay;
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
    /// The floor and the mean burst.
    pub fit: Fit,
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
    /// As for [`capture::read`], or if the capture does not show the device both asleep and awake.
    pub fn read(input: impl Read, name: &str, options: &Options) -> Result<Self, InputError> {
        let mut recording = Recording::default();
        let capture = capture::read(input, name, &options.capture, |sample| {
            recording.add(sample)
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
        let Capture {
            supply_v,
            reading,
            mut warnings,
            ..
        } = capture;
        let mut recording = recording
            .finish()
            .ok_or("the capture needs two samples at different times")?;
        let whole = recording.profile.span();
        if recording.marks.len() > MAX_MARKS {
            return Err(format!(
                "--marker has too many pulses: the limit is {MAX_MARKS}"
            ));
        } else if recording.profile.joules(&whole) < 0.0 {
            warnings.push("the readings are negative; took the leads for swapped".into());
            recording.profile.negate();
        }
        if let Some(longest) =
            (recording.holes.iter()).max_by(|a, b| length(a).total_cmp(&length(b)))
        {
            let [missing, all, hole, start] = [
                recording.missing_s,
                length(&whole),
                length(longest),
                longest.start,
            ]
            .map(seconds);
            warnings.push(format!("rows are missing for {missing} of its {all} (at most {hole} at a time, from {start}); assumed the lower of the readings on either side"));
        }

        let rules = rules(options, supply_v)?;
        let Activity {
            span,
            floor_w,
            mut bursts,
        } = bursts::find(&recording, &rules, &mut warnings)?;
        let Recording {
            profile,
            holes,
            marks,
            samples,
            missing_s,
            ..
        } = recording;
        if rules.is_marked {
            phases::split_by_marks(&mut bursts, &marks);
        } else {
            phases::split_by_power(&mut bursts, &profile, options)?;
        }
        let is_seen = |burst: &&Burst| {
            overlapping(&holes, &burst.span)
                .iter()
                .map(length)
                .sum::<f64>()
                < 0.1 * length(&burst.span)
        };
        let mut fitted = Vec::from_iter(bursts.iter().filter(is_seen));
        if fitted.is_empty() {
            warnings.push("much of each burst is missing, so its energy is partly assumed".into());
            fitted.extend(&bursts);
        }
        let fit = Fit::of(&fitted, &profile, floor_w.max(0.0), options)?;
        warnings.extend(doubts(&fit, floor_w, &fitted));

        let mut notes = vec![format!(
            "Fitted by `dpm measure` to {}.",
            counted(fitted.len(), "burst")
        )];
        notes.extend(warnings.iter().map(|warning| format!("Note: {warning}.")));
        let device_file = device_file::write(name, &fit, supply_v, options, &notes);
        let description = Description::read(device_file.as_bytes(), "the fitted device");
        let description =
            description.map_err(|error| format!("{error}; check the unit and the supply"))?;
        Ok(Self {
            profile,
            samples,
            missing_s,
            span,
            bursts,
            fit,
            device_file,
            description,
            reading,
            warnings,
        })
    }

    /// A request for each service, with its own service time. A burst's first comes as it starts.
    pub fn requests(&self) -> impl Iterator<Item = Request> {
        let time = |seconds: f64| Duration::from_secs_f64(seconds).unwrap_or(Duration::ZERO);
        self.bursts.iter().flat_map(move |burst| {
            burst
                .services
                .iter()
                .enumerate()
                .map(move |(index, service)| Request {
                    service: Some(time(length(service))),
                    ..Request::at(
                        Instant::ZERO
                            + time(if index == 0 {
                                burst.span.start
                            } else {
                                service.start
                            }),
                    )
                })
        })
    }

    /// The mean burst's energy above the floor.
    pub fn burst_j(&self) -> f64 {
        self.bursts.iter().map(|burst| burst.extra_j).sum::<f64>() / self.bursts.len() as f64
    }

    /// Runs the requests on the fitted device, which stays awake as long as the captured one did.
    pub fn replay(&self) -> Replay {
        let timeout = Duration::from_secs_f64(self.fit.idle.time_s)
            .filter(|_| self.fit.tail_s < self.fit.idle.time_s);
        self.run(
            &self.description.device,
            timeout.unwrap_or(Duration::ZERO),
            self.requests(),
        )
    }

    /// Runs the requests on another `device`, such as one that was fitted to another capture, with
    /// its own service time and a timeout of zero.
    pub fn replay_on(&self, device: &Device) -> Replay {
        let requests = self.requests().map(|request| Request::at(request.arrival));
        self.run(device, Duration::ZERO, requests)
    }

    fn run(
        &self,
        device: &Device,
        timeout: Duration,
        requests: impl Iterator<Item = Request>,
    ) -> Replay {
        let (requests, measured_j) = (Vec::from_iter(requests), self.profile.joules(&self.span));
        Replay::run(
            device,
            timeout,
            &requests,
            self.bursts.len(),
            &self.span,
            measured_j,
        )
    }
}

fn rules(options: &Options, supply_v: Option<f64>) -> Result<Rules, String> {
    let at_supply = |(value, unit)| match unit {
        Unit::Ampere | Unit::Coulomb => supply_v
            .map(|volts| value * volts)
            .ok_or("a current or a charge needs --supply"),
        _ => Ok(value),
    };
    Ok(Rules {
        threshold_w: options.threshold.map(at_supply).transpose()?,
        min_burst_j: options.min_burst.map(at_supply).transpose()?,
        min_gap_s: options.min_gap.map(Duration::as_secs_f64),
        is_marked: options.capture.marker.is_some(),
    })
}

/// What makes a fit less than it seems.
fn doubts(fit: &Fit, floor_w: f64, bursts: &[&Burst]) -> impl Iterator<Item = String> {
    let sizes = || {
        bursts
            .iter()
            .map(|burst| burst.extra_j / burst.services.len() as f64)
    };
    let (least, most) = (
        sizes().fold(f64::MAX, f64::min),
        sizes().fold(0.0, f64::max),
    );
    let floor = watts(floor_w.abs());
    [
        (floor_w < 0.0).then(|| format!("the floor is {floor} below zero, so the instrument cannot resolve it; assumed 0")),
        (floor_w > fit.service.power_w / 5.0).then(|| format!("the floor, {floor}, is over a fifth of the busy power: the capture may have no sleep, only idling")),
        (most > 3.0 * least).then(|| format!("the bursts differ, from {} to {} a request; the device has their mean", si(least, "J"), si(most, "J"))),
    ]
    .into_iter()
    .flatten()
}
