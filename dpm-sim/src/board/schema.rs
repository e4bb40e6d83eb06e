//! The keys of a board file.

use crate::device::figures::Figure;
use crate::device::schema as device;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use std::collections::BTreeMap;
use std::fmt;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub name: Option<String>,
    pub supply: Option<Figure>,
    pub baseline: Option<Figure>,
    pub battery: Option<BatteryTable>,
    pub harvest: Option<HarvestTable>,
    pub parts: BTreeMap<Spanned<String>, PartTable>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { capacity = \"2000 mAh\", self_discharge = \"3 %/year\" }"
)]
pub(super) struct BatteryTable {
    pub capacity: Figure,
    pub self_discharge: Option<Figure>,
    pub usable: Option<Figure>,
    pub charge: Option<Figure>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { file = \"sun.csv\", scale = 1.0 }"
)]
pub(super) struct HarvestTable {
    pub file: Spanned<String>,
    pub scale: Option<Spanned<f64>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { efficiency = \"85 %\", quiescent = \"1 uA\" }"
)]
pub(super) struct RegulatorTable {
    pub efficiency: Option<Figure>,
    pub quiescent: Option<Figure>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [parts.NAME] table with a device")]
pub(super) struct PartTable {
    pub device: Spanned<DeviceEntry>,
    pub on: Option<Spanned<String>>,
    pub policy: Option<Spanned<String>>,
    pub regulator: Option<RegulatorTable>,
    pub hold: Option<Figure>,
    pub max_wait: Option<Figure>,
    pub min_awake: Option<Figure>,
    pub cycles_per_day: Option<u32>,
}

pub(super) enum DeviceEntry {
    /// A preset or a path.
    Named(String),
    Inline(Box<device::File>),
}

// An untagged enum would lose the lines of the figures.
impl<'de> Deserialize<'de> for DeviceEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = DeviceEntry;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a preset's name, a path, or a table with the keys of a device file")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<DeviceEntry, E> {
        Ok(DeviceEntry::Named(name.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<DeviceEntry, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(table)).map(DeviceEntry::Inline)
    }
}
