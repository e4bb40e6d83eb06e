//! A device that does exactly what its description says.

use crate::Trace;
use dpm_traits::{Device, Duration, Instant, Report, ServiceProvider};
use std::convert::Infallible;

#[derive(Debug)]
pub(crate) struct Hardware<'a> {
    device: &'a Device,
    /// For the service times of its requests.
    trace: &'a Trace,
    depth: Option<u8>,
    /// When the last entry ended.
    asleep_since: Instant,
    work: Option<(Instant, Report)>,
    may_report: bool,
}

impl<'a> Hardware<'a> {
    pub fn new(device: &'a Device, trace: &'a Trace) -> Self {
        Self {
            device,
            trace,
            depth: None,
            asleep_since: Instant::ZERO,
            work: None,
            may_report: false,
        }
    }

    /// Work ends in a later step than it began in, even if it takes no time, so that each state is
    /// seen and a run stops exactly at its last answer.
    #[inline]
    pub fn allow_report(&mut self) {
        self.may_report = true;
    }

    #[inline]
    fn start(&mut self, done_at: Instant, report: Report) -> Result<(), Infallible> {
        self.work = Some((done_at, report));
        self.may_report = false;
        Ok(())
    }
}

impl ServiceProvider for Hardware<'_> {
    type Request = usize;
    type Error = Infallible;

    #[inline]
    fn sleep(&mut self, now: Instant, depth: u8) -> Result<(), Infallible> {
        let entry = |depth| self.device.sleep_state(depth).entry.time;
        let time = entry(depth) - self.depth.map_or(Duration::ZERO, entry);
        self.depth = Some(depth);
        self.asleep_since = now + time;
        self.start(self.asleep_since, Report::Asleep)
    }

    #[inline]
    fn wake(&mut self, now: Instant) -> Result<(), Infallible> {
        let time = self.depth.take().map_or(Duration::ZERO, |depth| {
            self.device.wake_after(depth, now - self.asleep_since).time
        });
        self.start(now + time, Report::Awake)
    }

    #[inline]
    fn serve(&mut self, now: Instant, &index: &usize) -> Result<(), Infallible> {
        let service = self.trace.request(index).service;
        let time = service.unwrap_or(self.device.service_time());
        self.start(now + time, Report::Served)
    }

    #[inline]
    fn poll(&mut self, now: Instant) -> Result<Option<Report>, Infallible> {
        Ok(self
            .work
            .take_if(|(done_at, _)| self.may_report && *done_at <= now)
            .map(|(_, report)| report))
    }

    #[inline]
    fn poll_at(&self) -> Option<Instant> {
        self.work.map(|(done_at, _)| done_at)
    }
}
