//! The randomised solution of the ski-rental problem.

use core::f32::consts::E;
use dpm_traits::rand_core::Rng;
use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{Context, Device, Duration, Event, Policy, Sleep, uniform};

/// Draws a new timeout for each idle time, from 0 to the break-even time B, with a density in
/// proportion to e^(t / B) (Karlin, Manasse, McGeoch and Owicki).
///
/// With one sleep state and transitions that take no time, each idle time is expected to cost
/// e / (e − 1) ≈ 1.58 times the least possible. No policy can promise less.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct RandomizedTimeout<R> {
    timeout: Duration,
    rng: R,
}

impl<R: Rng> RandomizedTimeout<R> {
    /// Draws its timeouts from `rng`.
    pub fn new(device: &Device, mut rng: R) -> Self {
        Self {
            timeout: draw(device, &mut rng),
            rng,
        }
    }
}

/// Inverts the distribution (e^(t / B) − 1) / (e − 1).
fn draw(device: &Device, rng: &mut impl Rng) -> Duration {
    let fraction = libm::logf(1.0 + uniform(rng) * (E - 1.0));
    Duration::from_micros((fraction * device.break_even().as_micros() as f32) as u64)
}

impl<L, R: Rng> Policy<L> for RandomizedTimeout<R> {
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.timeout,
            depth: cx.device().deepest(),
        })
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_, L>) {
        if let Event::Arrival { idle: Some(_), .. } = event {
            self.timeout = draw(cx.device(), &mut self.rng);
        }
    }
}

impl<R: Persist> Persist for RandomizedTimeout<R> {
    const MAX_BYTES: usize = max_bytes::<Duration>() + R::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("randomized-timeout 1");
        out.state(&self.timeout);
        self.rng.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.timeout);
        self.rng.restore(input);
    }
}
