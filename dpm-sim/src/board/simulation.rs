//! The real managers of a board, joined by the rail logic and the budget of firmware.

use super::agenda::{Agenda, NEVER};
use super::description::Board;
use super::meter::Meter;
use crate::Outcome;
use crate::sim::{Caller, Rig};
use dpm_runtime::{Budget, Consumer, Tie};
use dpm_traits::{Device, Duration, Instant, Policy, State, Target};
use std::cmp::Reverse;

pub(super) type PartRig<'a> = Rig<'a, &'a mut (dyn Policy + Send)>;

/// Hears of each new state, and the place of its part.
pub(super) type Watcher<'a> = &'a mut dyn FnMut(Instant, usize, State);

struct RunningPart<'a> {
    device: &'a Device,
    rig: PartRig<'a>,
    meter: Meter<'a>,
    /// Its place in the agenda.
    rank: usize,
    rail: Option<usize>,
    tie: Tie,
    /// How long its rails can take to come up.
    lead: Duration,
    /// The parts on it that must hear of its changes.
    listeners: Vec<usize>,
    /// A part that has lost power and plans no wake has nothing to learn from its rail, so a busy
    /// rail costs the same however many parts are on it. This is the rail's time on, when the part
    /// stopped listening.
    dormant_since: Option<Duration>,
}

pub(super) struct Simulation<'a> {
    parts: Vec<RunningPart<'a>>,
    agenda: Agenda,
    /// Parts before their rails, so that one which is needed just as a rail's timeout ends keeps it on.
    order: Vec<usize>,
    budget: Option<Budget>,
    budget_due: Instant,
    watcher: Watcher<'a>,
    /// The parts that have requests still to answer.
    open: usize,
    last_event: Instant,
    pub now: Instant,
}

impl<'a> Simulation<'a> {
    pub fn new(
        board: &'a Board,
        rigs: Vec<PartRig<'a>>,
        budget: Option<Budget>,
        watcher: Watcher<'a>,
    ) -> Self {
        let device = |index: usize| &board.parts[index].description.device;
        let mut order = Vec::from_iter(0..board.parts.len());
        order.sort_by_key(|&index| Reverse(board.rails_of(index).count()));
        let running = |(index, rig)| RunningPart {
            device: device(index),
            rig,
            meter: Meter::new(device(index)),
            rank: order.iter().take_while(|&&other| other != index).count(),
            rail: board.parts[index].rail,
            tie: Tie::new(),
            lead: (board.rails_of(index))
                .fold(Duration::ZERO, |lead, rail| lead + Tie::lead(device(rail))),
            listeners: board.parts_on(index).collect(),
            dormant_since: None,
        };
        let mut simulation = Self {
            open: rigs.iter().filter(|rig| !rig.caller.is_done()).count(),
            parts: rigs.into_iter().enumerate().map(running).collect(),
            agenda: Agenda::new(order.len()),
            order,
            budget_due: budget.as_ref().map_or(NEVER, |_| Instant::ZERO),
            budget,
            watcher,
            last_event: Instant::ZERO,
            now: Instant::ZERO,
        };
        simulation.reschedule_all();
        simulation
    }

    /// Runs until every request has been answered.
    pub fn run_out(&mut self) {
        while self.open > 0 && self.next_at() < NEVER {
            self.step();
        }
    }

    /// Runs through every event before `end`.
    pub fn run_to(&mut self, end: Instant) {
        while self.next_at() < end {
            self.step();
        }
        self.now = end;
    }

    /// When the next [`step`](Self::step) happens.
    pub fn next_at(&self) -> Instant {
        let event = self.agenda.first().0.max(self.now);
        if self.budget_due >= event {
            return event;
        }
        // A late update is allowed, so a long silence gets few, and a board that sleeps none.
        let is_at_rest =
            |part: &RunningPart<'_>| part.meter.is_asleep() && part.rig.manager().pending() == 0;
        if self.parts.iter().all(is_at_rest) {
            return event;
        }
        let pause = Duration::from_micros((self.now - self.last_event).as_micros() / 16);
        event.min((self.now + pause).max(self.budget_due))
    }

    /// Tells a budget that has no mean power to keep what the store holds.
    pub fn gauge(&mut self, charge_j: f64, capacity_j: f64) {
        if self.is_budget_next()
            && let Some(budget) = &mut self.budget
            && matches!(budget.goal().target(), Target::Price(_))
        {
            // It refuses only a capacity too small for an `f32`, which is dark in any case.
            _ = budget.set_charge(charge_j.max(0.0) as f32, capacity_j as f32);
        }
    }

    fn is_budget_next(&self) -> bool {
        self.budget_due <= self.agenda.first().0.max(self.now)
    }

    pub fn step(&mut self) {
        self.now = self.next_at();
        if self.is_budget_next() {
            return self.update_budget();
        }
        let index = self.order[self.agenda.first().1];
        self.last_event = self.now;
        if self.parts[index].dormant_since.is_some() {
            self.reschedule(index);
        }
        let rig = &mut self.parts[index].rig;
        let was_open = !rig.caller.is_done();
        rig.poll(self.now);
        self.open -= usize::from(was_open && rig.caller.is_done());
        if self.open == 0 && was_open {
            // What a manager commands as the run ends never happens.
            return self.show(index, State::Idle);
        }
        self.reschedule(index);
    }

    fn update_budget(&mut self) {
        let Some(budget) = &mut self.budget else {
            return;
        };
        let managers = (self.parts.iter_mut()).map(|part| part.rig.manager_mut() as _);
        let mut managers: Vec<&mut dyn Consumer> = managers.collect();
        let price = budget.price();
        self.budget_due = budget.update(self.now, &mut managers);
        if budget.price() != price {
            self.reschedule_all();
        }
    }

    /// Each part's meter, brought up to now, and its caller.
    pub fn read(&mut self) -> impl Iterator<Item = (&Meter<'a>, &Caller<'a>)> {
        self.listen_all();
        self.parts.iter_mut().map(|part| {
            part.meter.read(self.now);
            (&part.meter, &part.rig.caller)
        })
    }

    /// All that the parts will have used by `at`, if no step comes first.
    pub fn used_j(&mut self, at: Instant) -> f64 {
        self.listen_all();
        self.parts.iter().map(|part| part.meter.used_j(at)).sum()
    }

    pub fn outcomes(&mut self) -> Vec<Outcome> {
        self.read().for_each(drop);
        let outcome = |part: &RunningPart<'_>| {
            let meter = part.meter.clone();
            let (states, activities) = (meter.totals, meter.activities);
            Outcome::new(
                part.device,
                states,
                activities,
                meter.cycles,
                &part.rig.caller,
            )
        };
        self.parts.iter().map(outcome).collect()
    }

    /// Takes the power from every part, until [`boot`](Self::boot). Requests that wait are lost.
    pub fn black_out(&mut self, now: Instant) {
        self.now = now;
        self.listen_all();
        for (index, part) in self.parts.iter_mut().enumerate() {
            part.rig.black_out(now);
            part.meter.black_out(now);
            (self.watcher)(now, index, part.meter.state());
        }
    }

    /// Loses the requests that came in the dark, before `now`.
    pub fn stay_dark(&mut self, now: Instant) {
        self.now = now;
        (self.parts.iter_mut()).for_each(|part| part.rig.lose_before(now));
    }

    /// Gives the power back. Every part is asleep, and will wake cold.
    pub fn boot(&mut self) {
        for part in self.parts.iter_mut().filter(|part| part.rail.is_none()) {
            part.rig.manager_mut().regain_power(self.now);
            part.meter.set_powered(self.now, true);
        }
        self.reschedule_all();
    }

    fn listen_all(&mut self) {
        (0..self.parts.len()).for_each(|index| self.listen(index));
    }

    #[inline]
    fn listen(&mut self, index: usize) {
        if self.parts[index].dormant_since.is_some() {
            self.rouse(index);
        }
    }

    /// Books what a dormant part has drawn while its rail was on for others.
    fn rouse(&mut self, index: usize) {
        let part = &mut self.parts[index];
        let (Some(since), Some(rail)) = (part.dormant_since.take(), part.rail) else {
            return;
        };
        let rail = &mut self.parts[rail];
        rail.listeners.push(index);
        let (span, is_on) = (
            rail.meter.time_on(self.now) - since,
            !rail.meter.is_asleep(),
        );
        let meter = &mut self.parts[index].meter;
        meter.add_powered_sleep(span);
        meter.set_powered(self.now, is_on);
    }

    fn reschedule_all(&mut self) {
        for rank in 0..self.order.len() {
            self.reschedule(self.order[rank]);
        }
    }

    /// Takes note of a change to the part at `index`, and tells its rails what it needs now.
    fn reschedule(&mut self, index: usize) {
        self.listen(index);
        self.show(index, self.parts[index].rig.manager().state());
        self.join(index);
        let mut part = index;
        while let Some(rail) = self.parts[part].rail {
            self.listen(rail);
            self.join(rail);
            part = rail;
        }
    }

    /// Brings the part at `index` into line with its rail, and puts its next event on the agenda.
    fn join(&mut self, index: usize) {
        let mut tie_due = None;
        if let Some(rail) = self.parts[index].rail
            && let Ok([part, rail]) = self.parts.get_disjoint_mut([index, rail])
        {
            let (manager, rail) = (part.rig.manager_mut(), rail.rig.manager_mut());
            tie_due = part.tie.update(self.now, manager, rail, part.lead);
            // Losing power takes it to its deepest state.
            let state = manager.state();
            self.show(index, state);
        }
        let part = &self.parts[index];
        let due = Instant::earliest(part.rig.poll_at(), tie_due);
        self.agenda.set(part.rank, due.unwrap_or(NEVER));
    }

    /// Tells the meter, the watcher and the parts on it, if the part's state is new.
    fn show(&mut self, index: usize, state: State) {
        let (now, part) = (self.now, &mut self.parts[index]);
        let (was, activity) = (part.meter.state(), part.rig.activity());
        if (was, part.meter.activity()) == (state, activity) {
            return;
        }
        part.meter.change(now, state, activity);
        (self.watcher)(now, index, state);
        if was.is_awake() && state.is_awake() {
            return;
        }
        let (is_on, time_on) = (!part.meter.is_asleep(), part.meter.time_on(now));
        let mut listeners = std::mem::take(&mut part.listeners);
        listeners.retain(|&child| {
            let RunningPart { meter, rig, .. } = &mut self.parts[child];
            // A rail that is woken as its entry ends has still been off.
            if let (State::Entering(_), State::Waking(_)) = (was, state) {
                meter.set_powered(now, false);
                rig.manager_mut().lose_power(now);
                rig.manager_mut().regain_power(now);
            }
            meter.set_powered(now, is_on);
            self.join(child);
            let child = &mut self.parts[child];
            let has_upkeep = child.device.upkeep(child.device.deepest()).is_some();
            let listens = is_on || has_upkeep || child.rig.manager().wake_at().is_some();
            child.dormant_since = (!listens).then_some(time_on);
            listens
        });
        self.parts[index].listeners = listeners;
    }
}
