//! A device that does exactly what its description says.

use dpm_traits::{Device, Duration, Instant, Report};

/// The time of an event that does not come. The next event is then the least of three numbers.
pub(super) const NEVER: Instant = Instant::from_micros(u64::MAX);

#[derive(Debug)]
pub(super) struct Hardware<'a> {
    device: &'a Device,
    depth: Option<u8>,
    /// When the work in progress ends, and what is then reported.
    work: (Instant, Option<Report>),
}

impl<'a> Hardware<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self {
            device,
            depth: None,
            work: (NEVER, None),
        }
    }

    pub fn sleep(&mut self, now: Instant, depth: u8) {
        let entry = |depth| self.device.sleep_state(depth).entry.time;
        let done = self.depth.replace(depth).map_or(Duration::ZERO, entry);
        self.work = (now + (entry(depth) - done), Some(Report::Asleep));
    }

    pub fn wake(&mut self, awake_at: Instant) {
        (self.depth, self.work) = (None, (awake_at, Some(Report::Awake)));
    }

    /// Drops the work in progress, and returns whether that was a service.
    pub fn stop(&mut self) -> bool {
        self.poll(NEVER) == Some(Report::Served)
    }

    #[inline]
    pub fn serve(&mut self, now: Instant, service: Duration) {
        self.work = (now + service, Some(Report::Served));
    }

    /// What has ended by `now`.
    #[inline]
    pub fn poll(&mut self, now: Instant) -> Option<Report> {
        match self.work.0 <= now {
            true => std::mem::replace(&mut self.work, (NEVER, None)).1,
            false => None,
        }
    }

    #[inline]
    pub fn due(&self) -> Instant {
        self.work.0
    }
}
