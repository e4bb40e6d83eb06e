//! A governor in the manner of Linux's `teo`.

use dpm_traits::snapshot::{Persist, Reader, Writer, max_bytes};
use dpm_traits::{
    Context, Device, Duration, Event, Instant, MAX_SLEEP_STATES, Policy, Sleep, State,
};
use serde::{Deserialize, Serialize};

/// The score of one idle time.
const POINTS: u16 = 1024;

/// Recent idle times that were long enough for one state, and for no deeper one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Tally {
    /// Those that lasted as long as was announced.
    as_announced: u16,
    /// Those that had been announced as long enough for a deeper state.
    cut_short: u16,
}

impl Tally {
    const NONE: Self = Self {
        as_announced: 0,
        cut_short: 0,
    };

    /// Keeps seven eighths, so that no score exceeds that of eight idle times by much.
    fn fade(&mut self) {
        let kept = |score: u16| score - score / 8;
        (self.as_announced, self.cut_short) = (kept(self.as_announced), kept(self.cut_short));
    }
}

/// Picks a state at the start of each idle time, from a decaying histogram of recent ones.
///
/// The method is that of Rafael J. Wysocki's timer events oriented (`teo`) idle governor in Linux, as
/// revised in 2021. So are both constants: an idle time scores 1,024, and each takes an eighth off
/// all scores. Here staying awake is the shallowest state, a state pays after its break-even time,
/// and the [announced event](dpm_traits::PowerManager::expect) stands for the next timer.
///
/// 1. It hopes for the deepest state that pays off before the announced event.
/// 2. If more idle times were cut short of that state than reached it, it takes the deepest
///    state that over half of those cut short would have paid for.
///
/// In place of the scheduler's tick, an idle time of twice the deepest break-even time sends the
/// device to its deepest state, if it can get there without a wake. The governor's check of the few
/// most recent idle times is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Histogram {
    /// Awake, then each sleep state.
    tallies: [Tally; MAX_SLEEP_STATES + 1],
}

/// The deepest state that an idle time of `idle` pays for, counting awake as 0.
fn level_of(device: &Device, idle: Duration) -> usize {
    let paid = device
        .sleep_states()
        .iter()
        .rposition(|state| state.break_even <= idle);
    paid.map_or(0, |depth| depth + 1)
}

/// The level of the time from `start` to the announced event; without one, the deepest.
fn announced_level(cx: &Context<'_>, start: Instant) -> usize {
    let event = cx.last_expected();
    level_of(
        cx.device(),
        if event > start {
            event - start
        } else {
            Duration::MAX
        },
    )
}

impl Histogram {
    /// An empty histogram, with which it sleeps at once and deeply.
    pub const fn new() -> Self {
        Self {
            tallies: [Tally::NONE; MAX_SLEEP_STATES + 1],
        }
    }

    fn choose(&self, hoped: usize) -> usize {
        let (shallower, deeper) = self.tallies.split_at(hoped.min(MAX_SLEEP_STATES));
        let reached: u32 = deeper
            .iter()
            .map(|tally| u32::from(tally.as_announced) + u32::from(tally.cut_short))
            .sum();
        let cut_short: u32 = shallower
            .iter()
            .map(|tally| u32::from(tally.cut_short))
            .sum();
        if cut_short <= reached {
            return hoped;
        }
        let mut paid = 0;
        let majority = shallower.iter().rposition(|tally| {
            paid += u32::from(tally.cut_short);
            2 * paid > cut_short
        });
        majority.unwrap_or(0)
    }
}

impl Policy for Histogram {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let (device, start) = (cx.device(), cx.since());
        Some(
            match self.choose(announced_level(cx, start)).checked_sub(1) {
                Some(depth) if cx.state() == State::Idle => Sleep {
                    at: start,
                    depth: depth as u8,
                },
                _ => Sleep {
                    at: start + device.break_even() * 2,
                    depth: device.deepest(),
                },
            },
        )
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        let Event::Arrival {
            idle: Some(idle), ..
        } = event
        else {
            return;
        };
        if idle.is_zero() {
            return;
        }
        let lasted = level_of(cx.device(), idle);
        let announced = announced_level(cx, cx.now() - idle);
        self.tallies.iter_mut().for_each(Tally::fade);
        if let Some(tally) = self.tallies.get_mut(lasted.min(announced)) {
            let score = if lasted < announced {
                &mut tally.cut_short
            } else {
                &mut tally.as_announced
            };
            *score = score.saturating_add(POINTS);
        }
    }
}

impl Persist for Histogram {
    const MAX_BYTES: usize = max_bytes::<Self>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("histogram 1");
        out.state(&self.tallies);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.tallies);
    }
}
