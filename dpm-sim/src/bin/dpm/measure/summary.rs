//! What `dpm measure` found, as text or JSON.

use crate::table::{Table, percent};
use anyhow::Result;
use dpm_sim::device::Description;
use dpm_sim::measure::{Measurement, Replay};
use dpm_sim::text::{counted, seconds, si, watts};
use serde::Serialize;
use std::io::Write;

#[derive(Serialize)]
pub struct Summary<'a> {
    name: &'a str,
    reading: &'a [String],
    warnings: &'a [String],
    samples: u64,
    duration_s: f64,
    missing_s: f64,
    supply_v: Option<f64>,
    floor_w: f64,
    floor_a: Option<f64>,
    /// A second, lower floor.
    deep_floor_w: Option<f64>,
    /// The share of the capture's energy that the fit accounts for.
    explained: f64,
    bursts: usize,
    requests: usize,
    wake_s: f64,
    wake_w: f64,
    service_s: f64,
    busy_w: f64,
    idle_s: f64,
    tail_s: f64,
    idle_w: f64,
    /// The replay's device, if it is not the fitted one.
    device: Option<&'a str>,
    policy: String,
    simulated_floor_w: f64,
    measured_burst_j: f64,
    simulated_burst_j: f64,
    measured_energy_j: f64,
    simulated_energy_j: f64,
}

impl<'a> Summary<'a> {
    pub fn new(
        name: &'a str,
        measurement: &'a Measurement,
        replay: &Replay,
        other: Option<&'a Description>,
    ) -> Self {
        let (fit, supply_v) = (&measurement.fit, measurement.description.supply_v);
        let span = measurement.profile.span();
        Self {
            name,
            reading: &measurement.reading,
            warnings: &measurement.warnings,
            samples: measurement.samples,
            duration_s: span.end - span.start,
            missing_s: measurement.missing_s,
            supply_v,
            floor_w: fit.floor_w,
            floor_a: supply_v.map(|volts| fit.floor_w / volts),
            deep_floor_w: fit.deep.map(|deep| deep.power_w),
            explained: measurement.explained,
            bursts: measurement.bursts.len(),
            requests: measurement.requests().count(),
            wake_s: fit.wake.time_s,
            wake_w: fit.wake.power_w,
            service_s: fit.service.time_s,
            busy_w: fit.service.power_w,
            idle_s: (fit.idle.time_s - fit.tail_s).max(0.0),
            tail_s: fit.tail_s,
            idle_w: fit.idle.power_w,
            device: other.map(|other| other.name.as_str()),
            policy: format!("timeout:{}", replay.timeout.as_secs_f64()),
            simulated_floor_w: replay.floor_w,
            measured_burst_j: measurement.burst_j(),
            simulated_burst_j: replay.simulated_burst_j,
            measured_energy_j: replay.measured_j,
            simulated_energy_j: replay.simulated_j,
        }
    }

    pub fn print(&self, out: &mut impl Write) -> Result<()> {
        let (bursts, duration) = (counted(self.bursts, "burst"), seconds(self.duration_s));
        let (name, samples, share) = (self.name, self.samples, 100.0 * self.explained);
        writeln!(
            out,
            "{name}: {bursts} in {duration}, from {samples} samples"
        )?;
        for sentence in self.reading {
            writeln!(out, "  {sentence}")?;
        }

        let titles = ["phase", "time", "energy", "power"].into_iter();
        let mut phases = Table::new(titles.chain(self.supply_v.map(|_| "current")));
        let deep = self.deep_floor_w.map(|watts| ("deeper", None, watts));
        let rows = [
            ("asleep", None, self.floor_w),
            ("wake", Some(self.wake_s), self.wake_w),
            ("service", Some(self.service_s), self.busy_w),
            ("tail", Some(self.tail_s), self.idle_w),
            ("idle", Some(self.idle_s), self.idle_w),
        ];
        for (phase, time_s, power_w) in deep.into_iter().chain(rows) {
            let [time, energy] = time_s.map_or_else(Default::default, |time_s| {
                [seconds(time_s), si(time_s * power_w, "J")]
            });
            let cells = [phase.into(), time, energy, watts(power_w)].into_iter();
            let cells = cells.chain(self.supply_v.map(|volts| si(power_w / volts, "A")));
            phases
                .rows
                .extend((time_s != Some(0.0)).then(|| cells.collect()));
        }
        writeln!(out, "\n{phases}")?;
        writeln!(out, "This explains {share:.0}% of the capture's energy.\n")?;

        let device = self.device.unwrap_or("the fitted device");
        writeln!(out, "Replayed on {device} under {}", self.policy)?;
        let mut replay = Table::new(["", "measured", "simulated", "difference"]);
        let mut add = |what: &str, measured: f64, simulated: f64, symbol: &str| {
            let difference = (measured > 0.0).then(|| percent(simulated / measured - 1.0));
            let [measured, simulated] = [measured, simulated].map(|value| si(value, symbol));
            let cells = [what.into(), measured, simulated];
            (replay.rows).push(cells.into_iter().chain(difference).collect());
        };
        let burst = "a burst, above the floor";
        add("floor", self.floor_w, self.simulated_floor_w, "W");
        add(burst, self.measured_burst_j, self.simulated_burst_j, "J");
        let (measured_j, simulated_j) = (self.measured_energy_j, self.simulated_energy_j);
        add("in all", measured_j, simulated_j, "J");
        Ok(write!(out, "{replay}")?)
    }
}
