//! The policies that C can choose, behind one type.
//!
//! The manager is compiled once, and reaches its policy through a table of functions. Firmware thus
//! links only the policies that it starts. What many never call is kept out of the table: the code
//! for new goals is found by [`Kind`], and that for snapshots is given apart.

use crate::storage::*;
use dpm_policies::{AdaptiveTimeout, AlwaysOn, FixedTimeout};
use dpm_rl::{GapPredictor, ShadowQ};
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{
    ConfigError, Context, Device, Event, Goal, Instant, Policy, PortableRng, PowerManager, Sleep,
};

/// How many sources and timers `shadow-q-forecast` keeps.
pub const DPM_MAX_TIMERS: usize = 8;

pub(crate) type Forecasting = ShadowQ<dpm_rl::Forecast<DPM_MAX_TIMERS>>;
pub(crate) type PaperOltp = dpm_rl::Oltp<GapPredictor, PortableRng>;

/// `oltp` with the paper's network, as `dpm run` makes it.
#[inline(always)] // Builds it in place.
pub(crate) fn oltp(device: &Device, goal: Goal, seed: u64) -> Result<PaperOltp, ConfigError> {
    let mut rng = PortableRng::new(seed);
    let network = GapPredictor::paper(device.break_even(), &mut rng);
    PaperOltp::new(device, goal, network, rng)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Timeout,
    AdaptiveTimeout,
    ShadowQ,
    Forecast,
    Oltp,
}

/// A policy that C can choose.
pub(crate) trait Offered: Policy + Persist + Sized + 'static {
    /// The type that C declares for it.
    type Room;
    const KIND: Kind;
    const SNAPSHOTS: &'static dpm_snapshot_code;
}

macro_rules! offer {
    ($($policy:ty: $kind:ident, $room:ty, $snapshot_bytes:expr, $snapshots:expr;)*) => {$(
        impl Offered for $policy {
            type Room = $room;
            const KIND: Kind = Kind::$kind;
            const SNAPSHOTS: &'static dpm_snapshot_code = &$snapshots;
        }
        const _: () = assert!(size_of::<$policy>() <= size_of::<$room>());
        const _: () = assert!(PowerManager::<$policy>::SNAPSHOT_BYTES <= $snapshot_bytes);
    )*};
}

offer! {
    FixedTimeout: Timeout, dpm_timeout_policy, DPM_TIMEOUT_SNAPSHOT_BYTES, dpm_timeout_snapshots;
    AdaptiveTimeout: AdaptiveTimeout, dpm_timeout_policy, DPM_TIMEOUT_SNAPSHOT_BYTES, dpm_timeout_snapshots;
    ShadowQ: ShadowQ, dpm_shadow_q_policy, DPM_SHADOW_Q_SNAPSHOT_BYTES, dpm_shadow_q_snapshots;
    Forecasting: Forecast, dpm_forecast_policy, DPM_FORECAST_SNAPSHOT_BYTES, dpm_forecast_snapshots;
    PaperOltp: Oltp, dpm_oltp_policy, DPM_OLTP_SNAPSHOT_BYTES, dpm_oltp_snapshots;
}

type SetGoal = unsafe fn(*mut (), Goal, &Context<'_>) -> Result<(), ConfigError>;

/// Each function takes the address of a policy of this kind.
struct Table {
    kind: Kind,
    sleep: unsafe fn(*mut (), &Context<'_>) -> Option<Sleep>,
    wake: unsafe fn(*mut (), &Context<'_>) -> Option<Instant>,
    on_event: unsafe fn(*mut (), Event, &Context<'_>),
    /// Only `oltp` has a timer.
    timer: Option<unsafe fn(*mut ()) -> Option<Instant>>,
    /// Only that of `oltp` is here, since any other way would link its floating point for all.
    set_goal: Option<SetGoal>,
}

impl Table {
    const fn of<P: Offered>() -> Self {
        // SAFETY: an `AnyPolicy` pairs this table with a `P`.
        unsafe {
            Self {
                kind: P::KIND,
                sleep: |it, cx| (*it.cast::<P>()).sleep(cx),
                wake: |it, cx| (*it.cast::<P>()).wake(cx),
                on_event: |it, event, cx| (*it.cast::<P>()).on_event(event, cx),
                timer: match P::KIND {
                    Kind::Oltp => Some(|it| (*it.cast::<P>()).timer()),
                    _ => None,
                },
                set_goal: match P::KIND {
                    Kind::Oltp => Some(|it, goal, cx| (*it.cast::<P>()).set_goal(goal, cx)),
                    _ => None,
                },
            }
        }
    }
}

/// [`Persist`] without its constant, which a trait object cannot have.
trait Saved {
    fn save(&self, out: &mut Writer<'_>);
    fn restore(&mut self, input: &mut Reader<'_>);
}

impl<P: Persist> Saved for P {
    fn save(&self, out: &mut Writer<'_>) {
        Persist::save(self, out);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        Persist::restore(self, input);
    }
}

/// The code that saves and restores one kind of policy.
pub struct dpm_snapshot_code(fn(&AnyPolicy) -> Option<*mut dyn Saved>);

/// For the `snapshots` of a dpm_setup.
#[unsafe(no_mangle)]
pub static dpm_timeout_snapshots: dpm_snapshot_code = dpm_snapshot_code(|policy| {
    (policy.as_saved::<FixedTimeout>()).or(policy.as_saved::<AdaptiveTimeout>())
});

/// For the `snapshots` of a dpm_setup.
#[unsafe(no_mangle)]
pub static dpm_shadow_q_snapshots: dpm_snapshot_code =
    dpm_snapshot_code(AnyPolicy::as_saved::<ShadowQ>);

/// For the `snapshots` of a dpm_setup.
#[unsafe(no_mangle)]
pub static dpm_forecast_snapshots: dpm_snapshot_code =
    dpm_snapshot_code(AnyPolicy::as_saved::<Forecasting>);

/// For the `snapshots` of a dpm_setup.
#[unsafe(no_mangle)]
pub static dpm_oltp_snapshots: dpm_snapshot_code =
    dpm_snapshot_code(AnyPolicy::as_saved::<PaperOltp>);

/// Any offered policy, in the caller's memory.
pub(crate) struct AnyPolicy {
    policy: *mut (),
    table: &'static Table,
    /// The policy's answer since its last change, which saves a call each time that the manager
    /// asks.
    timer: Option<Instant>,
    snapshots: Option<&'static dpm_snapshot_code>,
}

impl AnyPolicy {
    /// Moves `policy` into `room`, which must be left to the result for as long as that is used.
    #[inline(always)] // Builds it in place.
    pub unsafe fn new<P: Offered>(
        room: *mut P::Room,
        policy: P,
        snapshots: Option<&'static dpm_snapshot_code>,
    ) -> Self {
        let (place, timer) = (room.cast::<P>(), policy.timer());
        // SAFETY: the room is the caller's to give, and fits.
        unsafe { place.write(policy) };
        Self {
            policy: place.cast(),
            table: &const { Table::of::<P>() },
            timer,
            snapshots,
        }
    }

    /// The policy, if it is a `P`.
    pub fn downcast<P: Offered>(&self) -> Option<*mut P> {
        (self.table.kind == P::KIND).then_some(self.policy.cast())
    }

    /// The policy with its snapshot code, if it is a `P`.
    fn as_saved<P: Offered>(&self) -> Option<*mut dyn Saved> {
        Some(self.downcast::<P>()?)
    }

    /// Whether it was given the snapshot code for its kind.
    pub fn can_persist(&self) -> bool {
        self.saved().is_some()
    }

    fn note_timer(&mut self) {
        if let Some(timer) = self.table.timer {
            // SAFETY: `new` has paired the policy with its table.
            self.timer = unsafe { timer(self.policy) };
        }
    }

    fn saved(&self) -> Option<*mut dyn Saved> {
        (self.snapshots?.0)(self)
    }
}

// SAFETY, of each call: `new` has paired the policy with its table, and nothing else refers to it.
impl Policy for AnyPolicy {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        unsafe { (self.table.sleep)(self.policy, cx) }
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        unsafe { (self.table.wake)(self.policy, cx) }
    }

    #[inline]
    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        unsafe { (self.table.on_event)(self.policy, event, cx) };
        self.note_timer();
    }

    fn timer(&self) -> Option<Instant> {
        self.timer
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        unsafe {
            if let Some(learner) = self.downcast::<ShadowQ>() {
                (*learner).set_goal(goal, cx)
            } else if let Some(learner) = self.downcast::<Forecasting>() {
                (*learner).set_goal(goal, cx)
            } else if let Some(set_goal) = self.table.set_goal {
                set_goal(self.policy, goal, cx).map(|()| self.note_timer())
            } else {
                // The refusal of any policy that pursues no goal.
                AlwaysOn.set_goal(goal, cx)
            }
        }
    }
}

// SAFETY: as above.
impl Persist for AnyPolicy {
    /// The header has a bound for each policy instead.
    const MAX_BYTES: usize = 0;

    fn save(&self, out: &mut Writer<'_>) {
        if let Some(policy) = self.saved() {
            unsafe { (*policy).save(out) };
        }
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        if let Some(policy) = self.saved() {
            unsafe { (*policy).restore(input) };
            self.note_timer();
        }
    }
}
