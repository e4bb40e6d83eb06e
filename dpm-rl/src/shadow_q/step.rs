//! A sleep state, seen as one step down from the state above it.
//!
//! A gap's cost splits into one term per step (Irani, Shukla and Gupta), so the time of each step
//! can be learned alone.

use super::log2::Log2;
use dpm_traits::{Context, Device, Duration};

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub depth: u8,
    /// The state that is cheapest just before this one is, or `None` for idle.
    pub above: Option<u8>,
    /// The picowatts that the step saves.
    pub saving: Log2,
    /// The microseconds in which that saving repays the step's energy.
    pub cycle: Log2,
    /// How many microseconds longer the device takes to wake for it.
    pub wake: Log2,
    /// The shortest idle period in which the step saves energy.
    pub break_even: Duration,
}

impl Step {
    #[inline(always)] // Lets a constant device be worked out by the compiler.
    pub const fn from_idle(device: &Device, depth: u8) -> Self {
        let asleep = device.sleep_state(depth).power.as_picowatts();
        let saving = device.idle_power().as_picowatts().saturating_sub(asleep);
        Self::new(device, None, depth, saving)
    }

    #[inline(always)] // As above.
    const fn new(device: &Device, above: Option<u8>, depth: u8, picowatts: u64) -> Self {
        let state = device.sleep_state(depth);
        let (energy, wake) = match above {
            Some(above) => {
                let above = device.sleep_state(above);
                (above.cycle_energy.as_picojoules(), above.wake.time)
            }
            None => (0, Duration::ZERO),
        };
        let saving = Log2::of(picowatts);
        let energy = Log2::of(state.cycle_energy.as_picojoules().saturating_sub(energy));
        Self {
            depth,
            above,
            saving,
            cycle: energy.times(Log2::OF_MILLION).over(saving),
            wake: Log2::of_micros(state.wake.time.saturating_sub(wake)),
            break_even: state.break_even,
        }
    }

    /// The step into `depth` on the lower envelope of the allowed states' costs. That state draws
    /// `picowatts`, and leaving idle costs as much more as idling for `surcharge`.
    pub fn on_envelope(cx: &Context<'_>, depth: u8, picowatts: u64, surcharge: Duration) -> Self {
        let device = cx.device();
        let from = |above: Option<u8>| {
            let drawn = above.map_or(device.idle_power().as_picowatts(), |above| {
                mean_picowatts(device, above)
            });
            Self::new(device, above, depth, drawn.saturating_sub(picowatts).max(1))
        };
        let whole = from(None);
        let (mut step, mut latest) = (whole, whole.cycle.plus(Log2::of_micros(surcharge)));
        for other in allowed(cx, depth).map(|above| from(Some(above))) {
            if other.cycle > latest {
                (step, latest) = (other, other.cycle);
            }
        }
        if step.above.is_some() {
            if !device.deepens_asleep() {
                // The device must wake to go deeper, so the step is a whole new cycle.
                let awake = Log2::of_micros(device.tail() + surcharge);
                step.cycle = whole.cycle.plus(awake) + whole.saving - step.saving;
            }
            step.break_even = step.break_even.max(step.cycle.micros());
        }
        step
    }

    /// The last step, into the allowed state down to `deepest` that draws least in the long run.
    pub fn last(cx: &Context<'_>, deepest: u8, surcharge: Duration) -> Self {
        let (device, depths) = (cx.device(), allowed(cx, deepest.saturating_add(1)).rev());
        let depth = depths.min_by_key(|&depth| mean_picowatts(device, depth));
        let depth = depth.unwrap_or(deepest);
        // Its own upkeep is charged for each sleep.
        let picowatts = device.sleep_state(depth).power.as_picowatts();
        Self::on_envelope(cx, depth, picowatts, surcharge)
    }
}

/// The states above `depth` that may be used. A maximum wait can forbid one and allow a deeper one.
fn allowed(cx: &Context<'_>, depth: u8) -> impl DoubleEndedIterator<Item = u8> {
    (0..depth).filter(|&depth| cx.allows(depth))
}

/// What the state at `depth` draws, with its upkeep.
pub fn mean_picowatts(device: &Device, depth: u8) -> u64 {
    let upkeep = device.upkeep(depth).map_or(0, |upkeep| {
        let energy = Log2::of(upkeep.energy.as_picojoules()) + Log2::OF_MILLION;
        (energy - Log2::of_micros(upkeep.every)).value()
    });
    upkeep.saturating_add(device.sleep_state(depth).power.as_picowatts())
}
