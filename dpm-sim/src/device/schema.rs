//! The keys of a device file.

use super::figures::Figure;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use std::collections::BTreeMap;
use std::fmt;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub name: Option<String>,
    pub supply: Option<Figure>,
    pub idle: Figure,
    pub busy: Figure,
    pub service: Figure,
    pub tail: Option<Figure>,
    pub transition_timeout: Option<Figure>,
    pub back_off: Option<Spanned<BackOff>>,
    pub capacity: Option<Spanned<u32>>,
    pub cycles_per_day: Option<Spanned<u32>>,
    pub rating: Option<Spanned<Rating>>,
    #[serde(default)]
    pub deepens_asleep: bool,
    pub sleep: Spanned<Vec<Spanned<State>>>,
    #[serde(default)]
    pub activities: BTreeMap<String, Activity>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table [activities.NAME] with busy and service"
)]
pub(crate) struct Activity {
    pub busy: Figure,
    pub service: Figure,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { every = \"4 h\", time = \"29 s\", power = \"32 mA\" }"
)]
pub(crate) struct Refresh {
    pub every: Figure,
    pub time: Figure,
    pub power: Option<Figure>,
    pub energy: Option<Figure>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { cycles = 50000, lifetime = \"5 years\" }"
)]
pub(crate) struct Rating {
    pub cycles: u64,
    pub lifetime: Figure,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a [[sleep]] table with power and wake"
)]
pub(crate) struct State {
    pub name: Option<String>,
    pub power: Figure,
    pub entry: Option<Spanned<Transition>>,
    pub wake: Spanned<Wakes>,
    pub upkeep: Option<Spanned<Upkeep>>,
    pub refresh: Option<Spanned<Refresh>>,
    pub min_time: Option<Figure>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { every = \"1 h\", energy = \"105 mJ\" }"
)]
pub(crate) struct Upkeep {
    pub every: Figure,
    pub energy: Figure,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { first = \"10 s\", longest = \"1 h\" }"
)]
pub(crate) struct BackOff {
    pub first: Figure,
    pub longest: Figure,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table like { time = \"2 ms\", power = \"8 mW\" }"
)]
pub(crate) struct Transition {
    pub after: Option<Figure>,
    pub time: Figure,
    pub power: Option<Figure>,
    pub energy: Option<Figure>,
}

/// One wake, or a list of them by the time asleep.
pub(crate) enum Wakes {
    One(Transition),
    Listed(Vec<Spanned<Transition>>),
}

// An untagged enum would lose the lines of the figures.
impl<'de> Deserialize<'de> for Wakes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WakesVisitor)
    }
}

struct WakesVisitor;

impl<'de> Visitor<'de> for WakesVisitor {
    type Value = Wakes;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table like { time = \"2 ms\", power = \"8 mW\" }, or a list of them")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Wakes, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(table)).map(Wakes::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Wakes, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Wakes::Listed)
    }
}
