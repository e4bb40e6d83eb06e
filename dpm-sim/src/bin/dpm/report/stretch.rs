//! A stretch of a timeline that is short enough to draw.

use super::replay::{Replay, window};
use crate::page::chart::{PALETTE, state_style};
use crate::study::Study;
use anyhow::Result;
use dpm_traits::{Duration, Instant, State};
use plotters::style::RGBColor;
use std::collections::VecDeque;
use std::ops::Range;

/// The changes of state on each side of the middle of a board's stretch.
const CHANGES_EACH_SIDE: usize = 40;

/// A name, and when each colour lasts.
type Lane = (String, Vec<(Range<Instant>, RGBColor)>);

pub struct Stretch {
    pub window: Range<Instant>,
    pub lanes: Vec<Lane>,
    /// What the colours mean.
    pub keys: Vec<(String, RGBColor)>,
}

/// Parts differ in their sleep states, so all of those share a pale colour, against which work shows.
pub fn part_style(study: &Study, state: State) -> (String, RGBColor) {
    match state {
        State::Asleep(_) => ("asleep".into(), RGBColor(200, 225, 242)),
        _ => state_style(state, &study.board().parts[0].description),
    }
}

/// As much of a name as is sure to fit beside a plot.
pub fn short(name: &str) -> String {
    match name.char_indices().nth(14) {
        Some(_) => format!("{name:.13}…"),
        None => name.into(),
    }
}

/// A lane for the requests, and one for each policy.
pub fn of_replays(study: &Study, replays: &[Replay]) -> Stretch {
    let scenario = study.scenario.part(0);
    let window = window(&scenario);
    let style = |state| state_style(state, &study.board().parts[0].description);
    let arrivals = scenario
        .trace
        .arrivals()
        .iter()
        .filter(|at| window.contains(at));
    let mut requests = Vec::from_iter(arrivals.map(|&at| (at..at, PALETTE[6])));
    requests
        .dedup_by(|next, kept| (next.0.start - kept.0.start) * 1_000 < window.end - window.start);
    // A caller that blocks sends at other times under each policy.
    let mut lanes = Vec::from_iter((!scenario.blocking).then(|| ("requests".into(), requests)));
    lanes.extend(replays.iter().map(|replay| {
        let states = replay
            .states
            .iter()
            .map(|(state, span)| (span.clone(), style(*state).1));
        (replay.name.clone(), states.collect())
    }));
    let states = study.outcome.parts[0].states.iter();
    Stretch {
        window,
        lanes,
        keys: states.map(|total| style(total.state)).collect(),
    }
}

/// Runs the board again, and keeps what surrounds the first use of its costliest part in the
/// second half.
pub fn of_board(study: &Study) -> Result<Stretch> {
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

    let time = |change: Option<&(Instant, _, _)>| change.map_or(Instant::ZERO, |change| change.0);
    let start = time(changes.front());
    let end = time(changes.back()).max(start + Duration::from_micros(1));
    let mut lanes = Vec::from_iter(states.into_iter().map(|state| vec![(state, start..end)]));
    for (at, part, state) in changes {
        if let Some((_, before)) = lanes[part].last_mut() {
            before.end = at;
        }
        lanes[part].push((state, at..end));
    }
    let lane = |(part, lane): (&dpm_sim::board::Part, Vec<(State, Range<Instant>)>)| {
        let shown = lane.into_iter().filter(|(_, span)| !span.is_empty());
        let bars = shown.map(|(state, span)| (span, part_style(study, state).1));
        (short(&part.name), bars.collect())
    };
    let states = [
        State::Busy,
        State::Idle,
        State::Entering(0),
        State::Asleep(0),
        State::Waking(0),
    ];
    Ok(Stretch {
        window: start..end,
        lanes: study.board().parts.iter().zip(lanes).map(lane).collect(),
        keys: states.map(|state| part_style(study, state)).into(),
    })
}
