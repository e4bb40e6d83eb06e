//! Predictive shutdown on any estimator.

use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    Context, Device, Duration, Event, Instant, Load, Policy, Sleep, WorkloadEstimator,
};

/// Sleeps at once when its estimator expects a long gap, and otherwise stays awake.
///
/// With the network of `dpm-ann`, this is the "ML-ANN predictive" policy of Khan and Rinner's
/// Figure 9.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Predictive<E> {
    timeout: Option<Duration>,
    estimator: E,
    last_arrival: Option<Instant>,
}

impl<E: WorkloadEstimator> Predictive<E> {
    /// Give `estimator` the device's break-even time as its threshold. A gap that was expected to
    /// be short still ends in sleep, after twice that time.
    pub const fn new(device: &Device, estimator: E) -> Self {
        let timeout = device.break_even().saturating_add(device.break_even());
        Self {
            timeout: Some(timeout),
            estimator,
            last_arrival: None,
        }
    }

    /// Sets the timeout for a gap that was expected to be short; `None` trusts the estimator for ever.
    #[must_use]
    pub const fn with_timeout(mut self, timeout: Option<Duration>) -> Self {
        self.timeout = timeout;
        self
    }
}

impl<L, E: WorkloadEstimator> Policy<L> for Predictive<E> {
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
        let timeout = match self.estimator.predict() {
            Load::Low => Duration::ZERO,
            Load::High => self.timeout?,
        };
        Some(Sleep {
            at: cx.since() + timeout,
            depth: cx.device().deepest(),
        })
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_, L>) {
        if let Event::Arrival { .. } = event
            && let Some(last) = self.last_arrival.replace(cx.now())
        {
            self.estimator.observe(cx.now() - last);
        }
    }
}

impl<E: Persist> Persist for Predictive<E> {
    const MAX_BYTES: usize = max_bytes::<Option<Instant>>() + E::MAX_BYTES;

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("predictive 1");
        out.setting(&self.timeout);
        out.state(&self.last_arrival);
        self.estimator.save(out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.last_arrival);
        self.estimator.restore(input);
    }
}
