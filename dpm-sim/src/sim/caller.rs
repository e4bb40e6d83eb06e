//! A trace as a source of requests.

use super::classes::Classes;
use super::hardware::NEVER;
use super::latencies::Latencies;
use super::service::service_time;
use crate::Trace;
use dpm_traits::{Activity, Demand, Device, Duration, Instant};

/// Sends each request as its index in the trace. If the trace repeats, the index goes on counting.
#[derive(Debug)]
pub(crate) struct Caller<'a> {
    trace: &'a Trace,
    device: &'a Device,
    blocking: bool,
    /// Every request asks for [`Demand::NORMAL`], and takes the usual time.
    is_plain: bool,
    /// How much later than in the trace requests are sent. A caller that blocks falls behind.
    delay: Duration,
    period: Option<Duration>,
    sent: usize,
    answered: usize,
    next_arrival: Instant,
    pub latencies: Latencies,
    /// Kept only for a trace that has sources, deadlines or optional requests.
    pub classes: Option<Classes>,
    pub lost: u64,
    pub skipped: u64,
    /// The most requests that have been unanswered at once.
    pub most_waiting: usize,
}

impl<'a> Caller<'a> {
    /// The first request comes at time zero, and the trace is sent once.
    pub fn new(trace: &'a Trace, device: &'a Device, blocking: bool) -> Self {
        let has_classes = trace.has_sources() || trace.has_deadlines() || trace.has_optional();
        let has_kinds =
            trace.has_urgent() || trace.has_service_times() || !trace.activity_names().is_empty();
        Self {
            is_plain: !has_classes && !has_kinds,
            trace,
            device,
            blocking,
            delay: Duration::ZERO,
            period: None,
            sent: 0,
            answered: 0,
            next_arrival: trace.arrivals().first().copied().unwrap_or(NEVER),
            latencies: Latencies::default(),
            classes: has_classes.then(Classes::default),
            lost: 0,
            skipped: 0,
            most_waiting: 0,
        }
    }

    /// Starts `delay` after time zero, and again after each `period`. Call it before any poll.
    pub fn schedule(&mut self, delay: Duration, period: Option<Duration>) {
        (self.delay, self.period) = (delay, period.filter(|_| !self.trace.is_empty()));
        self.next_arrival = self.arrival(0);
    }

    pub fn is_done(&self) -> bool {
        self.answered == self.trace.len() && self.period.is_none()
    }

    pub fn waiting(&self) -> usize {
        self.sent - self.answered
    }

    pub fn served_count(&self) -> u64 {
        self.answered as u64 - self.lost - self.skipped
    }

    fn place(&self, index: usize) -> usize {
        match index < self.trace.len() {
            true => index,
            false => index % self.trace.len(),
        }
    }

    #[inline]
    fn arrival(&self, index: usize) -> Instant {
        let arrivals = self.trace.arrivals();
        match (arrivals.get(index), self.period) {
            (Some(&arrival), _) => arrival + self.delay,
            (None, None) => NEVER,
            (None, Some(period)) => {
                let laps = (period.as_micros()).saturating_mul((index / arrivals.len()) as u64);
                arrivals[index % arrivals.len()] + self.delay + Duration::from_micros(laps)
            }
        }
    }

    #[inline]
    pub fn demand(&self, index: usize) -> Demand {
        match self.is_plain {
            true => Demand::NORMAL,
            false => self.trace.demand(self.place(index)),
        }
    }

    /// The activity of the request at `index`, and its service time.
    #[inline]
    pub fn work(&self, index: usize) -> (Option<Activity>, Duration) {
        if self.is_plain {
            return (None, self.device.service_time());
        }
        let place = self.place(index);
        let service = service_time(self.trace, place, self.device);
        (self.trace.work(place).activity, service)
    }

    /// The next request that has arrived by `now`.
    #[inline]
    pub fn poll(&mut self, now: Instant) -> Option<(usize, Demand)> {
        if now < self.next_arrival {
            return None;
        }
        let index = self.sent;
        self.sent += 1;
        self.most_waiting = self.most_waiting.max(self.waiting());
        self.next_arrival = match self.blocking {
            true => NEVER,
            false => self.arrival(self.sent),
        };
        Some((index, self.demand(index)))
    }

    pub(super) fn due(&self) -> Instant {
        self.next_arrival
    }

    pub fn lose(&mut self, index: usize) {
        let demand = self.demand(index);
        self.lost += 1;
        if let Some(classes) = &mut self.classes {
            classes.class(demand).lost += 1;
        }
        self.answer(Duration::ZERO);
    }

    pub fn skip(&mut self, demand: Demand) {
        self.skipped += 1;
        if let Some(classes) = &mut self.classes {
            classes.class(demand).skipped += 1;
        }
        self.answer(Duration::ZERO);
    }

    #[inline]
    pub fn served(&mut self, now: Instant, index: usize) {
        let latency = now - self.arrival(index);
        self.latencies.add(latency);
        if !self.is_plain {
            self.classify(index, latency);
        }
        self.answer(latency);
    }

    fn classify(&mut self, index: usize, latency: Duration) {
        let (demand, wait) = (self.demand(index), latency - self.work(index).1);
        if let Some(classes) = &mut self.classes {
            classes.serve(demand, wait, latency);
        }
    }

    fn answer(&mut self, latency: Duration) {
        self.answered += 1;
        if self.blocking {
            self.delay += latency;
            self.next_arrival = self.arrival(self.sent);
        }
    }
}
