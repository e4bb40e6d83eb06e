//! The requests that a simulation replays.

use dpm_traits::{Demand, Duration, Instant, Source};
use std::collections::HashMap;
use std::ops::Range;

/// One request of a [`Trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// When it arrives.
    pub arrival: Instant,
    /// How long it takes to serve, if not the device's nominal service time.
    pub service: Option<Duration>,
    /// Whether it must never be held.
    pub urgent: bool,
}

impl Request {
    /// An ordinary request, with the device's nominal service time.
    pub const fn at(arrival: Instant) -> Self {
        Self {
            arrival,
            service: None,
            urgent: false,
        }
    }
}

/// What a log may say of a request besides its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tags {
    /// Service must start within this time of the arrival.
    pub deadline: Option<Duration>,
    /// What caused it, from [`TraceBuilder::source`].
    pub source: Option<Source>,
    /// The part of a board that it is for, from [`TraceBuilder::part`].
    pub part: Option<u16>,
}

/// Requests in order of arrival, the first at time zero.
///
/// A request takes 8 bytes. Service times and deadlines add 8 each, sources and parts 4 each, and
/// urgency 1, but only in a trace that has them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    arrivals: Vec<Instant>,
    // Each column ends at the last request that has a value in it.
    services: Vec<Duration>,
    urgent: Vec<bool>,
    deadlines: Vec<Duration>,
    sources: Vec<Option<Source>>,
    parts: Vec<Option<u16>>,
    source_names: Vec<String>,
    part_names: Vec<String>,
}

/// Stands for `None` in a column of durations, at half the size of an `Option`.
const BLANK: Duration = Duration::MAX;

#[inline]
fn duration_at(column: &[Duration], index: usize) -> Option<Duration> {
    column.get(index).copied().filter(|&span| span != BLANK)
}

/// Ends `column` with `value` at `index`, if there is a value.
#[inline]
fn put<T: Copy>(column: &mut Vec<T>, index: usize, value: Option<T>, blank: T) {
    if let Some(value) = value {
        column.resize(index, blank);
        column.push(value);
    }
}

#[inline]
fn put_duration(column: &mut Vec<Duration>, index: usize, span: Option<Duration>) {
    let longest = BLANK - Duration::from_micros(1);
    put(column, index, span.map(|span| span.min(longest)), BLANK);
}

impl Trace {
    /// Ordinary requests at these times, sorted and shifted to start at zero.
    pub fn from_arrivals(arrivals: impl IntoIterator<Item = Instant>) -> Self {
        Self {
            arrivals: arrivals.into_iter().collect(),
            ..Self::default()
        }
        .normalised()
    }

    /// These requests, sorted and shifted to start at zero. Ties keep their order.
    pub fn from_requests(requests: impl IntoIterator<Item = Request>) -> Self {
        let mut builder = TraceBuilder::default();
        requests
            .into_iter()
            .for_each(|request| builder.push(request));
        builder.finish()
    }

    /// The number of requests.
    pub fn len(&self) -> usize {
        self.arrivals.len()
    }

    /// Whether there are no requests.
    pub fn is_empty(&self) -> bool {
        self.arrivals.is_empty()
    }

    /// The arrival times, in order.
    pub fn arrivals(&self) -> &[Instant] {
        &self.arrivals
    }

    /// The request at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is not below [`len`](Self::len).
    #[inline]
    pub fn request(&self, index: usize) -> Request {
        Request {
            arrival: self.arrivals[index],
            service: duration_at(&self.services, index),
            urgent: self.urgent.get(index).is_some_and(|&urgent| urgent),
        }
    }

    /// The deadline, source and part of the request at `index`.
    #[inline]
    pub fn tags(&self, index: usize) -> Tags {
        Tags {
            deadline: duration_at(&self.deadlines, index),
            source: self.sources.get(index).copied().flatten(),
            part: self.parts.get(index).copied().flatten(),
        }
    }

    /// What the request at `index` asks of a manager.
    #[inline]
    pub fn demand(&self, index: usize) -> Demand {
        let mut demand = match self.urgent.get(index) {
            Some(true) => Demand::URGENT,
            _ => Demand::NORMAL,
        };
        let tags = self.tags(index);
        (demand.deadline, demand.source) = (tags.deadline, tags.source);
        demand
    }

    /// The place in [`part_names`](Self::part_names) of the part that the request at `index` is for.
    pub fn part(&self, index: usize) -> Option<u16> {
        self.tags(index).part
    }

    /// The parts that requests name, in order of first mention.
    pub fn part_names(&self) -> &[String] {
        &self.part_names
    }

    /// What the log calls `source`.
    pub fn source_name(&self, source: Source) -> Option<&str> {
        let name = self.source_names.get(usize::from(source.number()));
        name.map(String::as_str)
    }

    /// The requests, in order.
    pub fn requests(&self) -> impl ExactSizeIterator<Item = Request> + Clone {
        (0..self.len()).map(|index| self.request(index))
    }

    /// The times between successive arrivals.
    pub fn gaps(&self) -> impl ExactSizeIterator<Item = Duration> + Clone {
        self.arrivals.windows(2).map(|pair| pair[1] - pair[0])
    }

    /// The time from the first arrival to the last.
    pub fn duration(&self) -> Duration {
        self.arrivals
            .last()
            .map_or(Duration::ZERO, |&last| last - Instant::ZERO)
    }

    /// Whether any request has its own service time.
    pub fn has_service_times(&self) -> bool {
        !self.services.is_empty()
    }

    /// Whether any request is urgent.
    pub fn has_urgent(&self) -> bool {
        !self.urgent.is_empty()
    }

    /// Whether any request has a deadline.
    pub fn has_deadlines(&self) -> bool {
        !self.deadlines.is_empty()
    }

    /// Whether any request names its source.
    pub fn has_sources(&self) -> bool {
        !self.sources.is_empty()
    }

    /// The arrival times of the urgent requests, in order.
    pub fn urgent_arrivals(&self) -> impl Iterator<Item = Instant> {
        let flagged = self.arrivals.iter().zip(&self.urgent);
        flagged.filter_map(|(&arrival, &urgent)| urgent.then_some(arrival))
    }

    /// The requests in `range`, as [`select`](Self::select) gives them.
    ///
    /// # Panics
    ///
    /// If the range goes past the last request.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        self.select(range)
    }

    /// The requests at these indices, shifted to start at zero. Sources and parts keep their numbers.
    ///
    /// # Panics
    ///
    /// If an index is not below [`len`](Self::len).
    #[must_use]
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut builder = TraceBuilder::default();
        for index in indices {
            builder.push_tagged(self.request(index), self.tags(index));
        }
        Self {
            source_names: self.source_names.clone(),
            part_names: self.part_names.clone(),
            ..builder.finish()
        }
    }

    /// The same requests, each with the deadline that `deadline` gives for its tags.
    #[must_use]
    pub fn with_deadlines(mut self, mut deadline: impl FnMut(Tags) -> Option<Duration>) -> Self {
        let mut deadlines = Vec::new();
        for index in 0..self.len() {
            put_duration(&mut deadlines, index, deadline(self.tags(index)));
        }
        self.deadlines = deadlines;
        self
    }

    fn normalised(mut self) -> Self {
        if !self.arrivals.is_sorted() {
            self = self.sorted();
        }
        let origin = self
            .arrivals
            .first()
            .map_or(Duration::ZERO, |&first| first - Instant::ZERO);
        for arrival in &mut self.arrivals {
            *arrival = *arrival - origin;
        }
        self.arrivals.shrink_to_fit();
        self
    }

    fn sorted(mut self) -> Self {
        let is_tagged = self.has_deadlines() || self.has_sources() || !self.parts.is_empty();
        if !self.has_service_times() && !self.has_urgent() && !is_tagged {
            self.arrivals.sort_unstable();
            return self;
        }
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_unstable_by_key(|&index| (self.arrivals[index], index));
        self.select(order)
    }
}

/// Collects requests in any order.
#[derive(Debug, Default)]
pub struct TraceBuilder {
    trace: Trace,
    sources: HashMap<String, u16>,
    parts: HashMap<String, u16>,
}

impl TraceBuilder {
    /// Adds a request.
    #[inline]
    pub fn push(&mut self, request: Request) {
        let (index, trace) = (self.trace.len(), &mut self.trace);
        put_duration(&mut trace.services, index, request.service);
        put(
            &mut trace.urgent,
            index,
            request.urgent.then_some(true),
            false,
        );
        trace.arrivals.push(request.arrival);
    }

    /// Adds a request that may have a deadline, a source or a part.
    #[inline]
    pub fn push_tagged(&mut self, request: Request, tags: Tags) {
        let (index, trace) = (self.trace.len(), &mut self.trace);
        put_duration(&mut trace.deadlines, index, tags.deadline);
        put(&mut trace.sources, index, tags.source.map(Some), None);
        put(&mut trace.parts, index, tags.part.map(Some), None);
        self.push(request);
    }

    /// The source of this name, or `None` if 65,536 others have been named.
    pub fn source(&mut self, name: &str) -> Option<Source> {
        number(name, &mut self.sources, &mut self.trace.source_names).map(Source::new)
    }

    /// The number of the part of this name, or `None` if 65,536 others have been named.
    pub fn part(&mut self, name: &str) -> Option<u16> {
        number(name, &mut self.parts, &mut self.trace.part_names)
    }

    /// The arrivals so far, in the order in which they were pushed.
    pub fn arrivals(&mut self) -> &mut [Instant] {
        &mut self.trace.arrivals
    }

    /// The requests, sorted and shifted to start at zero. Ties keep their order.
    pub fn finish(self) -> Trace {
        self.trace.normalised()
    }
}

fn number(name: &str, numbers: &mut HashMap<String, u16>, names: &mut Vec<String>) -> Option<u16> {
    if let Some(&known) = numbers.get(name) {
        return Some(known);
    }
    let next = u16::try_from(names.len()).ok()?;
    numbers.insert(name.into(), next);
    names.push(name.into());
    Some(next)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn tags_follow_their_requests_through_sorting_and_selection() {
        let mut builder = TraceBuilder::default();
        let tags = Tags {
            deadline: Some(Duration::from_secs(60)),
            source: builder.source("alarm"),
            part: builder.part("modem"),
        };
        builder.push_tagged(Request::at(Instant::from_secs(9)), tags);
        builder.push(Request::at(Instant::from_secs(2)));
        builder.push(Request::at(Instant::from_secs(5)));

        let later = builder.finish().slice(1..3);
        assert_eq!(later.arrivals(), [0, 4].map(Instant::from_secs));
        assert_eq!([later.tags(0), later.tags(1)], [Tags::default(), tags]);
        assert_eq!(later.source_name(tags.source.unwrap()), Some("alarm"));
        assert!(later.has_deadlines() && !later.slice(0..1).has_deadlines());
    }

    proptest! {
        #[test]
        fn requests_keep_their_fields_and_ties_their_order(
            rows in prop::collection::vec((5..25u64, prop::option::of(0..9u64), any::<bool>()), 1..40),
        ) {
            let mut requests: Vec<_> = rows
                .into_iter()
                .map(|(arrival, service, urgent)| Request {
                    arrival: Instant::from_secs(arrival),
                    service: service.map(Duration::from_millis),
                    urgent,
                })
                .collect();
            let trace = Trace::from_requests(requests.clone());

            requests.sort_by_key(|request| request.arrival);
            let origin = requests[0].arrival - Instant::ZERO;
            requests.iter_mut().for_each(|request| request.arrival = request.arrival - origin);
            prop_assert_eq!(trace.requests().collect::<Vec<_>>(), requests);
        }
    }
}
