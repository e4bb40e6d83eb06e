//! Finds all that could be a time in a line of text, and the place in which a log keeps its times.

use crate::table::{Number, leading_digits};
use crate::time::time_pattern;
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

/// Further on in a line, a time is part of its message.
const SCANNED_BYTES: usize = 200;

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    time_pattern(
        r"\b (?: WEEKDAY MONTH \ +\d\d?\ [\d:.]+ (?:\ [AP]M)? (?:\ [A-Z]{3,4})? \ \d{4}
        | WEEKDAY? DATE [T_:,\ ]+ CLOCK
        | DAYS? \d{1,4}:[0-5]\d:[0-6]\d (?: \.\d+(?:,\d{3})? | [,:]\d{3} | ,\d{6} )?
            (?: \ ?(?:[AP]M | [ap]\.?m) )? (?: ,?\ \d+[-/.]\d\d?[-/.]\d{2,4} )?
        | \d+ (?:\.\d+)? (?:\ ?[mun]?s)? ) \b",
    )
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// A date and a time of day, and whether the year comes first.
    Date(bool),
    Clock,
    /// The milliseconds of ESP-IDF and Arduino, which stand beside a level's letter.
    Millis,
    /// A number with a unit, or with three decimals or more.
    Seconds,
    /// Any other number, and how many such come before it.
    Number(u8),
}

/// A form, and whether it is in brackets. A time that has lost its start is in another place.
pub type Place = (Form, bool);

pub struct Found {
    pub span: Range<usize>,
    pub place: Place,
    /// How many words come before it, apart from prompts, levels and tags in brackets.
    depth: usize,
}

impl Found {
    /// Whether it is a time, whatever the other lines hold.
    pub fn is_sure(&self) -> bool {
        self.place.0 < Form::Number(0) && (self.place.1 || self.depth == 0)
    }
}

/// What could be a time in `line`, from the left.
pub fn scan(line: &[u8]) -> impl Iterator<Item = Found> {
    let end = line
        .iter()
        .skip(SCANNED_BYTES)
        .position(|&byte| byte == b' ');
    let (line, mut numbers) = (
        &line[..end.map_or(line.len(), |end| end + SCANNED_BYTES)],
        0,
    );
    TIME.find_iter(line).filter_map(move |time| {
        let (before, text, after) = (&line[..time.start()], time.as_bytes(), &line[time.end()..]);
        let is_cut = matches!(before, [.., b'0'..=b'9', b':' | b'.'])
            || matches!(after, [b':' | b'.', b'0'..=b'9', ..]);
        let is_level = |letter| b"EWIDV".contains(letter);
        let (digits, lead) = (leading_digits(text), before.trim_ascii_end());
        let is_figure = |byte: &u8| byte.is_ascii_digit() || b". ".contains(byte);
        let form = match (
            text.iter()
                .position(|byte| !is_figure(byte))
                .map(|at| &text[at..]),
            lead,
            after,
        ) {
            _ if is_cut => return None,
            _ if !text.ends_with(b"s") && is_dated(text) => Form::Date(digits >= 4),
            _ if text.contains(&b':') => Form::Clock,
            (None, [.., level, b' ', b'('], [b')', ..])
            | (None, [.., b'['], [b']', b'[', level, b']', ..])
                if is_level(level) && digits == text.len() =>
            {
                Form::Millis
            }
            _ if before.ends_with(b"-") => return None,
            (unit, ..) if unit.is_some() || text.len() > digits + 3 => Form::Seconds,
            _ => Form::Number(numbers),
        };
        numbers += u8::from(form >= Form::Number(0));
        let is_word = |word: &&[u8]| {
            matches!(word, [b'A'..=b'Z' | b'a'..=b'z', .., last] if !b"$>#[(".contains(last))
                && word.iter().any(u8::is_ascii_lowercase)
        };
        let depth = before
            .split(u8::is_ascii_whitespace)
            .filter(is_word)
            .count();
        let is_enclosed = matches!(lead, [.., b'[' | b'(']);
        let found = Found {
            span: time.range(),
            place: (form, is_enclosed),
            depth,
        };
        (form < Form::Number(0) || (depth < 2 && numbers < 4)).then_some(found)
    })
}

/// Whether `time`, which the pattern found, has a date.
fn is_dated(time: &[u8]) -> bool {
    let has_month = time
        .windows(3)
        .any(|run| run.iter().all(u8::is_ascii_alphabetic) && run != b"day" && run != b"ays");
    let points = time.iter().filter(|&&byte| byte == b'.').count();
    let is_packed = leading_digits(time) == 8 && time.get(8).is_some_and(|&joint| joint != b'.');
    has_month
        || is_packed
        || time.iter().any(|byte| b"-/\xe5".contains(byte))
        || (points > 1 && !time.contains(&b'd'))
}

/// Where a log's lines have their times.
#[derive(Clone)]
pub struct Rule {
    pub place: Place,
    /// Whether no words come before them, so that a time in a banner is none of the log's.
    leads: bool,
    /// Other places that hold times, as when a line lacks the first.
    rivals: Vec<Place>,
    pub is_sure: bool,
}

#[derive(Default)]
struct Votes<'a> {
    times: Vec<&'a [u8]>,
    sure: usize,
    leading: usize,
    /// The sum of the places' starts.
    starts: usize,
}

impl Votes<'_> {
    fn is_sure(&self) -> bool {
        2 * self.sure > self.times.len()
    }

    /// Whether these change as a clock does, and not as a reading or a running number.
    fn runs(&self) -> bool {
        let values = Vec::from_iter(self.times.iter().filter_map(|time| Number::either(time)));
        let steps = || {
            values
                .windows(2)
                .map(|pair| pair[1].value() - pair[0].value())
        };
        let [rises, falls] =
            [1.0, -1.0].map(|sign| steps().filter(|step| step * sign > 0.0).count());
        let varies = self.times.iter().any(|time| *time != self.times[0]);
        varies && (values.is_empty() || (rises > 4 * falls && !steps().all(|step| step == 1.0)))
    }
}

impl Rule {
    /// The place that most `lines` have. One that may hold anything must be in order.
    pub fn elect(lines: &[&[u8]]) -> Option<Self> {
        let mut places = BTreeMap::<Place, Votes>::new();
        for line in lines {
            let mut all = Vec::from_iter(scan(line));
            all.sort_by_key(|found| found.place);
            all.dedup_by_key(|found| found.place);
            for found in all {
                let votes = places.entry(found.place).or_default();
                votes.sure += usize::from(found.is_sure());
                votes.leading += usize::from(found.depth == 0);
                votes.starts += found.span.start;
                votes.times.push(&line[found.span]);
            }
        }
        // Any long text has a line or two with a number.
        places.retain(|_, votes| {
            votes.is_sure() || (votes.times.len() > lines.len() / 200 && votes.runs())
        });
        let merit = |(place, votes): &(&Place, &Votes)| {
            let count = votes.times.len();
            let extra = if place.0 < Form::Number(0) {
                count + votes.sure
            } else {
                votes.leading
            };
            (3 * count + extra, usize::MAX - votes.starts / count)
        };
        let (&place, votes) = places.iter().max_by_key(merit)?;
        let leads = |votes: &Votes| 5 * votes.leading >= 4 * votes.times.len();
        let rivals = places.iter().filter(|rival| leads(rival.1));
        Some(Self {
            place,
            leads: !place.1 && leads(votes),
            rivals: rivals.map(|rival| *rival.0).chain([place]).collect(),
            is_sure: votes.is_sure(),
        })
    }

    pub fn time(&self, line: &[u8]) -> Result<Range<usize>, Option<Found>> {
        let mut other = None;
        for found in scan(line) {
            if found.place == self.place && (found.depth == 0 || !self.leads) {
                return Ok(found.span);
            } else if other.is_none() && (found.is_sure() || self.rivals.contains(&found.place)) {
                other = Some(found);
            }
        }
        Err(other)
    }
}
