//! The predictive shutdown of Hwang and Wu.

use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{Context, Device, Duration, Event, Instant, Policy, Sleep};
use serde::{Deserialize, Serialize};

/// Predicts each idle time as the mean of the last one and of its prediction, and sleeps at once if
/// that exceeds the break-even time B (Hwang and Wu, "A Predictive System Shutdown Method for Energy
/// Saving of Event-Driven Computation", 2000).
///
/// - *Saturation*: a prediction is at most twice the last, so one long silence misleads little.
/// - *Watchdog*: while it stays awake, it predicts again every B from the idle time so far. The
///   second of these predictions is the first to exceed B, so it sleeps after 2 B.
/// - *Early wake*: it is awake again by the predicted end. If nothing comes within B of that, it
///   sleeps until a request does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ExponentialAverage {
    wakes_early: bool,
    learned: Learned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Learned {
    prediction: Duration,
    /// The device has woken since the last request.
    woke: bool,
}

impl ExponentialAverage {
    /// Starts by predicting the break-even time.
    pub const fn new(device: &Device) -> Self {
        Self {
            wakes_early: true,
            learned: Learned {
                prediction: device.break_even(),
                woke: false,
            },
        }
    }

    /// Wakes only for a request.
    #[must_use]
    pub const fn without_early_wake(self) -> Self {
        Self {
            wakes_early: false,
            ..self
        }
    }

    /// The predicted length of the present or next idle time.
    pub const fn prediction(&self) -> Duration {
        self.learned.prediction
    }
}

impl Policy for ExponentialAverage {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let break_even = cx.device().break_even();
        let periods = match self.learned {
            Learned { woke: true, .. } => 1,
            Learned { prediction, .. } if prediction > break_even => 0,
            _ => 2,
        };
        Some(Sleep {
            at: cx.since() + break_even * periods,
            depth: cx.device().deepest(),
        })
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        let Some(idle_since) = cx.empty_since() else {
            return cx.wake_on_demand();
        };
        let Learned { prediction, woke } = self.learned;
        let depth = cx.deepest_allowed()?;
        let ready = idle_since + prediction - cx.since();
        (self.wakes_early && !woke && prediction > cx.device().break_even())
            .then(|| cx.since() + cx.device().longest_stay(depth, ready))
    }

    fn on_event(&mut self, event: Event, _: &Context<'_>) {
        let Learned { prediction, woke } = &mut self.learned;
        match event {
            Event::Arrival {
                idle: Some(idle), ..
            } if !idle.is_zero() => {
                let mean = Duration::from_micros(idle.as_micros().midpoint(prediction.as_micros()));
                // A prediction of zero could never double.
                *prediction = mean.min(*prediction * 2).max(Duration::from_micros(1));
            }
            Event::Awake { .. } => *woke = true,
            Event::Served { .. } => *woke = false,
            _ => {}
        }
    }
}

impl Persist for ExponentialAverage {
    const MAX_BYTES: usize = max_bytes::<Learned>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("exponential-average 1");
        out.setting(&self.wakes_early);
        out.state(&self.learned);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.learned);
    }
}
