//! Telling a part, or a rail with all that is on it, to sleep now or not to wake.

use super::line::{Kind, Places};
use super::link::Order;
use super::state::Part;
use core::borrow::Borrow;
use dpm_traits::{Device, Instant, Policy};

impl<P: Policy, const N: usize, D: Borrow<Device>, S: Places> Part<P, N, D, S> {
    /// Keeps the part asleep once it is, until [`allow_wakes`](Self::allow_wakes).
    /// [`step`](Self::step) then refuses an urgent caller at once, and any other at its deadline.
    pub fn forbid_wakes(&mut self, now: Instant) {
        self.own_orders.forbids_wakes = true;
        self.obey(now);
    }

    /// Undoes [`forbid_wakes`](Self::forbid_wakes).
    pub fn allow_wakes(&mut self, now: Instant) {
        self.own_orders.forbids_wakes = false;
        self.obey(now);
    }

    /// Gives an order, which stands until [`end_order`](Self::end_order) or a later stage.
    ///
    /// [`Order::Serve`] is done when [`has_callers`](Self::has_callers) is false, and
    /// [`Order::Sleep`] when there is an [`order_outcome`](Self::order_outcome).
    pub fn order(&mut self, now: Instant, order: Order) {
        self.own_orders.order = self.own_orders.order.max(Some(order));
        self.obey(now);
    }

    /// Leaves the part to its policy again.
    pub fn end_order(&mut self, now: Instant) {
        self.own_orders.order = None;
        self.obey(now);
    }

    /// Whether anybody waits for this part or one that it powers, other than those who have had the
    /// driver already or came after [`Order::Serve`].
    pub fn has_callers(&self) -> bool {
        self.parts.with_callers > 0 || self.line.has(Kind::Usual)
    }

    /// Once [`Order::Sleep`] has been carried out, whether the part is asleep.
    ///
    /// A part on this rail whose own suspend fails is switched off all the same.
    pub fn order_outcome(&self) -> Option<bool> {
        let powers_others = self.parts.holding > 0 && !self.is_asleep();
        let is_busy = self.is_in_use() || self.unfinished().is_some();
        let is_open = self.owes_sleep || is_busy || powers_others;
        (self.orders.is_to_sleep() && !is_open).then(|| self.is_asleep())
    }

    pub(crate) fn own_order(&self) -> Option<Order> {
        self.own_orders.order
    }

    /// Acts on any change in its own orders or its rail's.
    pub(super) fn obey(&mut self, now: Instant) {
        self.advance(now);
        let orders = self.own_orders.and(self.rail.news.orders);
        let before = core::mem::replace(&mut self.orders, orders);
        if orders == before {
            return;
        }
        if orders.is_to_sleep() != before.is_to_sleep() {
            self.owes_sleep = orders.is_to_sleep();
        }
        if orders.order != before.order {
            self.line.admit_latecomers();
        }
        if orders.stops_wakes() {
            self.manager.forbid_wakes(now);
        } else {
            self.manager.allow_wakes(now);
        }
        self.settle();
    }
}
