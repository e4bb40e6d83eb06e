//! The list of policies.
//!
//! One entry here gives a policy its name in the command, its row in `dpm compare` and the
//! benchmark. The Rust that `dpm compare` prints is the text of the entry's own expression.

use super::forecast::MOST_PLACES;
use crate::controller::ControllerFile;
use crate::hindsight::FixedRule;
use dpm_policies::{
    AdaptiveTimeout, AlwaysOn, ExponentialAverage, Histogram, LowerEnvelope, Predictive,
    RandomizedTimeout,
};
use dpm_rl::{GapPredictor, Oapp, Oltp, ShadowQ, TimeoutN};
use dpm_traits::{ConfigError, Device, Duration, Goal, Policy, PortableRng, Target};

/// How a policy decides, and so what it must be given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nature {
    /// It ignores the traffic so far.
    Fixed,
    /// It learns from the traffic.
    Learns,
    /// It learns to pursue a goal.
    Steers,
    /// It does that by holding requests.
    Holds,
}

pub(crate) type Made = Box<dyn Policy + Send>;

/// One expression that makes a policy, both compiled and as text.
pub(crate) struct Maker {
    pub kind: &'static str,
    pub source: &'static str,
    pub make: fn(Device, Goal, PortableRng) -> Result<Made, ConfigError>,
}

/// A policy whose name takes no argument.
pub(crate) struct Listed {
    pub spec: PolicySpec,
    pub name: &'static str,
    pub nature: Nature,
    /// The arguments of `cargo add`.
    pub add: &'static str,
    /// The last is for a mean goal.
    makers: &'static [Maker],
}

impl Listed {
    pub fn maker(&self, goal: Goal) -> &Maker {
        &self.makers[usize::from(is_mean(goal)) * (self.makers.len() - 1)]
    }
}

fn is_mean(goal: Goal) -> bool {
    matches!(goal.target(), Target::MeanLatency(_) | Target::MeanPower(_))
}

macro_rules! catalog {
    (
        |$device:ident, $goal:ident, $rng:ident|
        $(
            $(#[$doc:meta])*
            $variant:ident($name:literal, $nature:ident, $add:literal): $($kind:ty = $make:expr),+;
        )*
    ) => {
        /// A policy as the `dpm` command names it, such as `timeout:10`.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum PolicySpec {
            $(#[doc = concat!("`", $name, "`")] $(#[$doc])* $variant,)*
            /// `timeout:SECONDS`
            Timeout(Duration),
            /// `n-policy:N`
            NPolicy(u32),
            /// `fixed-rule:SECONDS`, followed by any of `,depth=N`, `,batch=N` and `,hold=SECONDS`.
            FixedRule(FixedRule),
            /// `shadow-q-forecast`, with 64 places for timers, or `shadow-q-forecast:N` with 2, 4, 8,
            /// 16 or 32.
            ShadowQForecast(u8),
            /// `controller:FILE`, which `dpm solve` wrote. Parsing this name reads the file.
            Controller(ControllerFile),
        }

        #[allow(non_snake_case, unused_mut, unused_variables)]
        pub(crate) static LISTED: &[Listed] = &[$(Listed {
            spec: PolicySpec::$variant,
            name: $name,
            nature: Nature::$nature,
            add: $add,
            makers: &[$(Maker {
                kind: stringify!($kind),
                source: stringify!($make),
                make: |$device, $goal, mut $rng| Ok(Box::<$kind>::new($make)),
            }),+],
        }),*];
    };
}

catalog! {
    |DEVICE, goal, rng|

    AlwaysOn("always-on", Fixed, "dpm-policies"):
        AlwaysOn = AlwaysOn;

    AdaptiveTimeout("adaptive-timeout", Learns, "dpm-policies --features adaptive-timeout"):
        AdaptiveTimeout = AdaptiveTimeout::new(&DEVICE);

    /// with its early wake.
    ExponentialAverage("exponential-average", Learns, "dpm-policies --features exponential-average"):
        ExponentialAverage = ExponentialAverage::new(&DEVICE);

    /// on a [`GapClassifier`](dpm_ann::GapClassifier).
    Predictive("predictive", Learns, "dpm-policies --features dpm-policies/predictive dpm-ann"):
        Predictive<dpm_ann::GapClassifier> =
            Predictive::new(&DEVICE, dpm_ann::GapClassifier::new(DEVICE.break_even()));

    RandomizedTimeout("randomized-timeout", Fixed, "dpm-policies --features randomized-timeout"):
        RandomizedTimeout<PortableRng> = RandomizedTimeout::new(&DEVICE, rng);

    LowerEnvelope("lower-envelope", Fixed, "dpm-policies --features lower-envelope"):
        LowerEnvelope = LowerEnvelope::new(&DEVICE);

    Histogram("histogram", Learns, "dpm-policies --features histogram"):
        Histogram = Histogram::new();

    /// on the paper's [`GapPredictor`].
    TimeoutN("timeout-n", Holds, "dpm-rl --features timeout-n"):
        TimeoutN<GapPredictor, PortableRng> =
            TimeoutN::new(&DEVICE, goal, GapPredictor::paper(DEVICE.break_even(), &mut rng), rng)?;

    /// on the paper's [`GapPredictor`]. Under a mean goal, [`Oapp`] moves its weight.
    Oltp("oltp", Holds, "dpm-rl"):
        Oltp<GapPredictor, PortableRng> =
            Oltp::new(&DEVICE, goal, GapPredictor::paper(DEVICE.break_even(), &mut rng), rng)?,
        Oapp<GapPredictor, PortableRng> =
            Oapp::new(&DEVICE, goal, GapPredictor::paper(DEVICE.break_even(), &mut rng), rng)?;

    /// is the same, with the paper's constants and its rule for the weight.
    OltpPaper("oltp-paper", Holds, "dpm-rl"):
        Oltp<GapPredictor, PortableRng> =
            Oltp::paper(&DEVICE, goal, GapPredictor::paper(DEVICE.break_even(), &mut rng), rng)?,
        Oapp<GapPredictor, PortableRng> =
            Oapp::paper(&DEVICE, goal, GapPredictor::paper(DEVICE.break_even(), &mut rng), rng)?;

    ShadowQ("shadow-q", Steers, "dpm-rl"):
        ShadowQ = ShadowQ::new(&DEVICE, goal);
}

impl PolicySpec {
    /// One of each kind, with settings that suit `device`.
    pub fn all(device: &Device) -> Vec<Self> {
        let timeout = device.break_even();
        let mut all = Vec::from_iter(LISTED.iter().map(|listed| listed.spec.clone()));
        let timeouts = [Duration::ZERO, timeout].map(Self::Timeout);
        all.splice(1..1, timeouts.into_iter().chain([Self::NPolicy(4)]));
        all.push(Self::ShadowQForecast(MOST_PLACES));
        all.push(Self::FixedRule(FixedRule {
            timeout: Some(timeout),
            depth: device.deepest(),
            hold: (timeout * 4).max(Duration::from_micros(1)),
            batch: 4,
        }));
        all
    }

    /// Whether the policy must be given a goal.
    pub fn needs_goal(&self) -> bool {
        self.nature() >= Nature::Steers
    }

    /// Whether the policy must be granted a hold, unless requests have deadlines.
    pub fn needs_hold(&self) -> bool {
        match self {
            Self::NPolicy(2..) | Self::Controller(_) => true,
            Self::FixedRule(rule) => rule.holds(),
            _ => self.nature() == Nature::Holds,
        }
    }

    /// Whether the policy can be made with `goal`. One that needs no goal ignores it.
    pub fn accepts(&self, goal: Goal) -> bool {
        !(*self == Self::TimeoutN && is_mean(goal))
    }

    /// Whether the policy follows the traffic that it meets.
    pub(crate) fn learns(&self) -> bool {
        self.nature() >= Nature::Learns
    }

    /// Whether it learns by random trials, so that its long run depends on the seed.
    pub(crate) fn explores(&self) -> bool {
        self.nature() == Nature::Holds
    }

    /// Whether it has a governor that skips optional requests to keep a mean power.
    pub(crate) fn skips(&self) -> bool {
        self.nature() == Nature::Steers
    }

    /// The entry of a policy that takes no argument.
    pub(crate) fn listed(&self) -> Option<&'static Listed> {
        LISTED.iter().find(|listed| listed.spec == *self)
    }

    fn nature(&self) -> Nature {
        match self {
            Self::ShadowQForecast(_) => Nature::Steers,
            _ => self.listed().map_or(Nature::Fixed, |listed| listed.nature),
        }
    }
}
