//! A trace as a source of requests.

use super::classes::Classes;
use super::latencies::Latencies;
use crate::Trace;
use dpm_traits::{Demand, Duration, Instant};

/// Sends each request as its index in the trace.
#[derive(Debug)]
pub(crate) struct Caller<'a> {
    trace: &'a Trace,
    nominal_service: Duration,
    blocking: bool,
    /// No request is urgent, or has a deadline or a source.
    is_plain: bool,
    /// How much later than in the trace requests are sent. A caller that blocks falls behind.
    delay: Duration,
    sent: usize,
    answered: usize,
    next_arrival: Option<Instant>,
    pub(super) latencies: Latencies,
    /// Kept only for a trace that has sources or deadlines.
    pub(super) classes: Option<Classes>,
    pub(super) lost: u64,
}

impl<'a> Caller<'a> {
    /// The first request comes `delay` after time zero.
    pub fn new(
        trace: &'a Trace,
        nominal_service: Duration,
        blocking: bool,
        delay: Duration,
    ) -> Self {
        let has_classes = trace.has_sources() || trace.has_deadlines();
        Self {
            is_plain: !has_classes && !trace.has_urgent(),
            trace,
            nominal_service,
            blocking,
            delay,
            sent: 0,
            answered: 0,
            next_arrival: trace.arrivals().first().map(|&first| first + delay),
            latencies: Latencies::default(),
            classes: has_classes.then(Classes::default),
            lost: 0,
        }
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.answered == self.trace.len()
    }

    #[inline]
    fn arrival(&self, index: usize) -> Option<Instant> {
        Some(*self.trace.arrivals().get(index)? + self.delay)
    }

    #[inline(never)]
    fn classify(&mut self, index: usize, latency: Duration) {
        let wait = latency - self.service(index);
        if let Some(classes) = &mut self.classes {
            classes.serve(self.trace.demand(index), wait, latency);
        }
    }

    #[inline]
    fn answer(&mut self, latency: Duration) {
        self.answered += 1;
        if self.blocking {
            self.delay += latency;
            self.next_arrival = self.arrival(self.sent);
        }
    }

    /// The next request that has arrived by `now`.
    #[inline]
    pub fn poll(&mut self, now: Instant) -> Option<(usize, Demand)> {
        self.next_arrival.filter(|&arrival| arrival <= now)?;
        let index = self.sent;
        self.sent += 1;
        self.next_arrival = self.arrival(self.sent).filter(|_| !self.blocking);
        let demand = if self.is_plain {
            Demand::NORMAL
        } else {
            self.trace.demand(index)
        };
        Some((index, demand))
    }

    #[inline]
    pub fn poll_at(&self) -> Option<Instant> {
        self.next_arrival
    }

    #[inline]
    pub fn service(&self, index: usize) -> Duration {
        let own = self.trace.request(index).service;
        own.unwrap_or(self.nominal_service)
    }

    pub fn rejected(&mut self, index: usize) {
        self.lost += 1;
        if let Some(classes) = &mut self.classes {
            classes.lose(self.trace.demand(index));
        }
        self.answer(Duration::ZERO);
    }

    #[inline]
    pub fn served(&mut self, now: Instant, index: usize) {
        let latency = now - (self.trace.arrivals()[index] + self.delay);
        self.latencies.add(latency);
        if !self.is_plain {
            self.classify(index, latency);
        }
        self.answer(latency);
    }
}
