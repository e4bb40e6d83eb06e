//! What a device's states and times are called in output.

use dpm_sim::device::Description;
use dpm_traits::{Instant, State};
use std::fmt;

/// Seconds to the microsecond, as in a CSV file.
pub struct Timestamp(pub Instant);

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let micros = self.0.as_micros();
        write!(f, "{}.{:06}", micros / 1_000_000, micros % 1_000_000)
    }
}

fn kind(state: State) -> &'static str {
    match state {
        State::Idle => "idle",
        State::Busy => "busy",
        State::Entering(_) => "entering",
        State::Asleep(_) => "asleep",
        State::Waking(_) => "waking",
    }
}

/// Names the sleep state where the device has several.
pub fn label(description: &Description, state: State) -> String {
    match state {
        State::Entering(depth) | State::Asleep(depth) | State::Waking(depth)
            if description.device.deepest() > 0 =>
        {
            format!(
                "{}:{}",
                kind(state),
                description.state_names[usize::from(depth)]
            )
        }
        _ => kind(state).into(),
    }
}

/// Transitions are totalled over all depths, so they carry no name.
pub fn total_label(description: &Description, state: State) -> String {
    if let State::Asleep(_) = state {
        label(description, state)
    } else {
        kind(state).into()
    }
}
