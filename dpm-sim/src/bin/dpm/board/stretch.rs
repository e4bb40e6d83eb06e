//! A stretch of a board's timeline that is short enough to draw.

use super::study::Study;
use anyhow::Result;
use dpm_traits::{Duration, Instant, State};
use std::collections::VecDeque;
use std::ops::Range;

/// The changes of state on each side of the stretch's middle.
const CHANGES_EACH_SIDE: usize = 40;

pub struct Stretch {
    pub window: Range<Instant>,
    /// For each part, its states and when they last.
    pub lanes: Vec<Vec<(State, Range<Instant>)>>,
}

impl Stretch {
    /// Runs the board again, and keeps what surrounds the first use of its costliest part in the
    /// second half.
    pub fn new(study: &Study<'_>) -> Result<Self> {
        let parts = &study.outcome.parts;
        let used = (0..parts.len()).filter(|&part| parts[part].totals.served > 0);
        let costliest = used.max_by(|&a, &b| {
            parts[a]
                .totals
                .energy_j
                .total_cmp(&parts[b].totals.energy_j)
        });
        let halfway = Instant::from_micros(study.outcome.totals.duration.as_micros() / 2);

        let (mut states, mut changes) = (vec![State::Idle; parts.len()], VecDeque::new());
        let mut has_middle = false;
        study
            .scenario
            .run_with_timeline(study.goal, |at, part, state| {
                has_middle |=
                    Some(part) == costliest && at >= halfway && !matches!(state, State::Asleep(_));
                if changes.len() < 2 * CHANGES_EACH_SIDE {
                    changes.push_back((at, part, state));
                }
                if !has_middle && changes.len() > CHANGES_EACH_SIDE {
                    changes
                        .pop_front()
                        .into_iter()
                        .for_each(|(_, part, state)| states[part] = state);
                }
            })?;

        let time =
            |change: Option<&(Instant, _, _)>| change.map_or(Instant::ZERO, |change| change.0);
        let start = time(changes.front());
        let end = time(changes.back()).max(start + Duration::from_micros(1));
        let mut lanes = Vec::from_iter(states.into_iter().map(|state| vec![(state, start..end)]));
        for (at, part, state) in changes {
            if let Some((_, before)) = lanes[part].last_mut() {
                before.end = at;
            }
            lanes[part].push((state, at..end));
        }
        for lane in &mut lanes {
            lane.retain(|(_, span)| !span.is_empty());
        }
        Ok(Self {
            window: start..end,
            lanes,
        })
    }
}
