//! A scratch folder to run the command in.

use crate::command;
use serde_json::Value;
use std::fs;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Standard output, or standard error if the command fails.
    pub fn dpm(&self, arguments: &str) -> Result<String, String> {
        command::dpm_in(self.0.path(), arguments, "")
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.dpm(&format!("{arguments} --json")).unwrap()).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
