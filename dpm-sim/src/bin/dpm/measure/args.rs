//! The flags of `dpm measure`.

use crate::log_args::{HEADING, TableArgs};
use crate::output::Force;
use dpm_sim::measure::Options;
use dpm_sim::units::{self, Unit};
use dpm_traits::Duration;
use std::path::PathBuf;

const BURSTS: &str = "Finding and splitting the bursts";

type Quantity = (f64, Unit);

fn quantity(accepted: &'static [Unit]) -> impl Fn(&str) -> Result<Quantity, units::Error> + Clone {
    move |text| units::parse(text, accepted)
}

#[derive(clap::Args)]
pub struct Args {
    /// A table of times and currents or powers, as PPK2, Joulescope and Otii export; - for standard input
    #[arg(value_name = "CAPTURE")]
    pub path: PathBuf,
    /// The supply, if the capture has currents but no voltage
    #[arg(long, value_name = "VOLTS", value_parser = quantity(&[Unit::Volt]))]
    supply: Option<Quantity>,
    /// Write the fitted device to this file
    #[arg(long, value_name = "FILE")]
    pub device_out: Option<PathBuf>,
    /// Write the bursts to this file, as a log of requests
    #[arg(long, value_name = "FILE")]
    pub log_out: Option<PathBuf>,
    /// Draw the capture, its phases and the fit, as SVG
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Replay the bursts on this device instead, to check it against the capture
    #[arg(long, value_name = "NAME|FILE")]
    pub device: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub force: Force,
    /// Leave out so much of the capture's start, such as a boot
    #[arg(long, value_name = "S", value_parser = units::duration, help_heading = BURSTS)]
    from: Option<Duration>,
    /// A digital channel, such as D0, that is high while a request is served
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["wake", "service"], help_heading = BURSTS)]
    marker: Option<String>,
    /// How long the wake takes [default: all that comes before the service]
    #[arg(long, value_name = "S", value_parser = units::duration, help_heading = BURSTS)]
    wake: Option<Duration>,
    /// How long the service takes [default: the stretch that draws the most]
    #[arg(long, value_name = "S", value_parser = units::duration, help_heading = BURSTS)]
    service: Option<Duration>,
    /// How long the device must stay awake after a service; 0 if firmware decides [default: as long as it did]
    #[arg(long, value_name = "S", value_parser = units::duration, help_heading = BURSTS)]
    tail: Option<Duration>,
    /// The device is awake above this, such as 500uA or 2mW [default: clear of the floor's noise]
    #[arg(long, value_name = "LEVEL", value_parser = quantity(&[Unit::Watt, Unit::Ampere]), help_heading = BURSTS)]
    threshold: Option<Quantity>,
    /// Bursts that are closer together than this are one
    #[arg(long, value_name = "S", value_parser = units::duration, help_heading = BURSTS)]
    min_gap: Option<Duration>,
    /// Bursts under this, such as 20uC or 1mJ, count towards the floor [default: by the typical one]
    #[arg(long, value_name = "SIZE", value_parser = quantity(&[Unit::Joule, Unit::Coulomb]), help_heading = BURSTS)]
    min_burst: Option<Quantity>,
    /// The column of current or power
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    column: Option<String>,
    /// The unit of that column, such as uA or mW
    #[arg(long, help_heading = HEADING)]
    unit: Option<String>,
    /// Samples a second, for a capture without times
    #[arg(long, value_name = "HZ", help_heading = HEADING)]
    sample_rate: Option<f64>,
    #[command(flatten)]
    table: TableArgs,
}

impl Args {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.capture.table = self.table.options();
        options.capture.column = self.column.clone();
        options.capture.unit = self.unit.clone();
        options.capture.supply = self.supply.map(|(volts, _)| volts);
        options.capture.sample_rate = self.sample_rate;
        options.capture.marker = self.marker.clone();
        options.from = self.from;
        options.threshold = self.threshold;
        options.min_gap = self.min_gap;
        options.min_burst = self.min_burst;
        options.wake = self.wake;
        options.service = self.service;
        options.tail = self.tail;
        options
    }
}
