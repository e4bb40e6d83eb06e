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

    #[inline]
    pub fn sleep(&mut self, now: Instant, depth: u8) {
        let entry = |depth| self.device.sleep_state(depth).entry.time;
        let end = now + (entry(depth) - self.depth.map_or(Duration::ZERO, entry));
        self.depth = Some(depth);
        self.work = Some((end, Report::Asleep));
    }

    #[inline]
    pub fn wake(&mut self, now: Instant, time: Duration) {
        self.depth = None;
        self.work = Some((now + time, Report::Awake));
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
