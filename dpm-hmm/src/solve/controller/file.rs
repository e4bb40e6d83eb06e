//! The controller's JSON file.

use super::{Branch, Controller};
use crate::error::{Error, Result};
use crate::json::{self, VERSION};
use crate::solve::model::RealDevice;
use crate::solve::sparse::dense;
use serde::{Deserialize, Serialize, Serializer};
use std::prelude::rust_2024::*;

#[derive(Serialize, Deserialize)]
struct File {
    #[serde(default)]
    version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    device: Option<RealDevice>,
    start_node: usize,
    action: Vec<Vec<f64>>,
    next: Vec<Vec<Vec<Vec<f64>>>>,
}

impl Controller {
    /// Reads a controller as `dpm solve` writes it. Other keys, such as its results, are passed over.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the text is malformed or of a version that this release does not know.
    pub fn from_json(text: &str) -> Result<Self> {
        let file: File = json::parse("controller", text)?;
        let controller = Self {
            device: file.device,
            ..Self::new(file.start_node, &file.action, &file.next)?
        };
        if let Some(RealDevice { layout, .. }) = file.device {
            if layout.slot.is_zero() || layout.queue == 0 {
                return Err(Error::invalid(
                    "device",
                    "slot_us and queue must be at least 1",
                ));
            }
            controller.check_shape(layout.actions(), layout.observations())?;
        }
        Ok(controller)
    }

    /// The controller as versioned JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("numbers and lists always serialise")
    }
}

impl Serialize for Controller {
    fn serialize<S: Serializer>(&self, serializer: S) -> core::result::Result<S::Ok, S::Error> {
        let odds = |node: &Vec<Branch>| {
            dense(node.iter().map(|b| (b.action, b.probability)), self.actions)
        };
        let next = |node: &Vec<Branch>| {
            // An action never taken repeats the first one's rows, so that every row is a distribution.
            let branch = |action| {
                node.iter()
                    .find(|branch| branch.action == action)
                    .unwrap_or(&node[0])
            };
            let rows = |action| {
                branch(action)
                    .next
                    .iter()
                    .map(|row| dense(row.iter().copied(), self.nodes()))
                    .collect()
            };
            (0..self.actions).map(rows).collect()
        };
        File {
            version: VERSION,
            device: self.device,
            start_node: self.start_node,
            action: self.nodes.iter().map(odds).collect(),
            next: self.nodes.iter().map(next).collect(),
        }
        .serialize(serializer)
    }
}
