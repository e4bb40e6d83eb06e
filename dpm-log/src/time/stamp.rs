//! A date, a time of day, or both. A pattern finds the parts, and jiff reads the date.

use super::shapes::Shapes;
use crate::options::Options;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use regex::bytes::Regex;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

/// Stands in for a year that a log leaves out. It has a 29th of February.
pub const SOME_YEAR: i16 = 2004;

/// Hours east of UTC. Only differences matter, so a name that two regions share does no harm.
const ZONES: &str = "Z 0 z 0 UTC 0 GMT 0 WET 0 CET 1 BST 1 WEST 1 CEST 2 EET 2 EEST 3 MSK 3 JST 9 \
    KST 9 AEST 10 AEDT 11 EDT -4 EST -5 CDT -5 CST -6 MDT -6 MST -7 PDT -7 PST -8";

/// Joins a date's cell to its time's. A spreadsheet may have padded the date with midnight.
pub const JOINT: u8 = b'|';

const MONTH: &str = "(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)";
const WEEKDAY: &str = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,.]?\ +)";
const DATE: &str = r"(?: \d{8}
    | \d{4} (?:[-/.]\ ?|(?u:年)) \d\d? (?:[-/.]\ ?|(?u:月)) \d\d? (?:\.|(?u:日))?
    | \d\d? [-/] \d\d? (?:[-/] YEAR)?? | \d\d? \.\ ? \d\d? \.\ ? YEAR
    | \d{4} [-/.\ ] MONTH [-/.\ ] \d\d?
    | (?: \d\d? [-/.\ ]* MONTH | MONTH [-/.\ ]+ \d\d? ) (?: [-/.,\ ]+ YEAR )?? )";

/// A time of day and what may follow it, as a regex with the flags `x-u`.
const CLOCK: &str = r"(?<clock> \d{1,4}:\d\d(?::\d\d)? | \d\d?\.\d\d(?:\.\d\d)? | \d\d-\d\d-\d\d | \d{6} )
    (?<fraction> \ ?\.\d+(?:,\d{3})? | ,\d+ | :\d{3} )?
    (?: (?u:\s)* (?<half>[AaPp]) \.?(?u:\s)?[Mm]\.? )?
    (?: \ * (?<zone>ZONE) )?
    (?: (?<offset> [+-]\d\d?(?::?\d\d)? | \ [+-](?:\d{4}|\d\d?:\d\d) ) (?:\ [A-Z]{3,5})? )?
    (?: \[[A-Z][^\ \]]*\] )?";

/// `pattern` as a regex with the flags `x-u`, in which DATE, MONTH, WEEKDAY, DAYS and CLOCK stand for those.
pub fn time_pattern(pattern: &str) -> Regex {
    let zones = Vec::from_iter(ZONES.split(' ').step_by(2)).join("|");
    let pattern = (pattern.replace("DATE", DATE).replace("CLOCK", CLOCK))
        .replace("ZONE", &zones)
        .replace("DAYS", r"(?:\d{1,4} (?: : | d[.:\ ]? | \ days?,?\ ))")
        .replace("YEAR", r"(?:\d{4}|\d\d)")
        .replace("MONTH", MONTH)
        .replace("WEEKDAY", WEEKDAY);
    Regex::new(&format!("(?x-u){pattern}")).expect("the built-in patterns are valid")
}

static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    time_pattern(
        r#"^[\[='"]* WEEKDAY? (?: (?<date>DATE) | (?<days>DAYS)?? )
        (?: (?<joint> [T_:@,\ -]* | \ at\  | (?:[T\ ][\d:.]+(?:\ ?AM|Z)?)?\| ) CLOCK )?
        (?: [,\ ]+ (?: (?<year>\d{4}) | WEEKDAY? (?<late>DATE) ) )? [\]'"]* $"#,
    )
});

/// A date as written, which the whole log may be needed to make sense of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dates {
    /// What it means in each `DateOrder`.
    pub by_order: [Option<Date>; 3],
    /// If not, the year is `SOME_YEAR`.
    pub has_year: bool,
    /// No region writes `01.02.2024` with the month first.
    pub is_dotted: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    pub date: Option<Dates>,
    /// Since midnight, or since the clock's own zero.
    pub nanos: Option<i128>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

impl Stamp {
    pub fn exists(&self) -> bool {
        self.date.is_none_or(|date| date.by_order != [None; 3])
    }
}

/// Where a stamp's parts are in its text. A missing part is empty.
#[derive(Clone, Default)]
struct Parts {
    date: Range<usize>,
    year: Range<usize>,
    /// Of an uptime.
    days: Range<usize>,
    clock: Range<usize>,
    has_seconds: bool,
    fraction: Range<usize>,
    is_afternoon: Option<bool>,
    zone: Option<i32>,
    offset: Range<usize>,
}

impl Parts {
    fn of(shape: &[u8]) -> Option<Self> {
        let found = STAMP.captures(shape)?;
        let range = |name| found.name(name).map_or(0..0, |part| part.range());
        let text = |name| &shape[range(name)];
        let mut zones = ZONES
            .split(' ')
            .skip_while(|name| name.as_bytes() != text("zone"));
        let parts = Self {
            date: range(if text("date").is_empty() {
                "late"
            } else {
                "date"
            }),
            year: range("year"),
            days: range("days"),
            clock: range("clock"),
            has_seconds: text("clock") == b"000000"
                || text("clock").split(|&byte| byte != b'0').count() == 3,
            fraction: range("fraction"),
            is_afternoon: text("half").first().map(|half| b"Pp".contains(half)),
            zone: zones.nth(1).and_then(|hours| hours.parse().ok()),
            offset: range("offset"),
        };
        let is_joined = match text("date") {
            [] => text("joint").is_empty() && text("clock").contains(&b':'),
            date => {
                text("late").is_empty()
                    && (parts.clock.is_empty() || !text("joint").is_empty() || date == b"00000000")
            }
        };
        // 59:30.5 lacks its hour, and 06:00-06:15 is a range.
        let is_whole = parts.has_seconds
            || (parts.fraction.is_empty()
                && (text("offset") != b"-00:00" || text("joint") == b"T"));
        (is_joined && is_whole && (parts.year.is_empty() || !parts.date.is_empty()))
            .then_some(parts)
    }

    fn nanos(&self, text: &[u8]) -> Option<i128> {
        let packed = figures(&text[self.clock.clone()]).0 * if self.has_seconds { 1 } else { 100 };
        let (hour, minute, second) = (packed / 10_000, packed / 100 % 100, packed % 100);
        let hour = match self.is_afternoon {
            None => hour,
            Some(is_afternoon) => {
                Some(hour % 12 + 12 * i64::from(is_afternoon)).filter(|_| hour <= 12)?
            }
        };
        let (fraction, decimals) = figures(&text[self.fraction.clone()]);
        let days = figures(&text[self.days.clone()]).0;
        let seconds = ((days * 24 + hour) * 60 + minute) * 60 + second;
        let nanos = seconds * 1_000_000_000 + fraction * 10i64.pow(9 - decimals);
        (minute < 60 && second <= 60 && (days == 0 || (hour < 24 && self.has_seconds)))
            .then_some(nanos.into())
    }

    fn offset(&self, text: &[u8]) -> Option<i32> {
        let text = &text[self.offset.clone()];
        let (hours, minutes) = match figures(text) {
            (_, 0) => return self.zone.map(|hours| hours * 3_600),
            (hours, 1 | 2) => (hours, 0),
            (both, _) => (both / 100, both % 100),
        };
        Some((hours * 3_600 + minutes * 60) as i32 * if text.contains(&b'-') { -1 } else { 1 })
    }
}

/// The value and the count of the first nine digits in `text`.
fn figures(text: &[u8]) -> (i64, u32) {
    let digits = text.iter().filter(|byte| byte.is_ascii_digit()).take(9);
    digits.fold((0, 0), |(value, count), digit| {
        (10 * value + i64::from(digit - b'0'), count + 1)
    })
}

/// Reads stamps in any usual spelling, or in the user's `strptime` format.
#[derive(Clone, Default)]
pub struct Stamps {
    pub format: Option<String>,
    shapes: RefCell<Shapes<Option<Parts>>>,
    /// Most rows repeat the date of the row before.
    last_date: RefCell<([Vec<u8>; 2], Dates)>,
}

impl Stamps {
    pub fn new(options: &Options) -> Self {
        Self {
            format: options.time_format.clone(),
            ..Self::default()
        }
    }

    pub fn parse(&self, text: &[u8]) -> Option<Stamp> {
        if let Some(format) = &self.format {
            return formatted(BrokenDownTime::parse(format, text).ok()?);
        }
        let mut shapes = self.shapes.borrow_mut();
        let parts = shapes.get(text, Parts::of).as_ref()?;
        let date = (!parts.date.is_empty()).then(|| {
            let written = [&text[parts.date.clone()], &text[parts.year.clone()]];
            let mut last = self.last_date.borrow_mut();
            if last.0[0] != written[0] || !last.0[1].iter().eq(written[1]) {
                *last = (written.map(Vec::from), dates(written[0], written[1]));
            }
            last.1
        });
        let nanos = match parts.clock.is_empty() {
            true => date?.has_year.then_some(None)?,
            false => Some(parts.nanos(text)?),
        };
        let offset = parts.offset(text);
        (offset.unwrap_or(0).abs() <= 14 * 3_600).then_some(Stamp {
            date,
            nanos,
            offset,
        })
    }
}

/// C's `ctime` writes the `year` apart.
fn dates(date: &[u8], year: &[u8]) -> Dates {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    let runs = date.chunk_by(|a, b| class(a) == class(b)).chain([year]);
    let mut words =
        Vec::from_iter(runs.filter(|run| run.first().is_some_and(u8::is_ascii_alphanumeric)));
    if let [packed @ [b'1', b'9', b'7'..=b'9', ..] | packed @ [b'2', b'0', ..]] = words[..] {
        words = vec![&packed[..4], &packed[4..6], &packed[6..]];
    }
    let (has_year, some_year) = (words.len() == 3, SOME_YEAR.to_string());
    words.extend((words.len() == 2).then_some(some_year.as_bytes()));
    let is_name = |word: &[u8]| word[0].is_ascii_alphabetic();
    let in_order = |order: &[u8; 3]| {
        let mut time = BrokenDownTime::default();
        for (part, word) in order.iter().zip(<[&[u8]; 3]>::try_from(&words[..]).ok()?) {
            let parse = |format, word| BrokenDownTime::parse(format, word).ok();
            match (part, word.len(), is_name(word)) {
                (b'm', _, true) => time.set_month(parse("%b", &word[..3])?.month()),
                (b'm', ..3, _) => time.set_month(parse("%m", word)?.month()),
                (b'd', ..3, _) => time.set_day(parse("%d", word)?.day()),
                (b'y', 2, _) => time.set_year(parse("%y", word)?.year()),
                (b'y', 4, false) => time.set_year(parse("%Y", word)?.year()),
                _ => return None,
            }
            .ok()?;
        }
        time.to_date().ok()
    };
    let by_order = match words[0].len() {
        4 if !is_name(words[0]) => [in_order(b"ymd"); 3],
        _ if words.iter().any(|word| is_name(word)) => [in_order(b"dmy").or(in_order(b"mdy")); 3],
        _ => [b"dmy", b"mdy", b"ymd"].map(in_order),
    };
    Dates {
        by_order,
        has_year,
        is_dotted: date.contains(&b'.'),
    }
}

fn formatted(mut time: BrokenDownTime) -> Option<Stamp> {
    if let Some(epoch) = time.timestamp() {
        time = BrokenDownTime::from(&epoch.to_zoned(jiff::tz::TimeZone::UTC));
    }
    let has_year = time.year().is_some() || time.iso_week_year().is_some();
    let is_dated = has_year || time.day().is_some() || time.day_of_year().is_some();
    if !has_year {
        time.set_year(Some(SOME_YEAR)).ok()?;
        time.set_weekday(None);
    }
    let date = is_dated.then(|| Dates {
        by_order: [time.to_date().ok(); 3],
        has_year,
        is_dotted: false,
    });
    if time.hour().is_none() {
        time.set_hour(time.minute().map(|_| 0)).ok()?;
    }
    let nanos = Some(time.to_time().ok()?.duration_since(Time::MIN).as_nanos());
    let offset = time.offset().map(|offset| offset.seconds());
    Some(Stamp {
        date,
        nanos,
        offset,
    })
}
