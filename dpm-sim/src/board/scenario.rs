//! A board with its traffic.

use super::description::Board;
use super::harvest;
use super::outcome::BoardOutcome;
use super::simulation::{Simulation, Watcher};
use super::traffic::Traffic;
use crate::device::Description;
use crate::sim::Timeline;
use crate::text::{listed, printable, quoted};
use crate::{PolicyError, PolicySpec, Scenario, Trace};
use dpm_runtime::Budget;
use dpm_traits::{
    Activity, ConfigError, Duration, Goal, Instant, Limits, Power, Share, State, Target, checked,
};
use std::sync::Arc;

/// The least energy that the limits and deadlines allow.
pub(super) const THRIFT: Goal = checked!(Goal::price(0.0));

/// Why a board cannot be run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BoardError {
    /// The trace names a part that the board does not have.
    #[error("the board has no part {}", quoted(.0))]
    UnknownPart(String),
    /// The request at this index names no part, and the board has several.
    #[error("request {} does not say which part it is for", .0 + 1)]
    NoPart(usize),
    /// The trace names an activity that its part does not have.
    #[error("{} has no activity {}; {}", printable(.part), quoted(.activity), .known)]
    UnknownActivity {
        /// The part's name.
        part: String,
        /// The name in the trace.
        activity: String,
        /// What it does have, in words.
        known: String,
    },
    /// The traffic cannot repeat, since its period is zero or shorter than its span.
    #[error(
        "the traffic cannot go on unless it is given a --duration, of at least its span of {0}"
    )]
    Period(Duration),
    /// The policy of the part with this name cannot be made.
    #[error("{}: {}", printable(.0), .1)]
    Policy(String, PolicyError),
    /// The goal is not one for a board, or a rail's figures are out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// Everything about a board's run but the goal.
///
/// Every part starts idle at the first arrival, and is counted until the last request of any part
/// has been served. With a harvest, the run lasts as long as that does, and the traffic repeats.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BoardScenario {
    /// The limits of every part, but for those that the board file sets.
    pub limits: Limits,
    /// Whether each part's gaps are one caller's pauses between an answer and its next request.
    pub blocking: bool,
    /// Seeds the policies that explore.
    pub seed: u64,
    /// The share of optional requests to serve, if that is fixed and not the governor's to choose.
    pub optional_share: Option<f64>,
    pub(super) board: Board,
    pub(super) traffic: Vec<Arc<Traffic>>,
    span: Duration,
    pub(super) period: Duration,
}

impl BoardScenario {
    /// Hands each request of `trace` to the part that it names.
    ///
    /// # Errors
    /// If a request names a part or an activity that the board lacks, or no part on a board that has
    /// several.
    pub fn new(board: Board, trace: &Trace) -> Result<Self, BoardError> {
        let place = |name: &String| {
            let place = board.parts.iter().position(|part| part.name == *name);
            (place.or(board.is_device.then_some(0)))
                .ok_or_else(|| BoardError::UnknownPart(name.clone()))
        };
        let places: Result<Vec<_>, _> = trace.part_names().iter().map(place).collect();
        let (places, mut indices) = (places?, vec![Vec::new(); board.parts.len()]);
        let traces = if board.parts.len() == 1 {
            vec![(trace.clone(), Instant::ZERO)]
        } else {
            for index in 0..trace.len() {
                let part = trace.part(index).ok_or(BoardError::NoPart(index))?;
                indices[places[usize::from(part)]].push(index);
            }
            let own = |indices: Vec<usize>| {
                let first = indices.first().map(|&index| trace.arrivals()[index]);
                (trace.select(indices), first.unwrap_or_default())
            };
            indices.into_iter().map(own).collect()
        };
        let traffic = (board.parts.iter().zip(traces)).map(|(part, (trace, first))| {
            let trace = with_activities(trace, &part.name, &part.description.activity_names)?;
            Ok((trace, first - Instant::ZERO))
        });
        let traffic = traffic.collect::<Result<_, BoardError>>()?;
        Ok(Self::assemble(board, traffic, trace))
    }

    /// The board of one part that `scenario` is.
    pub(crate) fn of(scenario: &Scenario<'_>, seed: u64) -> Self {
        let description = Description {
            name: String::new(),
            device: *scenario.device,
            state_names: Vec::new(),
            activity_names: Vec::new(),
            capacity: scenario.capacity,
            supply_v: None,
        };
        let traffic = vec![(scenario.trace.clone(), Duration::ZERO)];
        let board = Self::assemble(Board::of_device(description), traffic, scenario.trace);
        let period = scenario.period.unwrap_or(board.period);
        Self {
            limits: scenario.limits,
            blocking: scenario.blocking,
            seed,
            period: period.max(board.span).max(Duration::from_micros(1)),
            ..board
        }
    }

    fn assemble(board: Board, traffic: Vec<(Trace, Duration)>, whole: &Trace) -> Self {
        let span = whole.duration();
        let mean_gap = span.as_micros() / (whole.len().max(2) - 1) as u64;
        let traffic = traffic
            .into_iter()
            .map(|(trace, delay)| Traffic { trace, delay });
        Self {
            limits: Limits::new(),
            blocking: false,
            seed: 0,
            optional_share: None,
            board,
            traffic: traffic.map(Arc::new).collect(),
            span,
            period: span + Duration::from_micros(mean_gap),
        }
    }

    /// The board.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The time after which the traffic repeats: by default, its span plus its mean gap.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// The same, with traffic that repeats after `period`.
    ///
    /// # Errors
    /// If that is zero, or shorter than the time from the first request to the last.
    pub fn with_period(self, period: Duration) -> Result<Self, BoardError> {
        match period.is_zero() || period < self.span {
            true => Err(BoardError::Period(self.span)),
            false => Ok(Self { period, ..self }),
        }
    }

    /// The same, with `policy` on every part.
    #[must_use]
    pub fn with_policy(mut self, policy: &PolicySpec) -> Self {
        for part in &mut self.board.parts {
            (part.policy, part.names_policy) = (policy.clone(), true);
        }
        self
    }

    /// The part at `index` on its own, with its limits and its requests.
    ///
    /// # Panics
    /// If there is no such part.
    pub fn part(&self, index: usize) -> Scenario<'_> {
        let part = &self.board.parts[index];
        let mut scenario = Scenario::new(&part.description.device, &self.traffic[index].trace);
        scenario.limits = self.limits_of(index);
        scenario.capacity = part.description.capacity;
        scenario.blocking = self.blocking;
        scenario.period = Some(self.period);
        scenario
    }

    /// Whether any request may be skipped.
    pub fn has_optional(&self) -> bool {
        (self.traffic.iter()).any(|traffic| traffic.trace.has_optional())
    }

    /// A part's wait includes its rail's, so a rail gets what each part on it has left of its own.
    fn limits_of(&self, index: usize) -> Limits {
        let left = |child: usize| {
            let (limits, device) = (
                self.limits_of(child),
                &self.board.parts[child].description.device,
            );
            // After its rail has slept, it wakes cold whichever state it chose.
            Some(limits.max_wait()? - device.cold_wake().time)
        };
        let limits = self.board.parts[index].limits.over(self.limits);
        let waits = self.board.parts_on(index).filter_map(left);
        limits.with_max_wait(waits.chain(limits.max_wait()).min())
    }

    /// A scenario of the parts at these places alone, in rising order and with all their rails.
    pub(super) fn only(&self, places: &[usize]) -> Self {
        let moved = |&index: &usize| {
            let mut part = self.board.parts[index].clone();
            part.rail = part.rail.and_then(|rail| places.binary_search(&rail).ok());
            (part, self.traffic[index].clone())
        };
        let mut only = self.clone();
        (only.board.parts, only.traffic) = places.iter().map(moved).unzip();
        only
    }

    /// Runs one pass. The goal is a price for all parts, or a mean power for the whole board, which a
    /// [`Budget`] keeps by moving that price. With a harvest and no mean, the budget follows the charge.
    ///
    /// # Errors
    /// If the goal is of another kind, or a part's policy cannot be made.
    pub fn run(&self, goal: Option<Goal>) -> Result<BoardOutcome, BoardError> {
        if !self.board.is_device || self.optional_share.is_some() {
            return self.run_watched(goal, false, &mut |_, _, _| {});
        }
        // With no rail and no budget, the manager's own totals are the same, and quicker to get.
        let outcome = self.part(0).run(&mut *self.policy(0, &self.part(0), goal)?);
        Ok(BoardOutcome::new(vec![outcome], None, 0.0))
    }

    /// As [`run`](Self::run), and calls `on_change` with each new state and the place of its part,
    /// in order of time. Every part is also reported at the start and at the end.
    ///
    /// A state that lasts no time is left out, unless it is a transition.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn run_with_timeline(
        &self,
        goal: Option<Goal>,
        on_change: impl FnMut(Instant, usize, State),
    ) -> Result<BoardOutcome, BoardError> {
        let mut timeline = Timeline::new(self.board.parts.len(), self.board.is_device, on_change);
        let mut record = |at, part, state| timeline.change(at, part, state);
        let outcome = self.run_watched(goal, false, &mut record)?;
        timeline.finish(Instant::ZERO + outcome.totals.duration);
        Ok(outcome)
    }

    pub(super) fn run_watched(
        &self,
        goal: Option<Goal>,
        stops_when_dark: bool,
        watcher: Watcher<'_>,
    ) -> Result<BoardOutcome, BoardError> {
        let board = &self.board;
        let supply = board.battery.zip(board.harvest.as_ref());
        let goal = goal.or(supply.map(|_| THRIFT));
        let budget = goal.map(|goal| self.budget(goal)).transpose()?.flatten();
        let first = goal.map(|goal| self.first_goal(goal));
        self.simulate(first, budget, supply.is_some(), watcher, |simulation| {
            let store = supply.map(|(battery, harvest)| {
                let supply = (battery, harvest, board.baseline_w);
                harvest::run(simulation, supply, stops_when_dark)
            });
            if store.is_none() {
                simulation.run_out();
            }
            BoardOutcome::new(simulation.outcomes(), store, board.baseline_w)
        })
    }

    /// Makes each policy with `goal`, and hands the simulation to `drive`.
    pub(super) fn simulate<T>(
        &self,
        goal: Option<Goal>,
        budget: Option<Budget>,
        repeats: bool,
        watcher: Watcher<'_>,
        drive: impl FnOnce(&mut Simulation<'_>) -> T,
    ) -> Result<T, BoardError> {
        let has_requests = self.traffic.iter().any(|traffic| !traffic.trace.is_empty());
        if repeats && has_requests && self.period.is_zero() {
            return Err(BoardError::Period(self.span));
        }
        let indices = 0..self.board.parts.len();
        let devices = (indices.clone()).map(|index| self.board.managed_device(index));
        let devices = devices.collect::<Result<Vec<_>, _>>()?;
        let managed = |index: usize| {
            let mut scenario = self.part(index);
            scenario.device = &devices[index].device;
            scenario
        };
        let policies = indices.map(|index| self.policy(index, &managed(index), goal));
        let mut policies = policies.collect::<Result<Vec<_>, _>>()?;
        let rigs = policies.iter_mut().enumerate().map(|(index, policy)| {
            let (mut rig, traffic) = (managed(index).rig(&mut **policy as _), &self.traffic[index]);
            rig.caller
                .schedule(traffic.delay, repeats.then_some(self.period));
            if let Some(share) = self.optional_share {
                (rig.manager_mut())
                    .set_optional_share(Instant::ZERO, Share::from_fraction(share as f32));
            }
            rig
        });
        let (rigs, watcher) = (rigs.collect(), &mut |at, part, state| {
            watcher(at, part, state)
        });
        Ok(drive(&mut Simulation::new(
            &self.board,
            rigs,
            budget,
            watcher,
        )))
    }

    fn policy(
        &self,
        index: usize,
        scenario: &Scenario<'_>,
        goal: Option<Goal>,
    ) -> Result<Box<dyn dpm_traits::Policy + Send>, BoardError> {
        let part = &self.board.parts[index];
        let built = part.policy.build(scenario, goal, self.seed);
        built.map_err(|error| BoardError::Policy(part.name.clone(), error))
    }

    /// The goal that each policy is made with: a board's parts know only a price.
    pub(crate) fn first_goal(&self, goal: Goal) -> Goal {
        match self.board.is_device || matches!(goal.target(), Target::Price(_)) {
            true => goal,
            false => THRIFT,
        }
    }

    /// The governor that `goal` needs, unless it would have nothing to decide.
    pub(crate) fn budget(&self, goal: Goal) -> Result<Option<Budget>, ConfigError> {
        if self.board.is_device {
            return Ok(None);
        }
        let budget = Budget::new(goal)?.with_baseline(self.baseline());
        let has_ledger = self.board.harvest.is_some() || goal != self.first_goal(goal);
        let is_heeded = self.steers() || self.has_optional();
        Ok((has_ledger && is_heeded && self.optional_share.is_none()).then_some(budget))
    }

    /// Whether any part's policy heeds a price.
    pub(super) fn steers(&self) -> bool {
        self.board.parts.iter().any(|part| part.policy.needs_goal())
    }

    pub(crate) fn baseline(&self) -> Power {
        Power::from_picowatts((self.board.baseline_w * 1e12).round() as u64)
    }
}

/// Gives each request the activity that it names, or numbers, among those of `part`.
fn with_activities(trace: Trace, part: &str, names: &[String]) -> Result<Trace, BoardError> {
    if trace.activity_names().is_empty() {
        return Ok(trace);
    }
    let mut unknown = None;
    let trace = trace.with_activities(|_, name| {
        let place = (names.iter().position(|own| own == name)).or(name.parse().ok());
        let activity = (place.filter(|&place| place < names.len()))
            .and_then(|place| Activity::new(place as u8));
        unknown = unknown.take().or(activity.is_none().then(|| name.into()));
        activity
    });
    let Some(activity) = unknown else {
        return Ok(trace);
    };
    Err(BoardError::UnknownActivity {
        part: part.into(),
        activity,
        known: match names {
            [] => "its device file has no [activities.NAME]".into(),
            _ => format!("it has {}", listed(names.iter().map(quoted))),
        },
    })
}
