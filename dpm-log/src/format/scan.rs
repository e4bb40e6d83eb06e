//! Finds all that could be a time in a line of text, and the place in which a log keeps its times.

use crate::table::{Number, leading_digits};
use crate::time::time_pattern;
use regex::bytes::Regex;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    time_pattern(
        r"\b (?: WEEKDAY MONTH \ +\d\d?\ [\d:.]+ (?:\ [AP]M)? (?:\ [A-Z]{3,4})? \ \d{4}
        | WEEKDAY? DATE [T_:,\ ]+ CLOCK
        | DAYS? \d{1,4}:[0-5]\d:[0-6]\d (?: \.\d+(?:,\d{3})? | [,:]\d{3} | ,\d{6} )?
            (?: \ ?(?:[AP]M | [ap]\.?m) )? (?: ,?\ \d+[-/.]\d\d?[-/.]\d{2,4} )?
        | \d+s\d{3} | \d+ (?:\.\d+)? (?:\ ?[mun]?s)? ) \b",
    )
});

static DATED: LazyLock<Regex> =
    LazyLock::new(|| time_pattern(r"^WEEKDAY | ^DATE [T_:,\ ]+\d | \ DATE$"));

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
    /// Whether only prompts, levels and tags in brackets come before it.
    leads: bool,
    /// Whether it is a time, whatever the other lines hold.
    is_sure: bool,
}

/// What could be a time in `line`, from the left.
fn scan(line: &[u8]) -> impl Iterator<Item = Found> {
    let (mut numbers, mut words, mut scanned) = (0, 0, 0);
    // Further on in a line, a time is part of its message.
    let times = TIME.find_iter(line).take_while(|time| time.start() < 200);
    times.filter_map(move |time| {
        let (before, text, after) = (&line[..time.start()], time.as_bytes(), &line[time.end()..]);
        let between = &before[std::mem::replace(&mut scanned, time.end())..];
        words += between.split(|&byte| byte <= b' ').filter(is_word).count();
        let (digits, lead) = (leading_digits(text), before.trim_ascii_end());
        let level = match (lead, after) {
            ([.., level, b' ', b'('], [b')', ..]) => level,
            ([.., b'['], [b']', b'[', level, b']', ..]) => level,
            _ => &b' ',
        };
        let is_plain = text.iter().all(|byte| matches!(byte, b'.' | b'0'..=b'9'));
        let form = match (before, after) {
            ([.., b'0'..=b'9', b':' | b'.'], _) | (_, [b':' | b'.', b'0'..=b'9', ..]) => None?,
            _ if digits == text.len() && b"EWIDV".contains(level) => Form::Millis,
            _ if !is_plain && DATED.is_match(text) => Form::Date(digits >= 4),
            _ if text.contains(&b':') => Form::Clock,
            ([.., b'-'], _) => None?,
            _ if text.ends_with(b"s") || text.len() > digits + 3 => Form::Seconds,
            _ => Form::Number(numbers),
        };
        let (is_bare, is_enclosed) = (form >= Form::Number(0), matches!(lead, [.., b'[' | b'(']));
        numbers += u8::from(is_bare);
        (!is_bare || (words < 2 && numbers < 4)).then(|| Found {
            span: time.range(),
            place: (form, is_enclosed),
            leads: words == 0,
            is_sure: !is_bare && (is_enclosed || words == 0),
        })
    })
}

fn is_word(word: &&[u8]) -> bool {
    let is_prompt = |last| b"$>#%[(".contains(last);
    matches!(word, [b'A'..=b'Z' | b'a'..=b'z', .., last] if !is_prompt(last))
        && word.iter().any(u8::is_ascii_lowercase)
}

/// Where a log's lines have their times.
#[derive(Clone)]
pub struct Rule {
    pub place: Place,
    /// Whether they lead their lines, so that a time in a banner is none of the log's.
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
    start: usize,
}

impl Votes<'_> {
    /// Whether these change as a clock does, and not as a reading or a running number.
    fn runs(&self) -> bool {
        let values = Vec::from_iter(self.times.iter().filter_map(|time| Number::either(time)));
        let step = |pair: &[Number]| pair[1].value() - pair[0].value();
        let count = |test: fn(&f64) -> bool| values.windows(2).map(step).filter(test).count();
        let is_ordered = count(|&step| step > 0.0) > 4 * count(|&step| step < 0.0);
        let varies = self.times.iter().any(|time| *time != self.times[0]);
        varies && (values.is_empty() || (is_ordered && count(|&step| step != 1.0) > 0))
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
                votes.sure += usize::from(found.is_sure);
                votes.leading += usize::from(found.leads);
                votes.start = found.span.start;
                votes.times.push(&line[found.span]);
            }
        }
        let is_sure = |votes: &Votes| 2 * votes.sure > votes.times.len();
        // Any long text has a line or two with a number.
        places.retain(|_, it| is_sure(it) || (it.times.len() > lines.len() / 200 && it.runs()));
        let merit = |((form, _), votes): &(&Place, &Votes)| match votes.times.len() {
            count if *form < Form::Number(0) => (9 * count + votes.sure, Reverse(votes.start)),
            // A title may have a number too, which must not tip a short log.
            count => (8 * (count - 1) + votes.leading, Reverse(votes.start)),
        };
        let (&place, votes) = places.iter().max_by_key(merit)?;
        let leads = |votes: &Votes| 5 * votes.leading >= 4 * votes.times.len();
        let rivals = places.iter().filter(|rival| leads(rival.1));
        Some(Self {
            place,
            leads: !place.1 && leads(votes),
            rivals: rivals.map(|rival| *rival.0).chain([place]).collect(),
            is_sure: is_sure(votes),
        })
    }

    pub fn time(&self, line: &[u8]) -> Result<Range<usize>, Option<Found>> {
        let mut other = None;
        for found in scan(line) {
            let is_fine =
                || found.place.0 <= Form::Clock && line[found.span.clone()].contains(&b'.');
            if found.place == self.place && (found.leads || !self.leads || is_fine()) {
                return Ok(found.span);
            } else if other.is_none() && (found.is_sure || self.rivals.contains(&found.place)) {
                other = Some(found);
            }
        }
        Err(other)
    }
}
