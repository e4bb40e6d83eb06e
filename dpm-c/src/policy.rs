//! The policies that C can choose, behind one type, so that the manager is compiled once.

use crate::status::dpm_status::{self, *};
use crate::storage::*;
use core::ptr::NonNull;
use dpm_policies::{AdaptiveTimeout, FixedTimeout};
use dpm_rl::{GapPredictor, ShadowQ};
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{
    ConfigError, Context, Device, Event, Goal, Instant, Policy, PortableRng, PowerManager, Share,
    Sleep,
};

/// How many sources and timers `shadow-q-forecast` keeps.
pub const DPM_MAX_TIMERS: usize = 8;

pub(crate) type Manager = PowerManager<AnyPolicy>;
pub(crate) type Forecasting = ShadowQ<dpm_rl::Forecast<DPM_MAX_TIMERS>>;
pub(crate) type PaperOltp = dpm_rl::Oltp<GapPredictor, PortableRng>;

/// `oltp` with the paper's network, as `dpm run` makes it.
pub(crate) fn oltp(device: &Device, goal: Goal, seed: u64) -> Result<PaperOltp, ConfigError> {
    let mut rng = PortableRng::new(seed);
    let network = GapPredictor::paper(device.break_even(), &mut rng);
    PaperOltp::new(device, goal, network, rng)
}

/// A policy that C can choose.
pub(crate) trait Offered: Policy + Persist + Sized + 'static {
    /// The type that C declares for it.
    type Storage;
    /// Tells it from the others.
    const NUMBER: u8;
    const SNAPSHOTS: &'static dpm_snapshot_code;
}

macro_rules! offer {
    ($($number:literal $policy:ty: $storage:ty, $snapshot_bytes:expr, $snapshots:expr;)*) => {$(
        impl Offered for $policy {
            type Storage = $storage;
            const NUMBER: u8 = $number;
            const SNAPSHOTS: &'static dpm_snapshot_code = &$snapshots;
        }
        const _: Fits = [(); aligned_shortfall::<Claimed<$policy>, $storage>()];
        const _: Fits = [(); PowerManager::<$policy>::SNAPSHOT_BYTES.saturating_sub($snapshot_bytes)];
    )*};
}

offer! {
    0 FixedTimeout: dpm_timeout_policy, DPM_TIMEOUT_SNAPSHOT_BYTES, dpm_timeout_snapshots;
    1 AdaptiveTimeout: dpm_timeout_policy, DPM_TIMEOUT_SNAPSHOT_BYTES, dpm_timeout_snapshots;
    2 ShadowQ: dpm_shadow_q_policy, DPM_SHADOW_Q_SNAPSHOT_BYTES, dpm_shadow_q_snapshots;
    3 Forecasting: dpm_forecast_policy, DPM_FORECAST_SNAPSHOT_BYTES, dpm_forecast_snapshots;
    4 PaperOltp: dpm_oltp_policy, DPM_OLTP_SNAPSHOT_BYTES, dpm_oltp_snapshots;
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
pub struct dpm_snapshot_code(fn(&AnyPolicy) -> Option<NonNull<dyn Saved>>);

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

/// A policy in the caller's memory, with the address of its manager.
#[repr(C)]
struct Claimed<P> {
    owner: usize,
    /// Mixes the two addresses, so that memory which is blank, stale or copied is not taken for a claim.
    seal: usize,
    policy: P,
}

impl<P> Claimed<P> {
    fn seal(place: *mut Self, owner: usize) -> usize {
        !(place.addr().rotate_left(16) ^ owner)
    }
}

/// Any offered policy.
pub(crate) struct AnyPolicy {
    policy: NonNull<dyn Policy>,
    number: u8,
    snapshots: Option<&'static dpm_snapshot_code>,
}

impl AnyPolicy {
    /// Makes a policy in `storage`, unless that is the memory of a manager other than `owner`.
    pub unsafe fn new<P: Offered>(
        storage: *mut P::Storage,
        owner: *mut dpm_manager,
        make: impl FnOnce() -> Result<P, dpm_status>,
        snapshots: Option<&'static dpm_snapshot_code>,
    ) -> Result<Self, dpm_status> {
        let (place, owner) = (aligned::<Claimed<P>, _>(storage), owner.addr());
        // SAFETY: the storage is valid if it is not null, is the caller's to give, and fits.
        unsafe {
            let &[other, seal] = place
                .cast::<[usize; 2]>()
                .as_ref()
                .ok_or(DPM_ERROR_ARGUMENT)?;
            if other != owner && seal == Claimed::seal(place, other) {
                return Err(DPM_ERROR_IN_USE);
            }
            (&raw mut (*place).policy).write(make()?);
            ((*place).owner, (*place).seal) = (owner, Claimed::seal(place, owner));
            Ok(Self {
                policy: NonNull::new_unchecked(&raw mut (*place).policy),
                number: P::NUMBER,
                snapshots,
            })
        }
    }

    /// The policy, if it is a `P`.
    pub fn downcast<P: Offered>(&self) -> Option<NonNull<P>> {
        (self.number == P::NUMBER).then_some(self.policy.cast())
    }

    /// Whether it was given the snapshot code for its kind.
    pub fn can_persist(&self) -> bool {
        self.saved().is_some()
    }

    fn as_saved<P: Offered>(&self) -> Option<NonNull<dyn Saved>> {
        Some(self.downcast::<P>()?)
    }

    fn saved(&self) -> Option<NonNull<dyn Saved>> {
        (self.snapshots?.0)(self)
    }
}

// SAFETY, of each call: `new` has put the policy there, and nothing else refers to it.
impl Policy for AnyPolicy {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        unsafe { self.policy.as_ref() }.sleep(cx)
    }

    fn wake(&self, cx: &Context<'_>) -> Option<Instant> {
        unsafe { self.policy.as_ref() }.wake(cx)
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        unsafe { self.policy.as_mut() }.on_event(event, cx);
    }

    fn timer(&self) -> Option<Instant> {
        unsafe { self.policy.as_ref() }.timer()
    }

    fn optional_share(&self, cx: &Context<'_>) -> Share {
        unsafe { self.policy.as_ref() }.optional_share(cx)
    }

    fn set_goal(&mut self, goal: Goal, cx: &Context<'_>) -> Result<(), ConfigError> {
        unsafe { self.policy.as_mut() }.set_goal(goal, cx)
    }
}

// SAFETY: as above.
impl Persist for AnyPolicy {
    /// The header has a bound for each policy instead.
    const MAX_BYTES: usize = 0;

    fn save(&self, out: &mut Writer<'_>) {
        if let Some(policy) = self.saved() {
            unsafe { policy.as_ref() }.save(out);
        }
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        if let Some(mut policy) = self.saved() {
            unsafe { policy.as_mut() }.restore(input);
        }
    }
}
