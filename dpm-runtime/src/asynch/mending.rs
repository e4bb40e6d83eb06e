//! Transitions that are cut short, because they time out or because `run` is dropped.
//!
//! The part is then torn: it may be in any state, until a transition succeeds. So nobody uses it
//! without a resume, and if its manager takes it to be asleep, it is suspended again to make sure.

use crate::line::Refusal;
use crate::part::{Found, Part, Work};
use dpm_traits::{Instant, Policy, State};

/// Stands between the runner and its part.
pub struct Mending {
    /// When to suspend a torn part again or, while that is under way, when to stop waiting.
    at: Instant,
    failures: u8,
}

impl Mending {
    pub const fn new() -> Self {
        Self {
            at: Instant::ZERO,
            failures: 0,
        }
    }

    /// [`Part::step`], or else what a torn part needs.
    pub fn step<P: Policy, const N: usize>(
        &mut self,
        part: &mut Part<P, N>,
        now: Instant,
    ) -> Option<Work> {
        if !part.is_torn() {
            return part.step(now);
        }
        let work = match part.manager().state() {
            _ if part.is_in_use() => return None,
            State::Entering(depth) => Work::Suspend(depth),
            State::Waking(_) => Work::Resume,
            State::Asleep(depth) if now >= self.at => {
                // A wake that is due settles the matter too.
                if let Some(work) = part.step(now) {
                    return Some(work);
                }
                let device = part.manager().device();
                self.at = now + device.transition_timeout_after(self.failures);
                Work::Suspend(depth)
            }
            _ => return part.step(now),
        };
        part.begin_transition();
        Some(work)
    }

    /// [`Part::poll_at`], or sooner if a torn part needs it.
    #[inline]
    pub fn poll_at<P: Policy, const N: usize>(&self, part: &Part<P, N>) -> Option<Instant> {
        let usual = part.poll_at();
        match (part.is_torn(), part.manager().state(), part.is_in_use()) {
            // Whatever the manager has planned must wait for this suspend.
            (true, State::Asleep(_), true) => Some(self.at),
            (true, State::Asleep(_), false) => Instant::earliest(usual, Some(self.at)),
            (true, State::Entering(_) | State::Waking(_), false) => Some(Instant::ZERO),
            _ => usual,
        }
    }

    /// Whether the transition in progress has taken too long. If so, it must be abandoned.
    pub fn has_timed_out<P: Policy, const N: usize>(
        &mut self,
        part: &mut Part<P, N>,
        now: Instant,
    ) -> bool {
        let state = part.manager().state();
        let has_timed_out = match state {
            State::Asleep(_) => now >= self.at,
            _ => part.manager_mut(now).poll(now).is_some() || part.manager().state() != state,
        };
        if has_timed_out {
            self.tear(part);
            match state {
                State::Asleep(_) => self.back_off(part, now),
                State::Waking(_) => part.refuse_all(now, Refusal::TimedOut),
                _ => {}
            }
        }
        has_timed_out
    }

    /// [`Part::finish`] if the transition has an outcome. Without one, it was cut short.
    pub fn finish<P: Policy, const N: usize>(
        &mut self,
        part: &mut Part<P, N>,
        now: Instant,
        has_succeeded: Option<bool>,
    ) {
        let Some(has_succeeded) = has_succeeded else {
            self.tear(part);
            return part.put_down(now);
        };
        let state = part.manager().state();
        part.finish(now, has_succeeded);
        match state {
            _ if !part.is_torn() => *self = Self::new(),
            State::Asleep(_) => self.back_off(part, now),
            // The refusal has left it as it was, which is torn, but its manager counts it as awake.
            State::Entering(depth) if part.is_awake() => {
                part.found(now, Found::Asleep(depth));
                self.tear(part);
            }
            _ => {}
        }
    }

    fn tear<P: Policy, const N: usize>(&mut self, part: &mut Part<P, N>) {
        if !part.is_torn() {
            *self = Self::new();
            part.tear();
        }
    }

    fn back_off<P: Policy, const N: usize>(&mut self, part: &Part<P, N>, now: Instant) {
        self.failures = self.failures.saturating_add(1);
        self.at = now + part.manager().device().back_off(self.failures);
    }
}
