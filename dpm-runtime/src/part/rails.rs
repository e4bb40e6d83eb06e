//! Keeps a part in line with the rail that powers it.

use super::line::{Places, Refusal};
use super::link::{NEVER, News};
use super::state::Part;
use crate::tie::Tie;
use core::borrow::Borrow;
use core::mem::{replace, take};
use dpm_traits::{Device, Duration, Instant, Policy};

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// Says whether the part is awake when it gets power. If so, it is suspended again whenever its
    /// rail comes on for another part. Default: it is not.
    pub fn set_wakes_with_rail(&mut self, wakes_with_rail: bool) {
        self.wakes_with_rail = wakes_with_rail;
    }

    /// Keeps this part in line with the rail that powers it; see [`Tie::update`]. Call it before
    /// and after each other call, and when the rail has [`news`](Self::news). `lead` is the rail's
    /// [`lead`](Self::lead).
    ///
    /// If the rail fails to wake, this part's callers are refused. If the rail has been off, so has
    /// this part. The rail's orders hold for it too.
    pub fn join<Q: Policy, const M: usize, E: Borrow<Device>, R: Places>(
        &mut self,
        now: Instant,
        rail: &mut Part<Q, M, E, R>,
        lead: Duration,
    ) -> Option<Instant> {
        rail.advance(now);
        self.hear(now, rail.news());
        let number = *self.rail.number.get_or_insert_with(|| rail.add_part());

        let (held, need, has_callers) = (self.rail.tie.holds(), self.need(), self.has_callers());
        let link = &mut self.rail;
        link.lead = lead;
        let (part, has_power) = (&mut self.manager, link.news.is_awake);
        let alarm = (link.tie).hold(now, part, &mut rail.manager, lead, need, has_power);
        link.alarm = alarm.unwrap_or(NEVER);
        recount(&mut rail.parts.holding, held, link.tie.holds());
        recount(
            &mut rail.parts.with_callers,
            replace(&mut link.has_callers, has_callers),
            has_callers,
        );
        if held != link.tie.holds() {
            rail.parts.holders ^= 1u32.checked_shl(number.into()).unwrap_or(0);
        }
        alarm
    }

    /// What the parts on this rail must hear of.
    pub fn news(&self) -> News {
        News {
            history: self.history,
            orders: self.orders,
            is_awake: self.is_awake(),
            is_asleep: self.is_asleep(),
            is_unknown: self.is_unknown,
        }
    }

    /// The longest that this rail can take to be awake, with those above it.
    pub fn lead(&self) -> Duration {
        Tie::lead(self.manager.device()) + self.manager.wake_allowance() + self.rail.lead
    }

    /// Its number among the parts on its rail, which count from 0 in the order of their first calls.
    pub fn number_on_rail(&self) -> Option<u8> {
        self.rail.number
    }

    /// Whether it keeps its rail awake.
    pub fn holds_rail(&self) -> bool {
        self.rail.tie.holds()
    }

    /// The news of its rail when it was last joined.
    pub(crate) fn last_news(&self) -> News {
        self.rail.news
    }

    fn hear(&mut self, now: Instant, news: News) {
        self.advance(now);
        let before = replace(&mut self.rail.news, news);
        self.obey(now);
        let has_fallen = before.history.falls != news.history.falls;
        if self.rail.number.is_some() {
            self.rail.has_fallen |= has_fallen;
        } else if news.is_asleep {
            self.rail.has_fallen = true;
        } else if has_fallen {
            // The rail was off at some time, perhaps before the driver was set up.
            self.is_unknown |= self.wakes_with_rail || !self.is_asleep();
            self.settle();
        }
        if self.rail.tie.holds() && !before.is_awake {
            if before.history.failures != news.history.failures {
                self.owes_sleep &= !self.orders.is_to_sleep();
                self.fail_wake(Refusal::Rail, true);
            } else if before.history.time_outs != news.history.time_outs {
                self.fail_wake(Refusal::Rail, false);
            }
        }
        if !self.is_in_use() {
            self.follow_power(news);
        }
    }

    fn follow_power(&mut self, news: News) {
        let has_fallen = take(&mut self.rail.has_fallen);
        if has_fallen {
            // A rail whose suspend was cut short may never have switched off.
            self.is_unknown = news.is_unknown && (self.is_unknown || !self.is_asleep());
            self.rail.awaits_power = true;
            self.count_fall();
            self.rail.tie.set_cut(self.now, &mut self.manager, true);
        }
        if !news.is_asleep {
            self.rail.tie.set_cut(self.now, &mut self.manager, false);
        }
        if has_fallen && self.is_unknown {
            self.settle();
        }
        if news.is_awake && take(&mut self.rail.awaits_power) && self.wakes_with_rail {
            self.is_unknown = true;
            if self.manager.wake_at().is_none_or(|at| at > self.now) {
                self.settle();
            }
        }
    }

    /// Whether it needs its rail, if that is not for the tie to say.
    fn need(&self) -> Option<bool> {
        // One that is not asleep needs power to be suspended, if its rail may still be woken.
        let orders = match self.is_asleep() {
            true => self.orders,
            false => self.rail.news.orders,
        };
        let is_stranded = orders.stops_wakes() && !self.rail.news.is_awake;
        if self.is_in_use() {
            Some(true)
        } else if is_stranded || self.order_outcome().is_some() {
            Some(false)
        } else {
            None
        }
    }

    /// Returns the number of a new part on this rail.
    fn add_part(&mut self) -> u8 {
        let number = self.parts.joined;
        if number == 0 {
            // A manager that was resumed from a snapshot has the locks of parts that are gone.
            while self.manager.unlock(self.now, Tie::REASON).is_ok() {}
            (0..self.own_locks).for_each(|_| _ = self.manager.lock(self.now, Tie::REASON));
        }
        self.parts.joined = number.saturating_add(1);
        number
    }
}

fn recount(count: &mut u8, was_counted: bool, is_counted: bool) {
    *count = count
        .wrapping_sub(was_counted.into())
        .wrapping_add(is_counted.into());
}
