//! A device that does exactly what its description says.

use dpm_traits::{Device, Duration, Instant, Report};

#[derive(Debug)]
pub(super) struct Hardware<'a> {
    device: &'a Device,
    depth: Option<u8>,
    work: Option<(Instant, Report)>,
}

impl<'a> Hardware<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            depth: None,
            work: None,
        }
    }

    pub fn sleep(&mut self, now: Instant, depth: u8) {
        let entry = |depth| self.device.sleep_state(depth).entry.time;
        let done = self.depth.replace(depth).map_or(Duration::ZERO, entry);
        self.work = Some((now + (entry(depth) - done), Report::Asleep));
    }

    pub fn wake(&mut self, awake_at: Instant) {
        (self.depth, self.work) = (None, Some((awake_at, Report::Awake)));
    }

    /// Drops the work in progress, and returns whether that was a service.
    pub fn stop(&mut self) -> bool {
        matches!(self.work.take(), Some((_, Report::Served)))
    }

    #[inline]
    pub fn serve(&mut self, now: Instant, service: Duration) {
        self.work = Some((now + service, Report::Served));
    }

    /// What has ended by `now`.
    #[inline]
    pub fn poll(&mut self, now: Instant) -> Option<Report> {
        let ended = self.work.take_if(|(done_at, _)| *done_at <= now);
        ended.map(|(_, report)| report)
    }

    #[inline]
    pub fn poll_at(&self) -> Option<Instant> {
        self.work.map(|(done_at, _)| done_at)
    }
}
