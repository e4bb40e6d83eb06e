//! The requests that a simulation replays.

use dpm_traits::{Demand, Duration, Instant, Source};
use std::collections::HashMap;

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
/// A request takes 8 bytes; 8 more if any has a service time, and 1 more if any is urgent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    arrivals: Vec<Instant>,
    // Each column ends at the last request that has a value in it.
    services: Vec<Duration>,
    urgent: Vec<bool>,
    tags: Vec<Tags>,
    source_names: Vec<String>,
    part_names: Vec<String>,
}

/// Stands for "the device's nominal service time", at half the size of an `Option`.
const NOMINAL: Duration = Duration::MAX;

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
            service: self
                .services
                .get(index)
                .copied()
                .filter(|&service| service != NOMINAL),
            urgent: self.urgent.get(index).is_some_and(|&urgent| urgent),
        }
    }

    /// The deadline, source and part of the request at `index`.
    #[inline]
    pub fn tags(&self, index: usize) -> Tags {
        self.tags.get(index).copied().unwrap_or_default()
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

    /// The arrival times of the urgent requests, in order.
    pub fn urgent_arrivals(&self) -> impl Iterator<Item = Instant> {
        let flagged = self.arrivals.iter().zip(&self.urgent);
        flagged.filter_map(|(&arrival, &urgent)| urgent.then_some(arrival))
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
        if !self.has_service_times() && !self.has_urgent() && self.tags.is_empty() {
            self.arrivals.sort_unstable();
            return self;
        }
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_unstable_by_key(|&index| (self.arrivals[index], index));
        let mut builder = TraceBuilder::default();
        order
            .into_iter()
            .for_each(|index| builder.push_tagged(self.request(index), self.tags(index)));
        Self {
            source_names: self.source_names,
            part_names: self.part_names,
            ..builder.trace
        }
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
        let Trace {
            arrivals,
            services,
            urgent,
            ..
        } = &mut self.trace;
        if let Some(service) = request.service {
            services.resize(arrivals.len(), NOMINAL);
            services.push(service.min(NOMINAL - Duration::from_micros(1)));
        }
        if request.urgent {
            urgent.resize(arrivals.len(), false);
            urgent.push(true);
        }
        arrivals.push(request.arrival);
    }

    /// Adds a request that may have a deadline, a source or a part.
    #[inline]
    pub fn push_tagged(&mut self, request: Request, tags: Tags) {
        if tags != Tags::default() {
            self.trace.tags.resize(self.trace.len(), Tags::default());
            self.trace.tags.push(tags);
        }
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
