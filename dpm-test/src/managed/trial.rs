//! Plays an [`Interleaving`] on a small board, and judges what its hardware saw.

use super::clock::VirtualClock;
use super::executor::{Executor, Job, Task};
use super::interleaving::{Interleaving, Move, Ticks, Who};
use super::spy::{Hardware, Model, Spy};
use crate::violation::{Violation, ensure};
use dpm_runtime::{Managed, Supply, Suspend};
use dpm_traits::{
    Context, Demand, Device, Duration, Instant, Limits, Policy, PowerManager, Reason, Sleep, State,
};
use std::cell::Cell;
use std::rc::Rc;

/// Sleeps after this much idle time.
#[derive(Clone)]
struct Timeout(Duration);

impl Policy for Timeout {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.since() + self.0,
            depth: cx.device().deepest(),
        })
    }
}

/// Hides the types of the board's parts, which all differ.
trait AnyPart {
    fn run(&self) -> Job<'_>;
    /// Uses the part for each job in turn. All but the last fail.
    fn call<'a>(&'a self, demand: Demand, jobs: Vec<Job<'a>>) -> Job<'a>;
    fn lock_for(&self, span: Duration);
    fn manager(&self) -> PowerManager<Timeout>;
}

impl<T: Suspend, C: Supply> AnyPart for Managed<T, Timeout, C> {
    fn run(&self) -> Job<'_> {
        Box::pin(async { match Managed::run(self).await {} })
    }

    fn call<'a>(&'a self, demand: Demand, mut jobs: Vec<Job<'a>>) -> Job<'a> {
        Box::pin(async move {
            let mut answer = self.get_with(demand).await;
            while let Ok(guard) = answer {
                jobs.remove(0).await;
                if jobs.is_empty() {
                    return;
                }
                answer = guard.retry().await;
            }
        })
    }

    fn lock_for(&self, span: Duration) {
        (**self).lock_for(Reason::of::<0>(), span);
    }

    fn manager(&self) -> PowerManager<Timeout> {
        (**self).manager()
    }
}

struct Member<'a> {
    part: &'a dyn AnyPart,
    hardware: &'a Hardware<'a>,
    /// The guards that it has given, less those that were retried.
    uses: Cell<u64>,
}

impl<'a> Member<'a> {
    fn new(part: &'a dyn AnyPart, hardware: &'a Hardware<'a>) -> Self {
        Self {
            part,
            hardware,
            uses: Cell::new(0),
        }
    }
}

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
        let clock = VirtualClock::default();
        let states = device.sleep_states().iter();
        let round_trip = states.map(|state| state.entry.time + state.wake.time).max();
        let tick = Duration::from_micros((round_trip.unwrap_or_default().as_micros() / 4).max(1));
        // A cycle budget would only put off the sleeps that are to be tested.
        let manager = || {
            PowerManager::new(device, Timeout(tick * self.timeout), Instant::ZERO)
                .with_limits(Limits::new().with_cycles_per_day(None))
        };
        let model = || {
            let is_awake = Rc::new(Cell::new(true));
            let model = Model {
                clock: clock.clone(),
                half_time: tick,
                is_awake: is_awake.clone(),
            };
            (model, move || is_awake.get())
        };
        let (driver, is_awake) = make(clock.clone());

        if !self.is_on_rail {
            let hardware = Hardware::new("the part", &clock, None, is_awake);
            let part = Managed::new(Spy::new(driver, &hardware), manager(), &clock);
            return self.play(&clock, tick, &[Member::new(&part, &hardware)]);
        }
        let [main, rail, neighbour] = [model(), model(), model()];
        let main_hardware = Hardware::new("the main rail", &clock, None, main.1);
        let rail_hardware = Hardware::new("the rail", &clock, Some(&main_hardware), rail.1);
        let other_hardware =
            Hardware::new("the neighbour", &clock, Some(&rail_hardware), neighbour.1);
        let hardware = Hardware::new("the part", &clock, Some(&rail_hardware), is_awake);
        let main = Managed::new(Spy::new(main.0, &main_hardware), manager(), &clock);
        let rail = Managed::new(Spy::new(rail.0, &rail_hardware), manager(), &main);
        let neighbour = Managed::new(Spy::new(neighbour.0, &other_hardware), manager(), &rail);
        let part = Managed::new(Spy::new(driver, &hardware), manager(), &rail);
        // In the order of `Who`.
        let members = [
            Member::new(&part, &hardware),
            Member::new(&neighbour, &other_hardware),
            Member::new(&rail, &rail_hardware),
            Member::new(&main, &main_hardware),
        ];
        self.play(&clock, tick, &members)
    }

    fn play(
        &self,
        clock: &VirtualClock,
        tick: Duration,
        members: &[Member<'_>],
    ) -> Result<(), Violation> {
        // A part takes hold of its rail at its first call. Losing power before that is not simulated.
        members.iter().for_each(|member| _ = member.part.manager());
        let mut executor = Executor::new(clock);
        let runs = members
            .iter()
            .map(|member| executor.spawn(member.part.run()));
        let mut board = Board {
            runs: runs.collect(),
            clock,
            tick,
            members,
            executor,
            callers: Vec::new(),
        };
        (self.moves.iter())
            .try_for_each(|&step| board.make(step))
            .and_then(|()| board.come_to_rest())
    }
}

struct Board<'a, 'm> {
    clock: &'a VirtualClock,
    tick: Duration,
    members: &'a [Member<'m>],
    executor: Executor<'a>,
    runs: Vec<Task>,
    callers: Vec<Task>,
}

impl<'a> Board<'a, '_> {
    fn make(&mut self, step: Move) -> Result<(), Violation> {
        let (members, tick) = (self.members, self.tick);
        let index = |who: Who| who as usize % members.len();
        match step {
            Move::Get {
                of,
                within,
                keep_for,
                retries,
            } => {
                let demand = within.map_or(Demand::URGENT, |span| Demand::within(tick * span));
                self.call(index(of), demand, keep_for, retries);
            }
            Move::DropCaller(choice) => {
                if let Some(index) = choice.checked_rem(self.callers.len()) {
                    self.executor.cancel(self.callers[index]);
                }
            }
            Move::RestartRun(who) => {
                self.executor.cancel(self.runs[index(who)]);
                self.runs[index(who)] = self.executor.spawn(members[index(who)].part.run());
            }
            Move::Upset(who, upset) => members[index(who)].hardware.upset.set(Some(upset)),
            Move::LockFor(who, span) => members[index(who)].part.lock_for(tick * span),
            Move::Poll(choice) => _ = self.executor.poll_one(choice),
            Move::Tick => (self.clock).advance_to(self.clock.next_timer().unwrap_or_default()),
            Move::Run(span) => self.executor.run_for(tick * span)?,
        }
        self.callers.retain(|&task| !self.executor.has_ended(task));
        self.verdict()
    }

    fn call(&mut self, index: usize, demand: Demand, keep_for: Ticks, retries: bool) {
        let (member, clock, span) = (&self.members[index], self.clock, self.tick * keep_for);
        let job = |fails: bool| -> Job<'a> {
            Box::pin(async move {
                member.uses.set(member.uses.get() + 1);
                member.hardware.ensure_usable();
                clock.sleep(span).await;
                member.hardware.ensure_usable();
                member.uses.set(member.uses.get() - u64::from(fails));
            })
        };
        let jobs = retries.then(|| job(true)).into_iter().chain([job(false)]);
        let caller = self
            .executor
            .spawn(member.part.call(demand, jobs.collect()));
        self.callers.push(caller);
    }

    /// What the hardware has seen go wrong. The managers are not asked, since any call of a
    /// `Managed` could make up for a wake-up that went missing.
    fn verdict(&self) -> Result<(), Violation> {
        let mut violations = self.members.iter();
        let first = violations.find_map(|member| member.hardware.violation.take());
        first.map_or(Ok(()), Err)
    }

    /// With no new caller, everything must finish and sleep. One more caller must then be served.
    fn come_to_rest(&mut self) -> Result<(), Violation> {
        self.rest()?;
        let (member, given) = (&self.members[0], self.members[0].uses.get());
        (self.members.iter()).for_each(|member| member.hardware.upset.set(None));
        self.call(0, Demand::URGENT, 1, false);
        self.rest()?;
        ensure!(
            member.uses.get() > given,
            Requests,
            "a caller is refused although nothing is upset any more"
        );
        Ok(())
    }

    fn rest(&mut self) -> Result<(), Violation> {
        let device = *self.members[0].part.manager().device();
        let slowest = device.transition_timeout_after(u8::MAX) + device.back_off(u8::MAX);
        let tail = device.tail() + device.min_time(device.deepest());
        self.executor
            .run_for((slowest + tail + self.tick * 40) * 100)?;
        self.verdict()?;
        let is_forgotten = |&task: &Task| !self.executor.has_ended(task);
        ensure!(
            !self.callers.iter().any(is_forgotten),
            Requests,
            "a caller still waits"
        );
        for member in self.members {
            let (name, hardware) = (member.hardware.name, member.hardware);
            ensure!(!(hardware.is_awake)(), Power, "{name} stays awake");
            let manager = member.part.manager();
            let (state, served) = (manager.state(), manager.stats().served());
            ensure!(
                matches!(state, State::Asleep(_)),
                Power,
                "{name} stays {state:?}"
            );
            ensure!(
                (manager.pending(), served) == (0, member.uses.get()),
                Totals,
                "{name} had {} uses, but counts {served} served and {} pending",
                member.uses.get(),
                manager.pending()
            );
        }
        Ok(())
    }
}
