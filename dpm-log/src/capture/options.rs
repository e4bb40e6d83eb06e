//! What the user can say about a capture's file.

use crate::options;

/// Settles what a capture leaves open. Each field is the flag of `dpm measure` of the same name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How the table and its times are written, as for a log.
    pub table: options::Options,
    /// The column of current or power.
    pub column: Option<String>,
    /// The unit of that column, such as `uA` or `mW`.
    pub unit: Option<String>,
    /// The supply in volts, for a capture of current that has no voltage.
    pub supply: Option<f64>,
    /// The samples in a second. If it is given, any times in the file are ignored.
    pub sample_rate: Option<f64>,
    /// A digital channel, such as PPK2's `D0`.
    pub marker: Option<String>,
}
