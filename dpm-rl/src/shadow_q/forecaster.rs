//! Where a forecast joins the learner, as one more plan.

use super::costs::Costs;
use super::plan::Plan;
use core::fmt::Debug;
use dpm_traits::{Context, Duration, Event, Instant};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Foresees arrivals. The defaults foresee nothing.
pub trait Forecaster: Clone + Debug + Serialize + DeserializeOwned {
    /// Its size, which a snapshot must share.
    const PLACES: usize = 0;
    /// What it has found, for an explanation.
    type Timers: Copy + Debug + PartialEq;
    /// Its layout in a snapshot of format 2.
    type Format2: DeserializeOwned;

    fn timers(&self) -> Self::Timers;

    /// The shortest period among those.
    fn period(&self) -> Option<Duration> {
        None
    }

    /// Learns from an event. `plan` is the learner's own, whose depths it borrows.
    fn observe(&mut self, _: Event, _: &Costs, _: &Plan, _: &Context<'_>) {}

    /// Costs the idle period from `start` to the present arrival, on which `plan` cost `rival`.
    /// Returns its own cost if it was in the lead.
    fn settle(
        &mut self,
        _start: Instant,
        _rival: f32,
        _: &Costs,
        _: &Plan,
        _: &Context<'_>,
    ) -> Option<f32> {
        None
    }

    /// When a device that is free to sleep at `from` should, while it is in the lead.
    fn sleep(&self, _from: Instant) -> Option<Instant> {
        None
    }

    /// When to command an early wake from the present sleep, while it is in the lead.
    fn wake(&self, _: &Context<'_>) -> Option<Instant> {
        None
    }

    /// When the next timer's request may come, from first to last, while it is in the lead.
    fn next_beat(&self) -> Option<(Instant, Instant)> {
        None
    }

    /// Takes over what format 2 had learned. Its last arrival was at `clock`, and its tick was
    /// 2^`tick_bits` µs.
    fn migrate(&mut self, _: Self::Format2, _clock: Instant, _tick_bits: u8, _leads: bool) {}
}

/// The type parameter of a [`ShadowQ`](crate::ShadowQ) that makes no forecast, and pays for none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NoForecast;

impl Forecaster for NoForecast {
    type Timers = ();
    type Format2 = ();

    fn timers(&self) {}
}
