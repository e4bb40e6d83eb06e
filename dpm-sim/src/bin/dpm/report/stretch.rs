//! A stretch of a timeline that is short enough to draw.

use crate::page::chart::{PALETTE, state_style};
use crate::study::Study;
use anyhow::Result;
use dpm_sim::PolicySpec;
use dpm_sim::board::BoardScenario;
use dpm_traits::{Duration, Instant, State};
use plotters::style::RGBColor;
use std::collections::VecDeque;
use std::ops::Range;

/// The changes of state on each side of its middle.
const CHANGES_EACH_SIDE: usize = 40;
/// More than a plot has pixels.
const MOST_BARS: usize = 2_000;

/// When each colour lasts.
type Bars = Vec<(Range<Instant>, RGBColor)>;

pub struct Stretch {
    pub window: Range<Instant>,
    pub lanes: Vec<(String, Bars)>,
    /// What the colours mean.
    pub keys: Vec<(String, RGBColor)>,
}

/// A board's parts differ in their sleep states, so all of those share a pale colour, against which
/// work shows.
pub fn style(study: &Study, state: State) -> (String, RGBColor) {
    match state {
        State::Asleep(_) if !study.board().is_device() => {
            ("asleep".into(), RGBColor(200, 225, 242))
        }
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

/// A lane for each part of a board. For a device, one for its requests and one for each of `rivals`.
pub fn of(study: &Study, rivals: &[(String, PolicySpec)]) -> Result<Stretch> {
    let (window, mut lanes) = (window(study)?, Vec::new());
    if !study.board().is_device() {
        let names = study.board().parts.iter().map(|part| short(&part.name));
        lanes.extend(names.zip(bars(study, &study.scenario, &window)?));
    } else if !study.scenario.blocking {
        // A caller that blocks sends at other times under each policy.
        let arrivals = study.input.trace.arrivals().iter();
        let shown = arrivals.filter(|at| window.contains(at));
        let mut requests = Vec::from_iter(shown.map(|&at| (at..at, PALETTE[6])));
        let span = window.end - window.start;
        requests.dedup_by(|next, kept| (next.0.start - kept.0.start) * 1_000 < span);
        lanes.push(("requests".into(), requests));
    }
    for (name, policy) in rivals {
        let scenario = study.scenario.clone().with_policy(policy);
        lanes.push((name.clone(), bars(study, &scenario, &window)?.remove(0)));
    }
    let states = study.outcome.parts[0].states.iter();
    let mut keys = Vec::from_iter(states.map(|total| style(study, total.state)));
    keys.dedup();
    Ok(Stretch {
        window,
        lanes,
        keys,
    })
}

/// What surrounds the first use of the costliest part in the second half of the run.
fn window(study: &Study) -> Result<Range<Instant>> {
    let parts = study.outcome.parts.iter().map(|part| part.totals);
    let used = (0..).zip(parts).filter(|(_, totals)| totals.served > 0);
    let costliest = used.max_by(|a, b| a.1.energy_j.total_cmp(&b.1.energy_j));
    let halfway = Instant::from_micros(study.outcome.totals.duration.as_micros() / 2);
    let (mut times, mut has_middle) = (VecDeque::new(), false);
    let record = |at, part, state| {
        let is_costliest = costliest.is_some_and(|(index, _)| index == part);
        has_middle |= is_costliest && at >= halfway && !matches!(state, State::Asleep(_));
        times.extend((times.len() < 2 * CHANGES_EACH_SIDE).then_some(at));
        if !has_middle && times.len() > CHANGES_EACH_SIDE {
            times.pop_front();
        }
    };
    study.scenario.run_with_timeline(study.goal, record)?;
    let [start, end] = [times.front(), times.back()].map(|at| at.copied().unwrap_or_default());
    Ok(start..end.max(start + Duration::from_micros(1)))
}

/// Each part's states within `window`.
fn bars(study: &Study, scenario: &BoardScenario, window: &Range<Instant>) -> Result<Vec<Bars>> {
    let mut lanes = vec![(Instant::ZERO, State::Idle, Bars::new()); study.board().parts.len()];
    scenario.run_with_timeline(study.goal, |at, part, next| {
        let (since, state, bars) = &mut lanes[part];
        let shown = window.start.max(*since)..window.end.min(at);
        if !shown.is_empty() && bars.len() < MOST_BARS {
            bars.push((shown, style(study, *state).1));
        }
        (*since, *state) = (at, next);
    })?;
    Ok(lanes.into_iter().map(|(_, _, bars)| bars).collect())
}
