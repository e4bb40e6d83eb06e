//! The requests that a simulation replays.

use dpm_traits::{Activity, Demand, Duration, Instant, Source};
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

/// What kind of work a request is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Which of its device's activities it is, once [`Trace::with_activities`] has said so.
    pub activity: Option<Activity>,
    /// What the log calls that activity, from [`TraceBuilder::activity`].
    pub activity_name: Option<u16>,
    /// Whether it may be skipped.
    pub optional: bool,
}

/// Requests in order of arrival, the first at time zero.
///
/// A request takes 8 bytes, and each of its other fields takes room only in a trace that has them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    arrivals: Vec<Instant>,
    services: Column<Option<Duration>>,
    urgent: Column<bool>,
    deadlines: Column<Option<Duration>>,
    sources: Column<Option<Source>>,
    parts: Column<Option<u16>>,
    work: Column<Work>,
    names: Names,
}

/// A field of each request, up to the last that has other than the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Column<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Column<T> {
    fn get(&self, index: usize) -> T {
        self.0.get(index).copied().unwrap_or_default()
    }

    /// `index` must be past any earlier one.
    fn put(&mut self, index: usize, value: T) {
        if value != T::default() {
            self.0.resize(index, T::default());
            self.0.push(value);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Names {
    sources: Vec<String>,
    parts: Vec<String>,
    activities: Vec<String>,
}

impl Trace {
    /// Ordinary requests at these times, sorted and shifted to start at zero.
    pub fn from_arrivals(arrivals: impl IntoIterator<Item = Instant>) -> Self {
        Self::from_requests(arrivals.into_iter().map(Request::at))
    }

    /// These requests, sorted and shifted to start at zero. Ties keep their order.
    pub fn from_requests(requests: impl IntoIterator<Item = Request>) -> Self {
        let mut builder = TraceBuilder::default();
        for request in requests {
            builder.push(request);
        }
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
            service: self.services.get(index),
            urgent: self.urgent.get(index),
        }
    }

    /// The deadline, source and part of the request at `index`.
    #[inline]
    pub fn tags(&self, index: usize) -> Tags {
        Tags {
            deadline: self.deadlines.get(index),
            source: self.sources.get(index),
            part: self.parts.get(index),
        }
    }

    /// The activity of the request at `index`, and whether it is optional.
    #[inline]
    pub fn work(&self, index: usize) -> Work {
        self.work.get(index)
    }

    /// What the request at `index` asks of a manager.
    #[inline]
    pub fn demand(&self, index: usize) -> Demand {
        let mut demand = [Demand::NORMAL, Demand::URGENT][usize::from(self.urgent.get(index))];
        let (tags, work) = (self.tags(index), self.work(index));
        (demand.activity, demand.is_optional) = (work.activity, work.optional);
        (demand.deadline, demand.source) = (tags.deadline, tags.source);
        demand
    }

    /// The place in [`part_names`](Self::part_names) of the part that the request at `index` is for.
    pub fn part(&self, index: usize) -> Option<u16> {
        self.tags(index).part
    }

    /// The parts that requests name, in order of first mention.
    pub fn part_names(&self) -> &[String] {
        &self.names.parts
    }

    /// The activities that requests name, in order of first mention.
    pub fn activity_names(&self) -> &[String] {
        &self.names.activities
    }

    /// What the log calls `source`.
    pub fn source_name(&self, source: Source) -> Option<&str> {
        let name = self.names.sources.get(usize::from(source.number()));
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
        !self.services.0.is_empty()
    }

    /// Whether any request is urgent.
    pub fn has_urgent(&self) -> bool {
        !self.urgent.0.is_empty()
    }

    /// Whether any request has a deadline.
    pub fn has_deadlines(&self) -> bool {
        !self.deadlines.0.is_empty()
    }

    /// Whether any request names its source.
    pub fn has_sources(&self) -> bool {
        !self.sources.0.is_empty()
    }

    /// Whether any request may be skipped.
    pub fn has_optional(&self) -> bool {
        self.work.0.iter().any(|work| work.optional)
    }

    /// The arrival times of the urgent requests, in order.
    pub fn urgent_arrivals(&self) -> impl Iterator<Item = Instant> {
        let flagged = self.arrivals.iter().zip(&self.urgent.0);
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
            builder.push_work(self.request(index), self.tags(index), self.work(index));
        }
        builder.trace.names = self.names.clone();
        builder.finish()
    }

    /// The same requests, each with the deadline that `deadline` gives for its tags.
    #[must_use]
    pub fn with_deadlines(mut self, mut deadline: impl FnMut(Tags) -> Option<Duration>) -> Self {
        let mut deadlines = Column::default();
        (0..self.len()).for_each(|index| deadlines.put(index, deadline(self.tags(index))));
        self.deadlines = deadlines;
        self
    }

    /// The same requests, each named activity being what `activity` gives for the tags and the name.
    #[must_use]
    pub fn with_activities(
        mut self,
        mut activity: impl FnMut(Tags, &str) -> Option<Activity>,
    ) -> Self {
        for index in 0..self.work.0.len() {
            let name = self.work(index).activity_name.map(usize::from);
            if let Some(name) = name.and_then(|name| self.names.activities.get(name)) {
                self.work.0[index].activity = activity(self.tags(index), name);
            }
        }
        self
    }

    fn normalised(mut self) -> Self {
        if !self.arrivals.is_sorted() {
            let mut order = Vec::from_iter(0..self.len());
            order.sort_by_key(|&index| self.arrivals[index]);
            return self.select(order);
        }
        let origin = self.arrivals.first().copied().unwrap_or(Instant::ZERO);
        for arrival in &mut self.arrivals {
            *arrival = Instant::ZERO + (*arrival - origin);
        }
        self.arrivals.shrink_to_fit();
        self
    }
}

/// Collects requests in any order.
#[derive(Debug, Default)]
pub struct TraceBuilder {
    trace: Trace,
    /// The numbers of sources, parts and activities.
    numbers: [HashMap<String, u16>; 3],
}

impl TraceBuilder {
    /// Adds a request.
    pub fn push(&mut self, request: Request) {
        self.push_tagged(request, Tags::default());
    }

    /// Adds a request that may have a deadline, a source or a part.
    pub fn push_tagged(&mut self, request: Request, tags: Tags) {
        self.push_work(request, tags, Work::default());
    }

    /// Adds a request that may also be one of its device's activities, or optional.
    pub fn push_work(&mut self, request: Request, tags: Tags, work: Work) {
        let (index, trace) = (self.trace.len(), &mut self.trace);
        trace.arrivals.push(request.arrival);
        trace.services.put(index, request.service);
        trace.urgent.put(index, request.urgent);
        trace.deadlines.put(index, tags.deadline);
        trace.sources.put(index, tags.source);
        trace.parts.put(index, tags.part);
        trace.work.put(index, work);
    }

    /// The source of this name, or `None` if 65,536 others have been named.
    pub fn source(&mut self, name: &str) -> Option<Source> {
        number(name, &mut self.numbers[0], &mut self.trace.names.sources).map(Source::new)
    }

    /// The number of the part of this name, or `None` if 65,536 others have been named.
    pub fn part(&mut self, name: &str) -> Option<u16> {
        number(name, &mut self.numbers[1], &mut self.trace.names.parts)
    }

    /// The number of this name of an activity, or `None` if 65,536 others have been named.
    pub fn activity(&mut self, name: &str) -> Option<u16> {
        number(name, &mut self.numbers[2], &mut self.trace.names.activities)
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
