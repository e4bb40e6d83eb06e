//! Reads `dpm-hmm`'s files from disk.

use dpm_hmm::{Controller, ControllerTable, MAX_JSON_BYTES};
use dpm_log::InputError;
use dpm_log::input::{Problem, decoded};
use dpm_log::text::printable;
use dpm_traits::Device;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Reads a model, workload or controller file with `parse`, such as `Pomdp::from_json`.
///
/// # Errors
/// If the file cannot be read, is over 64 MiB, or `parse` refuses it.
pub fn read_json<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, dpm_hmm::Error>,
) -> Result<T, InputError> {
    let read = || {
        let mut text = String::new();
        decoded(File::open(path)?)
            .take(MAX_JSON_BYTES as u64 + 1)
            .read_to_string(&mut text)?;
        parse(&text).map_err(|error| Problem::new(error.to_string()))
    };
    read().map_err(|problem| problem.in_file(&printable(&path.to_string_lossy())))
}

/// A controller that `dpm solve` wrote, ready to run.
#[derive(Clone, Debug, PartialEq)]
pub struct ControllerFile {
    pub(crate) name: String,
    pub(crate) table: ControllerTable<Vec<u16>>,
}

impl ControllerFile {
    /// Reads the controller at `path`.
    ///
    /// # Errors
    /// As [`read_json`], or if it was not solved for a device.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let table = read_json(path, |text| Controller::from_json(text)?.to_table())?;
        Ok(Self::new(&path.to_string_lossy(), table))
    }

    /// A controller that is already in memory, and what to call it in output.
    pub fn new(name: &str, table: ControllerTable<Vec<u16>>) -> Self {
        Self {
            name: printable(name),
            table,
        }
    }

    /// Checks that the controller was solved for `device`. A file that records no device passes.
    ///
    /// # Errors
    /// If it was solved for another.
    pub fn check_device(&self, device: &Device) -> Result<(), InputError> {
        let cause = "it was solved for another device; run `dpm solve` again for this one";
        let checked = self.table.check_device(device);
        checked.map_err(|_| Problem::new(cause).in_file(&self.name))
    }
}
