//! A board with its traffic.

use super::description::Board;
use super::outcome::BoardOutcome;
use super::simulation::Simulation;
use super::timeline::Timeline;
use crate::text::{printable, quoted};
use crate::{PolicyError, PolicySpec, Scenario, Trace};
use dpm_runtime::Budget;
use dpm_traits::{ConfigError, Duration, Goal, Instant, Limits, Power, State, Target, checked};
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
    /// The policy of the part with this name cannot be made.
    #[error("{}: {}", printable(.0), .1)]
    Policy(String, PolicyError),
    /// The goal is not one for a board, or a rail's figures are out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// The requests for one part.
#[derive(Debug)]
pub(super) struct Traffic {
    pub trace: Trace,
    /// The time from the board's first request to this part's.
    pub delay: Duration,
}

/// Everything about a board's run but the goal.
///
/// Every part starts idle at the first arrival, and is counted until the last request of any part
/// has been served.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BoardScenario {
    /// The limits of every part, but for those that the board file sets.
    pub limits: Limits,
    /// Whether each part's gaps are one caller's pauses between an answer and its next request.
    pub blocking: bool,
    /// Seeds the policies that explore.
    pub seed: u64,
    pub(super) board: Board,
    pub(super) traffic: Vec<Arc<Traffic>>,
}

impl BoardScenario {
    /// Hands each request of `trace` to the part that it names.
    ///
    /// # Errors
    /// If a request names a part that the board lacks, or none on a board that has several.
    pub fn new(board: Board, trace: &Trace) -> Result<Self, BoardError> {
        let place = |name: &String| {
            let place = board.parts.iter().position(|part| part.name == *name);
            place.ok_or_else(|| BoardError::UnknownPart(name.clone()))
        };
        let places: Vec<_> = trace
            .part_names()
            .iter()
            .map(place)
            .collect::<Result<_, _>>()?;
        let mut indices = vec![Vec::new(); board.parts.len()];
        for index in 0..trace.len() {
            let place = match trace.part(index) {
                Some(part) => places[usize::from(part)],
                None if board.parts.len() == 1 => 0,
                None => return Err(BoardError::NoPart(index)),
            };
            indices[place].push(index);
        }
        let traffic = |indices: Vec<usize>| {
            let first = indices.first().map(|&index| trace.arrivals()[index]);
            Arc::new(Traffic {
                delay: first.unwrap_or_default() - Instant::ZERO,
                trace: trace.select(indices),
            })
        };
        Ok(Self {
            limits: Limits::new(),
            blocking: false,
            seed: 0,
            board,
            traffic: indices.into_iter().map(traffic).collect(),
        })
    }

    /// The board.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The same, with `policy` on every part.
    #[must_use]
    pub fn with_policy(mut self, policy: &PolicySpec) -> Self {
        for part in &mut self.board.parts {
            part.policy = policy.clone();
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
        scenario
    }

    /// A part's wait includes its rail's, so a rail gets what each part on it has left of its own.
    fn limits_of(&self, index: usize) -> Limits {
        let left = |child: usize| {
            let (limits, device) = (
                self.limits_of(child),
                &self.board.parts[child].description.device,
            );
            let allowed = limits.allowed_depths(device);
            let slowest = allowed.map(|depth| device.wake_after(depth, Duration::MAX).time);
            Some(limits.max_wait()? - slowest.max()?)
        };
        let limits = self.board.parts[index].limits.over(self.limits);
        let waits = self.board.parts_on(index).filter_map(left);
        limits.with_max_wait(waits.chain(limits.max_wait()).min())
    }

    /// Runs to the end. The goal is a price for all parts, or a mean power for the whole board, which
    /// a [`Budget`] keeps by moving that price.
    ///
    /// # Errors
    /// If the goal is of another kind, or a part's policy cannot be made.
    pub fn run(&self, goal: Option<Goal>) -> Result<BoardOutcome, BoardError> {
        self.run_until(goal, Instant::ZERO, |_, _, _| {})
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
        let mut timeline = Timeline::new(self.board.parts.len(), on_change);
        let record = |at, part, state| timeline.change(at, part, state);
        let outcome = self.run_until(goal, Instant::ZERO, record)?;
        timeline.finish(Instant::ZERO + outcome.totals.duration);
        Ok(outcome)
    }

    pub(super) fn run_until(
        &self,
        goal: Option<Goal>,
        until: Instant,
        on_change: impl FnMut(Instant, usize, State),
    ) -> Result<BoardOutcome, BoardError> {
        let budget = goal.map(|goal| self.budget(goal)).transpose()?.flatten();
        let indices = 0..self.board.parts.len();
        let devices = indices
            .clone()
            .map(|index| self.board.managed_device(index));
        let devices = devices.collect::<Result<Vec<_>, _>>()?;
        let managed = |index: usize| {
            let mut scenario = self.part(index);
            scenario.device = &devices[index].device;
            scenario
        };
        let policy = |index: usize| {
            let part = &self.board.parts[index];
            let built = part
                .policy
                .build(&managed(index), goal.map(first_price), self.seed);
            built.map_err(|error| BoardError::Policy(part.name.clone(), error))
        };
        let mut policies = indices.map(policy).collect::<Result<Vec<_>, _>>()?;
        let rigs = policies.iter_mut().enumerate().map(|(index, policy)| {
            managed(index).rig(&mut **policy as _, self.traffic[index].delay)
        });
        Ok(Simulation::new(&self.board, rigs.collect(), budget).run(until, on_change))
    }

    /// The controller that `goal` needs, unless the price is fixed or no policy would heed it.
    pub(super) fn budget(&self, goal: Goal) -> Result<Option<Budget>, ConfigError> {
        let budget = Budget::new(goal)?.with_baseline(self.baseline());
        let is_heeded = self.board.parts.iter().any(|part| part.policy.needs_goal());
        Ok((is_heeded && goal != first_price(goal)).then_some(budget))
    }

    pub(super) fn baseline(&self) -> Power {
        Power::from_picowatts((self.board.baseline_w * 1e12).round() as u64)
    }
}

/// The goal that each policy is made with.
pub(super) fn first_price(goal: Goal) -> Goal {
    match goal.target() {
        Target::Price(_) => goal,
        _ => THRIFT,
    }
}
