//! The rule that `dpm compare` tunes on a log.

use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{Context, Duration, Instant, Policy, Sleep};

/// Enters one sleep state after a fixed idle time, and wakes when enough requests wait or the
/// oldest has waited long enough.
///
/// `dpm compare` finds the best figures for a log, and prints them as Rust. The rule learns nothing,
/// so it suits traffic that stays like that log.
///
/// ```
/// use dpm_policies::{Duration, FixedRule};
///
/// // Sleep after 2 s. Wake for four requests, or when the oldest has waited a minute.
/// const RULE: FixedRule =
///     FixedRule::new(Duration::from_secs(2), 0).with_batch(4, Duration::from_secs(60));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FixedRule {
    timeout: Duration,
    age: Duration,
    count: u32,
    depth: u8,
}

impl FixedRule {
    /// Enters the state at `depth` after `timeout` without a request. It wakes as soon as one
    /// arrives, even if its deadline would let it wait.
    pub const fn new(timeout: Duration, depth: u8) -> Self {
        Self {
            timeout,
            age: Duration::ZERO,
            count: 1,
            depth,
        }
    }

    /// Stays asleep until `count` requests wait, or the oldest has waited for `age`.
    ///
    /// No request waits longer than its deadline allows or, if it has none, than the manager's
    /// [hold](dpm_traits::Limits::with_hold).
    #[must_use]
    pub const fn with_batch(self, count: u32, age: Duration) -> Self {
        Self { count, age, ..self }
    }
}

impl Policy for FixedRule {
    #[inline]
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.timeout,
            depth: self.depth,
        })
    }

    #[inline]
    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let oldest = cx.waiting_since()?;
        let is_full = cx.pending() >= self.count;
        Some(if is_full { oldest } else { oldest + self.age })
    }
}

impl Persist for FixedRule {
    const MAX_BYTES: usize = 0;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("fixed-rule");
        out.setting(&(self.timeout, self.depth, self.count, self.age));
    }

    fn restore(&mut self, _: &mut Reader<'_>) {}
}
