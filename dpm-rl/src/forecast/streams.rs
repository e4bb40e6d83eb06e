//! Sorts arrivals into streams, and shares the places among those.

use super::followers::Followers;
use super::history::History;
use super::interval::{Interval, ONCE};
use super::moment::{LONG, Moment};
use super::stream::{Match, REWARD, Role, Stream};
use dpm_traits::Source;
use serde::{Deserialize, Serialize};

/// When no place is free, one in this many of those that ask is given a trial.
const REFUSALS_PER_TRIAL: u8 = 32;

/// All that has been learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Streams<const N: usize> {
    /// The place that took the last arrival, or `N`.
    last_place: u8,
    /// Whether that arrival carried on a burst.
    last_followed: bool,
    refusals: u8,
    /// For the sources that have no place.
    followers: [Followers; 2],
    pub history: History,
    #[serde(with = "dpm_traits::snapshot::array")]
    pub places: [Stream; N],
}

/// A place that would take an arrival, or `N` for none, and how well it foretold it.
#[derive(Clone, Copy)]
struct Claim {
    place: usize,
    due: Match,
}

/// The streams that would take an arrival.
struct Claims {
    /// The timer that is due, or else one that adopts the burst.
    timer: Claim,
    /// The stream for the rest of the source.
    rest: Claim,
    /// The place whose burst is still going on, or `N`.
    burst: usize,
}

impl<const N: usize> Streams<N> {
    pub const fn new() -> Self {
        const { assert!(N >= 1 && N <= 255, "a forecast has from 1 to 255 places") };
        Self {
            last_place: 0,
            last_followed: false,
            refusals: 0,
            followers: [Followers::NONE; 2],
            history: History::NEW,
            places: [Stream::FREE; N],
        }
    }

    pub fn rescale(&mut self, doublings: i32) {
        self.history.forget();
        for stream in &mut self.places {
            stream.rescale(self.history.now, doublings);
        }
    }

    /// What has followed arrivals like the last one.
    pub fn followers(&mut self) -> &mut Followers {
        let stream = self.places.get_mut(usize::from(self.last_place));
        let both = stream.map_or(&mut self.followers, |stream| &mut stream.followers);
        &mut both[usize::from(self.last_followed)]
    }

    /// Gives an arrival to a timer, to a burst that is going on, or else to the rest of its source.
    pub fn learn(&mut self, source: Option<Source>, at: &Moment) {
        self.history.now = at.now;
        let Claims { timer, rest, burst } = self.claims(source, at);
        let (mut place, mut follows) = (burst, burst < N);
        let mut foretold = timer.due.interval;
        let mut taken = false;
        if let Some(stream) = self.places.get_mut(timer.place) {
            // A timer on trial learns from the burst, but does not keep it from the rest.
            taken = stream.period().hits >= 2 * ONCE;
            stream.begin_burst(&timer.due, at);
        }
        if taken {
            (place, follows) = (timer.place, false);
        } else if let Some(stream) = self.places.get_mut(burst) {
            stream.phase.extend_burst(at.now);
        } else {
            place = rest.place;
            let mut is_news = timer.place == N;
            if let Some(stream) = self.places.get_mut(place) {
                // The beat after a missed one would only suggest a multiple of the period.
                is_news &= !(stream.period().holds(5, 3) && stream.adopts(at));
                stream.begin_burst(&rest.due, at);
            } else {
                place = self.admit(source, None, N);
            }
            if rest.due.interval.hits > foretold.hits {
                foretold = rest.due.interval;
            }
            // Two timers of one period look like a gap that is short every other time.
            if is_news
                && !foretold.is_usual()
                && let Some(period) = self.history.find_period(source, at.slack)
            {
                self.admit(source, Some(period), place);
            }
            // Bursts that are well explained would only crowd the others out.
            if !foretold.is_sure() {
                self.history.push(source);
            }
        }
        let unforeseen = if foretold.is_likely() { LONG } else { at.quiet };
        self.followers().count(unforeseen, at.break_even);
        (self.last_place, self.last_followed) = (place as u8, follows);
    }

    /// Which streams would take an arrival from `source`.
    fn claims(&self, source: Option<Source>, at: &Moment) -> Claims {
        let none = Claim {
            place: N,
            due: Match::NONE,
        };
        let (mut timer, mut rest) = (none, none);
        let (mut burst, mut least_silence, mut adopter) = (N, at.break_even / 2, N);
        for (place, stream) in self.places.iter().enumerate() {
            if !stream.is_for(source) || !stream.is_live(at.now) {
                continue;
            }
            let (due, silence) = (stream.matching(at), stream.phase.silence(at.now));
            let proven = stream.role == Role::Rest || stream.period().hits >= 3 * ONCE;
            if proven && silence < least_silence {
                (burst, least_silence) = (place, silence);
            }
            if stream.role == Role::Rest {
                rest = Claim { place, due };
            } else if due.rank() < timer.due.rank() {
                timer = Claim { place, due };
            } else if stream.adopts(at) {
                adopter = place;
            } else if timer.place == N && self.halves(stream, source, at) {
                timer.place = place;
            }
        }
        // Within another stream's burst, only a beat that has held before is believed.
        if burst < N && timer.due.rank() >= LONG {
            timer = none;
        } else if timer.place == N && !rest.due.interval.holds(1, 2) {
            timer.place = adopter;
        }
        Claims { timer, rest, burst }
    }

    /// Whether bursts keep coming half way between `timer`'s beats, as this one does. It was then
    /// found while it missed every other beat, and learns its true period by taking them.
    fn halves(&self, timer: &Stream, source: Option<Source>, at: &Moment) -> bool {
        let (period, tolerance) = (timer.period().length, at.slack / 8);
        timer.phase.age(at.now).abs_diff(period / 2) < tolerance
            && self.history.near(period, tolerance, source).is_some()
    }

    /// Starts a stream for a timer of `period`, or for the rest of `source`, anywhere but at
    /// `spared`. Returns its place, or `N` if it is refused.
    ///
    /// A newcomer inherits the worth of the stream that it displaces, as in the Space-Saving
    /// algorithm, so it stays if it pays faster than some other.
    fn admit(&mut self, source: Option<Source>, period: Option<Interval>, spared: usize) -> usize {
        let now = self.history.now;
        let (mut poorest, mut least) = (N, u32::MAX);
        for (place, stream) in self.places.iter().enumerate() {
            let worth = (u32::from(stream.worth) + 1) * u32::from(stream.is_live(now));
            if worth < least && place != spared {
                (poorest, least) = (place, worth);
            }
        }
        // A timer has already shown something, so it need not wait for a stream that has not.
        if least > u32::from(REWARD) * u32::from(period.is_some()) {
            self.refusals = self.refusals.wrapping_add(1) % REFUSALS_PER_TRIAL;
            if self.refusals > 0 {
                return N;
            }
            for stream in &mut self.places {
                stream.worth = (u32::from(stream.worth) * 7 / 8) as u8;
            }
        }
        if let Some(stream) = self.places.get_mut(poorest) {
            let inherited = if least > 0 { stream.worth } else { 0 };
            stream.start(source, period, now);
            stream.worth = inherited.max(2 * REWARD);
        }
        poorest
    }
}
