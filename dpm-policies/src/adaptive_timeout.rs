//! The adaptive spin-down of Douglis, Krishnan and Bershad.

use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{ConfigError, Context, Device, Duration, Event, Policy, Sleep};

/// How an [`AdaptiveTimeout`] changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Adjustment {
    /// By a fixed time.
    Additive {
        /// Added after a bump.
        up: Duration,
        /// Taken off after an acceptable wake.
        down: Duration,
    },
    /// In proportion.
    Multiplicative {
        /// The percentage added after a bump.
        up_percent: u16,
        /// The percentage taken off after an acceptable wake.
        down_percent: u8,
    },
}

impl Adjustment {
    /// What would be added to `timeout`, and what taken off.
    fn steps(self, timeout: Duration) -> (Duration, Duration) {
        // Rounding up lets the shortest timeouts move too.
        let part =
            |percent: u32| Duration::from_micros((timeout * percent).as_micros().div_ceil(100));
        match self {
            Self::Additive { up, down } => (up, down),
            Self::Multiplicative {
                up_percent,
                down_percent,
            } => (part(up_percent.into()), part(down_percent.into())),
        }
    }
}

/// A timeout that grows after each *bump*, a wake whose delay is too long for the idle time before
/// it, and shrinks after every other wake (Douglis, Krishnan and Bershad, "Adaptive Disk Spin-down
/// Policies for Mobile Computers", 1995).
///
/// It takes at most 64 bytes, and no floating point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct AdaptiveTimeout {
    acceptable_idle: Duration,
    least: Duration,
    most: Duration,
    adjustment: Adjustment,
    timeout: Duration,
}

const _: () = assert!(size_of::<AdaptiveTimeout>() <= 64);

impl AdaptiveTimeout {
    /// Starts at the break-even time B and stays within B / 2 to 3 B. A bump adds half, and any
    /// other wake takes off half. A wake is a bump if it takes over a fifth of the idle time before
    /// it, or if that was under 2 B.
    pub const fn new(device: &Device) -> Self {
        let break_even = device.break_even().as_micros();
        let by_delay = device
            .sleep_state(device.deepest())
            .wake
            .time
            .as_micros()
            .saturating_mul(5);
        let by_energy = break_even.saturating_mul(2);
        Self {
            acceptable_idle: Duration::from_micros(if by_delay > by_energy {
                by_delay
            } else {
                by_energy
            }),
            least: Duration::from_micros(break_even.div_ceil(2)),
            most: Duration::from_micros(break_even.saturating_mul(3)),
            adjustment: Adjustment::Multiplicative {
                up_percent: 50,
                down_percent: 50,
            },
            timeout: device.break_even(),
        }
    }

    /// Counts a wake as a bump if it ends an idle time shorter than `idle`. For a user who accepts a
    /// delay of ρ times the idle time, that is the wake time over ρ.
    #[must_use]
    pub const fn with_acceptable_idle(self, idle: Duration) -> Self {
        Self {
            acceptable_idle: idle,
            ..self
        }
    }

    /// Replaces the way that the timeout changes.
    #[must_use]
    pub const fn with_adjustment(self, adjustment: Adjustment) -> Self {
        Self { adjustment, ..self }
    }

    /// Keeps the timeout within `least` to `most`.
    ///
    /// # Errors
    /// If `least` is zero, which no percentage could raise, or is over `most`.
    pub const fn with_range(self, least: Duration, most: Duration) -> Result<Self, ConfigError> {
        if least.is_zero() || least.as_micros() > most.as_micros() {
            return Err(ConfigError::new(
                "range",
                "must start above zero, and end no lower than it starts",
            ));
        }
        Ok(Self {
            least,
            most,
            ..self
        })
    }

    /// The timeout in force.
    pub fn timeout(&self) -> Duration {
        self.timeout.max(self.least).min(self.most)
    }
}

impl<L> Policy<L> for AdaptiveTimeout {
    fn sleep(&self, cx: &Context<'_, L>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.timeout(),
            depth: cx.device().deepest(),
        })
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_, L>) {
        if let Event::Arrival {
            idle: Some(idle), ..
        } = event
            && !cx.state().is_awake()
        {
            let timeout = self.timeout();
            let (up, down) = self.adjustment.steps(timeout);
            self.timeout = if idle < self.acceptable_idle {
                timeout + up
            } else {
                timeout - down
            };
        }
    }
}

impl Persist for AdaptiveTimeout {
    const MAX_BYTES: usize = max_bytes::<Duration>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("adaptive-timeout 1");
        out.setting(&(self.least, self.most));
        out.state(&self.timeout);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.timeout);
    }
}
