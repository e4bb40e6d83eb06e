//! Plays an [`Interleaving`] on a small board, and judges what its hardware saw.

use super::clock::VirtualClock;
use super::executor::{Executor, Job, Task};
use super::interleaving::{Interleaving, Move, Then, Who};
use super::member::{Member, Timeout, Watched};
use super::spy::{Bench, Hardware, Model, Spy};
use crate::violation::{Violation, ensure};
use dpm_runtime::{Managed, Suspend};
use dpm_traits::{Demand, Device, Duration, Instant, Limits, PowerManager, State};
use std::cell::Cell;
use std::rc::Rc;

// A board that goes past one of these will never stop. They keep a trial that fails brief.
const MOST_POLLS_AT_ONCE: usize = 10_000;
const MOST_CALLS_TO_REST: usize = 1000;
const MOST_TIMERS_TO_REST: usize = 500_000;

/// How many of the drivers' last calls and answers a failure shows.
const SHOWN_CALLS: usize = 12;

impl Interleaving {
    /// Plays the trial on the driver that `make` returns; see [`check_suspend`](crate::check_suspend).
    ///
    /// # Errors
    /// The first broken [`Rule`](crate::Rule).
    pub fn check<T: Suspend<Tag>, Tag, A: Fn() -> bool>(
        &self,
        device: &'static Device,
        make: impl FnOnce(VirtualClock) -> (T, A),
    ) -> Result<(), Violation> {
        let states = device.sleep_states().iter();
        let round_trip = states.map(|state| state.entry.time + state.wake.time).max();
        let tick = Duration::from_micros((round_trip.unwrap_or_default().as_micros() / 4).max(1));
        let bench = &Bench {
            tick,
            ..Bench::default()
        };
        let clock = &bench.clock;
        // A cycle budget would only put off the sleeps that are to be tested.
        let manager = || {
            PowerManager::new(device, Timeout(tick * self.timeout), Instant::ZERO)
                .with_limits(Limits::new().with_cycles_per_day(None))
        };
        let (driver, is_awake) = make(clock.clone());
        if !self.is_on_rail {
            let hardware = &Hardware::new(Who::Part.name(), bench, None, is_awake);
            let part = Managed::new(Spy::new(driver, hardware), manager(), clock);
            return self.play(
                bench,
                &[&Watched::new(&part, hardware, clock)],
                &Cell::new(false),
            );
        }

        let switches = [(); 3].map(|()| Rc::new(Cell::new(true)));
        let is_on = |index: usize| {
            let switch = &switches[index];
            || switch.get()
        };
        let main = &Hardware::new(Who::MainRail.name(), bench, None, is_on(0));
        let rail = &Hardware::new(Who::Rail.name(), bench, Some(main), is_on(1));
        let other = &Hardware::new(Who::Neighbour.name(), bench, Some(rail), is_on(2));
        let own = &Hardware::new(Who::Part.name(), bench, Some(rail), is_awake);
        let model = |index: usize| Model {
            clock: clock.clone(),
            half_time: tick,
            is_awake: switches[index].clone(),
        };
        let main_part = Managed::new(Spy::new(model(0), main), manager(), clock);
        let rail_part = Managed::new(Spy::new(model(1), rail), manager(), &main_part);
        let other_part = Managed::new(Spy::new(model(2), other), manager(), &rail_part);
        let own_part = Managed::new(Spy::new(driver, own), manager(), &rail_part);
        // In the order of `Who`.
        let members: [&dyn Member; 4] = [
            &Watched::new(&own_part, own, clock),
            &Watched::new(&other_part, other, clock),
            &Watched::new(&rail_part, rail, clock),
            &Watched::new(&main_part, main, clock),
        ];
        self.play(bench, &members, &switches[1])
    }

    fn play(
        &self,
        bench: &Bench,
        members: &[&dyn Member],
        rail_switch: &Cell<bool>,
    ) -> Result<(), Violation> {
        // A part takes hold of its rail at its first call. Losing power before that is not simulated.
        members.iter().for_each(|member| _ = member.manager());
        let mut executor = Executor::new(&bench.clock);
        let runs = members.iter().map(|member| executor.spawn(member.run()));
        let mut board = Board {
            runs: runs.collect(),
            bench,
            members,
            rail_switch,
            executor,
            tasks: Vec::new(),
            may_have_cut_power: false,
        };
        let outcome = (self.moves.iter())
            .try_for_each(|&step| board.make(step))
            .and_then(|()| board.come_to_rest());
        outcome.map_err(|mut violation| {
            let calls = bench.calls.borrow();
            violation.detail += "\nthe drivers' last calls:";
            for call in &calls[calls.len().saturating_sub(SHOWN_CALLS)..] {
                violation.detail += &format!("\n  {call}");
            }
            violation
        })
    }
}

struct Board<'a> {
    bench: &'a Bench,
    members: &'a [&'a dyn Member],
    rail_switch: &'a Cell<bool>,
    executor: Executor<'a>,
    runs: Vec<Task>,
    /// All the others that have not finished.
    tasks: Vec<Task>,
    /// A rail may have gone off under a part that was awake, which a mock does not notice.
    may_have_cut_power: bool,
}

impl<'a> Board<'a> {
    fn make(&mut self, step: Move) -> Result<(), Violation> {
        let (members, clock, tick) = (self.members, &self.bench.clock, self.bench.tick);
        let index = |who: Who| who as usize % members.len();
        let member = |who: Who| members[index(who)];
        let is_order = matches!(
            step,
            Move::SleepNow { .. } | Move::ForbidWakes(_) | Move::DropRail
        );
        self.may_have_cut_power |= is_order && members.len() > 1;
        match step {
            Move::Get {
                of,
                within,
                keep_for,
                then,
            } => {
                let demand = within.map_or(Demand::URGENT, |span| Demand::within(tick * span));
                self.spawn(member(of).call(demand, tick * keep_for, then));
            }
            Move::Keep { of, is_awake, span } => self.spawn(member(of).keep(is_awake, tick * span)),
            Move::SleepNow { of, serves } => self.spawn(member(of).sleep_now(serves)),
            Move::ForbidWakes(who) => member(who).forbid_wakes(true),
            Move::AllowWakes(who) => member(who).forbid_wakes(false),
            Move::DropRail => {
                let is_at_rest = |it: &&dyn Member| Rc::strong_count(&it.hardware().work) == 1;
                if members.len() > 1 && members.iter().all(is_at_rest) {
                    self.rail_switch.set(false);
                    member(Who::Rail).drop_out();
                }
            }
            Move::DropCaller(choice) => {
                if let Some(index) = choice.checked_rem(self.tasks.len()) {
                    self.executor.cancel(self.tasks[index]);
                }
            }
            Move::RestartRun(who) => {
                self.executor.cancel(self.runs[index(who)]);
                self.runs[index(who)] = self.executor.spawn(member(who).run());
            }
            Move::Upset(who, upset) => member(who).hardware().upset.set(Some(upset)),
            Move::LockFor(who, span) => member(who).lock_for(tick * span),
            Move::Poll(choice) => _ = self.executor.poll_one(choice),
            Move::Tick => clock.advance_to(clock.next_timer().unwrap_or_default()),
            Move::Run(span) => {
                let end = clock.now() + tick * span;
                self.run_until(end)?;
                clock.advance_to(end);
            }
        }
        self.verdict()
    }

    fn spawn(&mut self, job: Job<'a>) {
        self.tasks.push(self.executor.spawn(job));
    }

    /// What the hardware has seen go wrong. The managers are not asked, since any call of a
    /// `Managed` could make up for a wake-up that went missing.
    fn verdict(&mut self) -> Result<(), Violation> {
        self.tasks.retain(|&task| !self.executor.has_ended(task));
        self.bench.violation.take().map_or(Ok(()), Err)
    }

    /// Runs all tasks until no timer is due by `end`.
    fn run_until(&mut self, end: Instant) -> Result<(), Violation> {
        let (clock, calls) = (&self.bench.clock, &self.bench.calls);
        let most_calls = calls.borrow().len() + MOST_CALLS_TO_REST;
        for timers in 0.. {
            self.executor.run_now(MOST_POLLS_AT_ONCE)?;
            self.verdict()?;
            ensure!(
                calls.borrow().len() < most_calls,
                Power,
                "a transition is tried again and again in vain"
            );
            ensure!(
                timers < MOST_TIMERS_TO_REST,
                Power,
                "a transition goes on polling, and never ends"
            );
            match clock.next_timer().filter(|&next| next <= end) {
                Some(next) => clock.advance_to(next),
                None => break,
            }
        }
        Ok(())
    }

    /// With no new caller, everything must finish and sleep. One more caller must then be served.
    fn come_to_rest(&mut self) -> Result<(), Violation> {
        let members = self.members;
        for member in members
            .iter()
            .filter(|it| it.hardware().is_wake_forbidden.get())
        {
            member.forbid_wakes(false);
        }
        self.rest()?;
        let given = members[0].uses();
        members
            .iter()
            .for_each(|member| member.hardware().upset.set(None));
        self.spawn(members[0].call(Demand::URGENT, self.bench.tick, Then::Leaves));
        self.rest()?;
        ensure!(
            members[0].uses() > given,
            Requests,
            "a caller is refused although nothing is upset any more"
        );
        Ok(())
    }

    fn rest(&mut self) -> Result<(), Violation> {
        self.run_until(self.bench.clock.now() + Duration::DAY * 1000)?;
        ensure!(self.tasks.is_empty(), Requests, "a task still waits");
        for member in self.members {
            let (name, hardware) = (member.hardware().name, member.hardware());
            let is_awake = (hardware.is_awake)() && (hardware.is_up() || !self.may_have_cut_power);
            ensure!(!is_awake, Power, "{name} stays awake");
            let manager = member.manager();
            let (state, served) = (manager.state(), manager.stats().served());
            ensure!(
                matches!(state, State::Asleep(_)),
                Power,
                "{name} stays {state:?}"
            );
            ensure!(
                (manager.pending(), served) == (0, member.uses()),
                Totals,
                "{name} had {} uses, but counts {served} served and {} pending",
                member.uses(),
                manager.pending()
            );
        }
        Ok(())
    }
}
