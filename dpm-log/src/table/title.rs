//! What a column's title says about it. Lists of words are separated by spaces.

use crate::options::TimeUnit;

const TIME: &str = "time times timestamp timestamps stamp ts t date datetime arrival arrivals \
    arrived epoch unixtime uptime elapsed when ticks zeit uhrzeit zeitstempel datum heure temps \
    tiempo hora fecha";
/// Words that say no more about what the time is of.
const FILLERS: &str = "in utc local unix request event";
/// Words for a length of time, which no arrival is.
const SPAN: &str = "service response latency duration wait processing processor cpu taken gap \
    delta inter interval per interarrival gaps diff previous prev deadline";

/// How surely a title names the arrival time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timelike {
    No,
    /// `start_time`
    Partly,
    /// `Time (ms)`
    Wholly,
}

#[derive(Clone, Default)]
pub struct Title {
    pub text: String,
    /// In lower case, split at punctuation and at camelCase.
    pub words: Vec<String>,
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

impl Title {
    pub fn new(cell: impl AsRef<[u8]>) -> Self {
        let text = String::from_utf8_lossy(cell.as_ref()).into_owned();
        let (mut words, mut after_lower_case) = (vec![String::new()], false);
        for c in text.chars() {
            let word = words.last_mut().expect("there is always a word");
            // Latin-1 has a micro sign too. Neither it nor that of "mS" or "uA" is a word.
            let is_micro = c == '\u{fffd}' && word.is_empty();
            let c = if is_micro { 'µ' } else { c };
            let is_prefixed = "SAVW".contains(c) && is_in("m u µ μ n", word);
            if !c.is_alphanumeric() {
                words.push(String::new());
            } else if after_lower_case && c.is_uppercase() && !is_prefixed {
                words.push(c.to_lowercase().collect());
            } else {
                word.extend(c.to_lowercase());
            }
            after_lower_case = c.is_lowercase();
        }
        words.retain(|word| !word.is_empty());
        Self { text, words }
    }

    pub fn has(&self, any_of: &str) -> bool {
        self.words.iter().any(|word| is_in(any_of, word))
    }

    /// Whether every word is a unit of time, or in one of the lists.
    fn is_only(&self, lists: &[&str]) -> bool {
        let is_listed = |word| lists.iter().any(|list| is_in(list, word));
        self.words
            .iter()
            .all(|word| is_listed(word) || TimeUnit::from_word(word).is_some())
    }

    /// Whether it has one of `names`, and besides only units and `extras`.
    pub fn is(&self, names: &str, extras: &str) -> bool {
        self.has(names) && self.is_only(&[names, extras])
    }

    pub fn unit(&self) -> Option<TimeUnit> {
        // "Time of day" is not in days.
        let mut words = self.words.iter().rev().filter(|word| *word != "day");
        words.find_map(|word| TimeUnit::from_word(word))
    }

    /// Whether it gives a unit that is none of ours, as `Time [m]` and `time (10 ms)` do.
    pub fn has_unknown_unit(&self) -> bool {
        let is_multiple = |pair: &[String]| {
            pair[0].parse::<u32>().is_ok_and(|size| size % 10 == 0)
                && TimeUnit::from_word(&pair[1]).is_some()
        };
        let hints_at_one = (self.text.contains(['(', '[']) || self.has("in"))
            && self.timelike() != Timelike::Wholly;
        self.words.windows(2).any(is_multiple)
            || (self.unit().is_none() && (hints_at_one || self.has("tick ticks cycles jiffies")))
    }

    /// The unit that a rate is per, as in `reads/sec` and `vehicles per hour`.
    pub fn per(&self) -> Option<TimeUnit> {
        let text = self.text.to_lowercase();
        let is_per = |pair: &&[String]| pair[0] == "per" || text.contains(&format!("/{}", pair[1]));
        TimeUnit::from_word(&self.words.windows(2).rfind(is_per)?[1])
    }

    pub fn timelike(&self) -> Timelike {
        match (self.has(TIME), self.is_only(&[TIME, FILLERS])) {
            _ if self.is_span() => Timelike::No,
            (named, true) if named || self.unit().is_some() => Timelike::Wholly,
            (true, _) => Timelike::Partly,
            _ => Timelike::No,
        }
    }

    pub fn is_time(&self) -> bool {
        self.timelike() > Timelike::No
    }

    /// Whether its last word could be a unit that we do not know, as in `time_cs`.
    pub fn ends_oddly(&self) -> bool {
        (self.words.last()).is_some_and(|word| !is_in(TIME, word) && !is_in(FILLERS, word))
    }

    /// Whether it names a current, a power, a charge or an energy.
    pub fn is_draw(&self) -> bool {
        const DRAWS: &str = "current power energy charge amps watts joules ua µa ma uw µw mw uj µj mj \
            uc µc mc uah µah mah mwh wh";
        self.has(DRAWS) && !self.has("dbm db state mode")
    }

    pub fn is_span(&self) -> bool {
        self.has(SPAN) || self.words == ["dt"] || (self.has("since") && self.has("last"))
    }

    /// Whether it could stand under a time column's title: a unit, a format, a ruler or nothing.
    pub fn is_unit(&self) -> bool {
        self.is_only(&["yyyy yy mm dd hh ss sss fff utc local ts iso 8601"])
    }
}
