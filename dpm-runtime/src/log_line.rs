//! A use as a line of text, which the `dpm` command reads back from a console.

use crate::part::Use;
use core::fmt;
use dpm_traits::{Duration, Priority};

/// One use of a part. `Display` and `defmt::Format` give the same text:
///
/// ```text
/// dpm-use part=modem now=12450000us age=450000us service=200000us deadline=600000000us source=3
/// ```
///
/// `age` is the time since the caller arrived. `activity`, `urgent` and `optional` may follow. A key
/// that does not apply is left out, as `service` is for a request that was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogLine<'a> {
    /// The part's name, with no spaces.
    pub part: &'a str,
    /// What happened.
    pub used: Use,
}

impl LogLine<'_> {
    /// Each key that applies, with its value and unit.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, u64, &'static str)> + use<> {
        let Use {
            request,
            took,
            ended,
        } = self.used;
        let demand = request.demand;
        let fields = [
            ("now", Some(ended.as_micros()), "us"),
            ("age", Some((ended - request.since).as_micros()), "us"),
            ("service", took.map(Duration::as_micros), "us"),
            ("deadline", demand.deadline.map(Duration::as_micros), "us"),
            (
                "source",
                demand.source.map(|source| source.number().into()),
                "",
            ),
            (
                "activity",
                demand.activity.map(|activity| activity.number().into()),
                "",
            ),
            (
                "urgent",
                (demand.priority == Priority::Urgent).then_some(1),
                "",
            ),
            ("optional", demand.is_optional.then_some(1), ""),
        ];
        fields
            .into_iter()
            .filter_map(|(key, value, unit)| Some((key, value?, unit)))
    }
}

impl fmt::Display for LogLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dpm-use part={}", self.part)?;
        self.fields()
            .try_for_each(|(key, value, unit)| write!(f, " {key}={value}{unit}"))
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for LogLine<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "dpm-use part={=str}", self.part);
        for (key, value, unit) in self.fields() {
            defmt::write!(f, " {=str}={=u64}{=str}", key, value, unit);
        }
    }
}
