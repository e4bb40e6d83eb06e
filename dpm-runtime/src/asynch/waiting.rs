//! What an async part's callers and its runner wait for. None of it depends on the driver.

use super::clock::{Clock, Supply};
use crate::control::{Control, InLine, Locked};
use crate::driver::Denial;
use crate::host::{Async, Rail};
use crate::part::{NEVER, Order, Part, Work};
use crate::settings::Standing;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll};
use dpm_traits::{Demand, Policy};
use embassy_futures::yield_now;

impl<P: Policy, C: Supply, const N: usize> Control<P, Async, C, N> {
    /// Completes when the caller's use has begun.
    pub(super) async fn acquire(&self, demand: Demand) -> Result<(), Denial> {
        match self.arrive(demand)? {
            Some(mut caller) => caller.answer().await,
            None => Ok(()),
        }
    }

    /// Returns the next transition, which then has the driver. During one, it returns `None` when
    /// that has taken too long.
    pub(super) async fn next_work(&self) -> Option<Work> {
        loop {
            // A request that arrives just as a timeout ends gets in before the sleep. And other tasks
            // get their turn even if transitions take no time.
            yield_now().await;
            let next = self.turn(|part, now| match part.is_in_transition() {
                true => part.has_timed_out(now).then_some(None),
                false => part.step(now).map(Some),
            });
            if let Some(work) = next {
                return work;
            }

            // Rests until the alarm, or until that is brought forward or the rail has news.
            let (alarm, heard) = self.peek(|part| (part.alarm(), part.last_news()));
            let is_sooner = move |it: &Locked<P, N, _>| it.part.alarm() < alarm;
            let mut sooner = pin!(self.monitor.until(&is_sooner));
            let mut timer = pin!((alarm != NEVER).then(|| self.host.clock().wait_until(alarm)));
            let mut news = pin!(self.host.rail().map(|rail| rail.news(heard)));
            poll_fn(|cx| {
                if is_ready(timer.as_mut(), cx) || is_ready(news.as_mut(), cx) {
                    return Poll::Ready(());
                }
                sooner.as_mut().poll(cx)
            })
            .await;
        }
    }

    /// Carries an order through from its `first` stage, and returns whether the part is asleep.
    pub(super) async fn obey(&self, first: Order) -> bool {
        let (_standing, mut stage) = (Standing(self), first);
        loop {
            // Another call may have ended the order, or taken it further, so it is given each time.
            let (order, outcome) = self.turn(|part, now| {
                part.order(now, stage);
                if !part.has_callers() {
                    stage = Order::Sleep;
                    part.order(now, stage);
                }
                (part.own_order(), part.order_outcome())
            });
            if let Some(is_asleep) = outcome {
                return is_asleep;
            }
            let is_done = move |part: &Part<P, N>| match order {
                Some(Order::Serve) => !part.has_callers(),
                _ => part.order_outcome().is_some(),
            };
            (self.monitor)
                .until(&move |it| it.part.own_order() != order || is_done(&it.part))
                .await;
        }
    }
}

fn is_ready(future: Pin<&mut Option<impl Future>>, cx: &mut Context<'_>) -> bool {
    future
        .as_pin_mut()
        .is_some_and(|future| future.poll(cx).is_ready())
}

impl<P: Policy, C: Supply, const N: usize> InLine<'_, P, Async, C, N> {
    /// Completes when the caller's use has begun, or it has been refused.
    pub(super) async fn answer(&mut self) -> Result<(), Denial> {
        loop {
            let place = self.place;
            let monitor = &self.control.monitor;
            monitor
                .until(&move |it| place.is_some_and(|place| it.part.is_next(place)))
                .await;
            if let Some(answer) = self.take(Part::is_next) {
                return answer;
            }
        }
    }
}
