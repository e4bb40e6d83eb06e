//! The least that a gap costs beyond the power of the deepest state that is used in it.
//!
//! That is one cycle, and whatever upkeep and late wakes add. A policy can dodge those two by waking
//! in between, or by spending part of the gap in a shallower state, so each way is priced.

use dpm_traits::{Device, Duration, Transition};

pub(super) struct Surcharge {
    cycle_j: f64,
    /// What one more stay in the same gap costs, with the tail before it.
    extra_stay_j: f64,
    /// What the next shallower state, or idling, draws more.
    shallower_w: f64,
    /// The time that passes between one stay and the next, at most.
    overhead_s: f64,
    /// The period in seconds, and the joules.
    upkeep: Option<(f64, f64)>,
    /// Each length of stay, in seconds, and the joules that the wake costs more from then on.
    late: Vec<(f64, f64)>,
}

impl Surcharge {
    pub fn new(device: &Device, depth: u8) -> Self {
        let state = device.sleep_state(depth);
        let (idle_w, watts) = (device.idle_power().as_watts(), state.power.as_watts());
        let above_sleep_j =
            |way: Transition| way.energy.as_joules() - watts * way.time.as_secs_f64();
        let cheapest_wake_j = |from: Duration| {
            let later = device.late_wakes(depth).filter(|late| late.after > from);
            let wakes = later.map(|late| above_sleep_j(late.wake));
            let refresh = device
                .refresh(depth)
                .map(|refresh| above_sleep_j(refresh.wake));
            wakes
                .chain(refresh)
                .fold(above_sleep_j(device.wake_after(depth, from)), f64::min)
        };
        let wake_j = cheapest_wake_j(Duration::ZERO);
        let cycle_j = above_sleep_j(state.entry) + wake_j;
        let shallower = depth.checked_sub(1).map(|depth| device.sleep_state(depth));
        let slowest_wake = device.dearest_wake(depth).time;
        Self {
            cycle_j,
            extra_stay_j: cycle_j.max(0.0) + (idle_w - watts) * device.tail().as_secs_f64(),
            shallower_w: shallower.map_or(idle_w, |state| state.power.as_watts()) - watts,
            overhead_s: (slowest_wake + device.tail() + state.entry.time).as_secs_f64(),
            upkeep: (device.upkeep(depth))
                .map(|upkeep| (upkeep.every.as_secs_f64(), upkeep.energy.as_joules())),
            late: (device.late_wakes(depth))
                .map(|late| {
                    (
                        late.after.as_secs_f64(),
                        cheapest_wake_j(late.after) - wake_j,
                    )
                })
                .collect(),
        }
    }

    #[inline]
    pub fn least_j(&self, gap: Duration) -> f64 {
        let upkeep_j = self.upkeep.map_or(0.0, |(every_s, joules)| {
            self.cover_j(gap, every_s, joules.min(self.extra_stay_j))
        });
        let late = self.late.iter().map(|&(after_s, late_j)| {
            let dodged_j = self.cover_j(gap, after_s, self.extra_stay_j);
            dodged_j.min(late_j + upkeep_j)
        });
        self.cycle_j + late.fold(upkeep_j, f64::max)
    }

    /// The cost of covering `gap` with spans of `span_s` that cost `span_j` each but for the first,
    /// and with time in a shallower state.
    fn cover_j(&self, gap: Duration, span_s: f64, span_j: f64) -> f64 {
        let span_s = span_s + self.overhead_s;
        let rest_s = (gap.as_secs_f64() - span_s).max(0.0);
        let part_j = |time_s: f64| span_j.min(self.shallower_w * time_s);
        (rest_s / span_s).floor() * part_j(span_s) + part_j(rest_s % span_s)
    }
}
