//! The real managers of a board, joined by the rail logic and the budget of firmware.

use super::description::{Board, Part};
use super::meter::Meter;
use super::outcome::BoardOutcome;
use crate::Outcome;
use crate::sim::Rig;
use dpm_runtime::{Budget, Consumer, Tie};
use dpm_traits::{Duration, Instant, Policy, State};
use std::cmp::Reverse;

const NEVER: Instant = Instant::from_micros(u64::MAX);

pub(super) type PartRig<'a> = Rig<'a, &'a mut (dyn Policy + Send)>;

struct RunningPart<'a> {
    rig: PartRig<'a>,
    meter: Meter<'a>,
    tie: Tie,
    tie_due: Option<Instant>,
    /// How long its rails can take to come up.
    lead: Duration,
    children: Vec<usize>,
}

pub(super) struct Simulation<'a> {
    board: &'a Board,
    parts: Vec<RunningPart<'a>>,
    /// When each part must be polled.
    due: Vec<Instant>,
    /// Parts before their rails, so that one which is needed just as a rail's timeout ends keeps it on.
    order: Vec<usize>,
    budget: Option<(Budget, Instant)>,
    now: Instant,
}

impl<'a> Simulation<'a> {
    pub fn new(board: &'a Board, rigs: Vec<PartRig<'a>>, budget: Option<Budget>) -> Self {
        let device = |index: usize| &board.parts[index].description.device;
        let running = |(index, rig)| RunningPart {
            rig,
            meter: Meter::new(device(index)),
            tie: Tie::new(),
            tie_due: None,
            lead: (board.rails_of(index))
                .fold(Duration::ZERO, |lead, rail| lead + Tie::lead(device(rail))),
            children: board.parts_on(index).collect(),
        };
        let mut order = Vec::from_iter(0..board.parts.len());
        order.sort_by_key(|&index| Reverse(board.rails_of(index).count()));
        let mut simulation = Self {
            board,
            parts: rigs.into_iter().enumerate().map(running).collect(),
            due: vec![NEVER; order.len()],
            order,
            budget: budget.map(|budget| (budget, Instant::ZERO)),
            now: Instant::ZERO,
        };
        simulation.reschedule_all();
        simulation
    }

    /// Runs until every request has been answered, and at least until `until`.
    pub fn run(
        mut self,
        until: Instant,
        mut on_change: impl FnMut(Instant, usize, State),
    ) -> BoardOutcome {
        let is_open = |part: &RunningPart<'_>| !part.rig.caller.is_done();
        let mut open = self.parts.iter().filter(|part| is_open(part)).count();
        while let Some((index, at)) = self.next().filter(|&(_, at)| open > 0 || at < until) {
            self.now = at;
            let part = &mut self.parts[index];
            let was_open = is_open(part);
            part.rig.poll(at);
            open -= usize::from(was_open && !is_open(part));

            // What a manager commands as the run ends never happens.
            let has_ended = open == 0 && was_open && at >= until;
            let state = if has_ended {
                State::Idle
            } else {
                part.rig.manager().state()
            };
            if state != part.meter.state() {
                on_change(at, index, state);
                self.change(index, state);
            }
            self.reschedule(index);
        }
        let end = self.now.max(until);
        let outcome = |(part, running): (&Part, RunningPart<'_>)| {
            let (states, cycles) = running.meter.finish(end);
            Outcome::new(
                &part.description.device,
                states,
                cycles,
                &running.rig.caller,
            )
        };
        let parts = self
            .board
            .parts
            .iter()
            .zip(self.parts)
            .map(outcome)
            .collect();
        BoardOutcome::new(parts, end - Instant::ZERO, self.board.baseline_w)
    }

    /// The part to poll next, and when, once the budget has had its turns before then.
    #[inline]
    fn next(&mut self) -> Option<(usize, Instant)> {
        let last_event = self.now;
        loop {
            let index = *self.order.iter().min_by_key(|&&index| self.due[index])?;
            let at = self.due[index].max(self.now);
            match self.budget {
                _ if at == NEVER => return None,
                Some((_, due)) if due <= at => self.update_budget(last_event, at),
                _ => return Some((index, at)),
            }
        }
    }

    /// A late update is allowed, so a long silence gets few, and a board that sleeps none.
    fn update_budget(&mut self, last_event: Instant, next_event: Instant) {
        let Some((budget, due)) = &mut self.budget else {
            return;
        };
        let is_at_rest = |part: &RunningPart<'_>| {
            matches!(part.meter.state(), State::Asleep(_)) && part.rig.manager().pending() == 0
        };
        let pause = Duration::from_micros((self.now - last_event).as_micros() / 16);
        self.now = if self.parts.iter().all(is_at_rest) {
            next_event
        } else {
            next_event.min((self.now + pause).max(*due))
        };
        let managers = self
            .parts
            .iter_mut()
            .map(|part| part.rig.manager_mut() as &mut dyn Consumer);
        let price = budget.price();
        *due = budget.update(self.now, &mut Vec::from_iter(managers));
        if budget.price() != price {
            self.reschedule_all();
        }
    }

    fn change(&mut self, index: usize, state: State) {
        let was = self.parts[index].meter.state();
        self.parts[index].meter.change(self.now, state);
        if was.is_awake() && state.is_awake() {
            return;
        }
        for place in 0..self.parts[index].children.len() {
            let child = self.parts[index].children[place];
            let is_powered = !matches!(state, State::Asleep(_));
            self.parts[child].meter.set_powered(self.now, is_powered);
            self.reschedule(child);
        }
    }

    fn reschedule_all(&mut self) {
        for place in 0..self.order.len() {
            self.reschedule(self.order[place]);
        }
    }

    /// Tells the rails of the part at `index` what it needs now.
    #[inline]
    fn reschedule(&mut self, mut index: usize) {
        loop {
            let rail = self.board.parts[index].rail;
            if let Some(Ok([part, rail])) =
                rail.map(|rail| self.parts.get_disjoint_mut([index, rail]))
            {
                let (manager, rail) = (part.rig.manager_mut(), rail.rig.manager_mut());
                part.tie_due = part.tie.update(self.now, manager, rail, part.lead);
            }
            let part = &self.parts[index];
            self.due[index] = Instant::earliest(part.rig.poll_at(), part.tie_due).unwrap_or(NEVER);
            let Some(rail) = rail else { return };
            index = rail;
        }
    }
}
