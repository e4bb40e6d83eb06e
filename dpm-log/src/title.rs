//! What a column's title says about it.

use super::TimeUnit;

const TIME_WORDS: &[&str] = &[
    "time",
    "times",
    "timestamp",
    "timestamps",
    "stamp",
    "ts",
    "t",
    "date",
    "datetime",
    "arrival",
    "arrivals",
    "arrived",
    "epoch",
    "unixtime",
    "uptime",
    "elapsed",
    "when",
    "zeit",
    "uhrzeit",
    "zeitstempel",
    "datum",
    "heure",
    "temps",
    "tiempo",
    "hora",
    "fecha",
];
/// Words that say no more about what the time is of.
const FILLERS: &[&str] = &["in", "utc", "local", "unix", "request", "event"];
/// Words for a length of time, which no arrival is.
const SPAN_WORDS: &[&str] = &[
    "service",
    "response",
    "latency",
    "duration",
    "wait",
    "processing",
    "processor",
    "cpu",
    "taken",
    "gap",
    "delta",
    "inter",
    "interval",
    "per",
    "interarrival",
    "gaps",
    "diff",
    "previous",
    "prev",
];

/// How surely a title names the arrival time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Timelike {
    No,
    /// `start_time`
    Partly,
    /// `Time (ms)`
    Wholly,
}

#[derive(Clone, Default)]
pub(super) struct Title {
    pub text: String,
    /// In lower case, split at punctuation and at camelCase.
    pub words: Vec<String>,
}

impl Title {
    pub fn new(cell: &[u8]) -> Self {
        let text = String::from_utf8_lossy(cell).into_owned();
        let (mut spaced, mut after_lower_case) = (String::new(), false);
        // Latin-1 has a micro sign too, and "µs" must not become "s".
        for c in text
            .replace("\u{fffd}s", "µs")
            .replace("\u{fffd}S", "µs")
            .chars()
        {
            // Nor must "mS" or "uSec".
            let last_word = || spaced.rsplit(|c: char| !c.is_alphabetic()).next();
            let is_prefixed =
                || c == 'S' && matches!(last_word(), Some("m" | "u" | "µ" | "μ" | "n"));
            if after_lower_case && c.is_uppercase() && !is_prefixed() {
                spaced.push(' ');
            }
            after_lower_case = c.is_lowercase();
            spaced.extend(c.to_lowercase());
        }
        let words = spaced
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        Self {
            words: words.map(String::from).collect(),
            text,
        }
    }

    pub fn has(&self, any_of: &[&str]) -> bool {
        self.words
            .iter()
            .any(|word| any_of.contains(&word.as_str()))
    }

    /// Whether every word is a unit or one of `allowed`.
    fn is_only(&self, allowed: &[&[&str]]) -> bool {
        let is_allowed = |word: &str| allowed.iter().any(|list| list.contains(&word));
        self.words
            .iter()
            .all(|word| is_allowed(word) || TimeUnit::from_word(word).is_some())
    }

    pub fn unit(&self) -> Option<TimeUnit> {
        // "Time of day" is not in days.
        self.words
            .iter()
            .rev()
            .filter(|word| *word != "day")
            .find_map(|word| TimeUnit::from_word(word))
    }

    /// Whether it gives a unit that is none of ours, as `Time [m]` and `time (10 ms)` do.
    pub fn has_unknown_unit(&self) -> bool {
        let is_multiple = |pair: &[String]| {
            pair[0].parse::<u32>().is_ok_and(|size| size % 10 == 0)
                && TimeUnit::from_word(&pair[1]).is_some()
        };
        let hints_at_one =
            self.text.contains(['(', '[']) || self.has(&["in", "ticks", "cycles", "jiffies"]);
        self.words.windows(2).any(is_multiple)
            || (self.unit().is_none() && hints_at_one && self.timelike() != Timelike::Wholly)
    }

    /// The unit that a rate is per, as in `reads/sec` and `vehicles per hour`.
    pub fn per(&self) -> Option<TimeUnit> {
        let text = self.text.to_lowercase();
        let after_slash = |word: &str| text.contains(&format!("/{word}"));
        let pair = self
            .words
            .windows(2)
            .rfind(|pair| pair[0] == "per" || after_slash(&pair[1]))?;
        TimeUnit::from_word(&pair[1])
    }

    pub fn timelike(&self) -> Timelike {
        let named = self.has(TIME_WORDS);
        if self.is_span() || !(named || self.unit().is_some()) {
            Timelike::No
        } else if self.is_only(&[TIME_WORDS, FILLERS]) {
            Timelike::Wholly
        } else if named {
            Timelike::Partly
        } else {
            Timelike::No
        }
    }

    pub fn is_span(&self) -> bool {
        self.has(SPAN_WORDS)
            || self.words == ["dt"]
            || (self.has(&["since"]) && self.has(&["last"]))
    }

    /// `service_s` or `Service time`, but not `service`, which may name one.
    pub fn is_service(&self) -> bool {
        self.has(&["service"])
            && self.words.len() > 1
            && self.is_only(&[&["service", "time", "in"]])
    }

    /// `count`, `n_requests` or `transfers_per_s`, but not `byte_count`.
    pub fn is_count(&self) -> bool {
        const COUNTS: &[&str] = &[
            "count",
            "counts",
            "requests",
            "transfers",
            "rate",
            "tps",
            "iops",
        ];
        self.has(COUNTS) && self.is_only(&[COUNTS, &["request", "n", "num", "number", "of", "per"]])
    }

    pub fn is_urgent(&self) -> bool {
        self.words == ["urgent"] || self.words == ["is", "urgent"]
    }

    /// Whether it could stand under a time column's title: a unit, a format, a ruler or nothing.
    pub fn is_unit(&self) -> bool {
        self.is_only(&[&[
            "yyyy", "yy", "mm", "dd", "hh", "ss", "sss", "fff", "utc", "local", "ts", "iso", "8601",
        ]])
    }
}
