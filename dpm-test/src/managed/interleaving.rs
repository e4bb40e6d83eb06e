//! What callers, the executor and the hardware do in one trial of a `Suspend`.

use super::spy::Upset;
use proptest::prelude::*;
use std::fmt;

/// One trial of a `Suspend`. `any::<Interleaving>()` makes them for property tests of your own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interleaving {
    /// Whether the part shares a rail with a neighbour, under a second rail.
    pub(super) is_on_rail: bool,
    /// The idle timeout of every part.
    pub(super) timeout: Ticks,
    pub(super) moves: Vec<Move>,
}

/// A time in quarters of the device's slowest round trip through sleep.
pub type Ticks = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    Part,
    Neighbour,
    Rail,
    MainRail,
}

impl Who {
    pub fn name(self) -> &'static str {
        ["the part", "the neighbour", "the rail", "the main rail"][self as usize]
    }
}

/// How a caller ends its first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Leaves,
    Retries,
    /// As soon as the driver is wanted, if that is sooner.
    GivesWay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Spawns a caller.
    Get {
        of: Who,
        within: Option<Ticks>,
        keep_for: Ticks,
        then: Then,
    },
    /// Spawns a task that holds a lock's guard: to stay awake, or else out of the deep states.
    Keep {
        of: Who,
        is_awake: bool,
        span: Ticks,
    },
    /// Spawns a task that puts a part to sleep now.
    SleepNow {
        of: Who,
        serves: bool,
    },
    ForbidWakes(Who),
    AllowWakes(Who),
    /// Switches the rail off and reports it, unless a driver on it is at work.
    DropRail,
    /// Drops one of the callers that have not finished, with or without its guard.
    DropCaller(usize),
    /// Drops a part's `run`, and spawns another.
    RestartRun(Who),
    Upset(Who, Upset),
    LockFor(Who, Ticks),
    /// Polls just one of the tasks that have been woken.
    Poll(usize),
    /// Moves to the next timer, and polls nothing.
    Tick,
    /// Runs all tasks fairly.
    Run(Ticks),
}

impl Interleaving {
    /// Simpler trials, the boldest first: with no rail, or without a run of moves.
    pub(crate) fn shorter(&self) -> Vec<Self> {
        let count = self.moves.len();
        let runs =
            std::iter::successors(Some(count), |run| Some(run / 2)).take_while(|&run| run > 0);
        let cuts = runs.flat_map(|run| {
            (0..=count - run)
                .step_by(run)
                .map(move |start| start..start + run)
        });
        let without = |cut| {
            let mut shorter = self.clone();
            shorter.moves.drain(cut);
            shorter
        };
        let alone = self.is_on_rail.then(|| Self {
            is_on_rail: false,
            ..self.clone()
        });
        alone.into_iter().chain(cuts.map(without)).collect()
    }
}

impl Arbitrary for Interleaving {
    type Parameters = ();
    type Strategy = BoxedStrategy<Self>;

    fn arbitrary_with((): ()) -> Self::Strategy {
        let who = || {
            prop_oneof![
                3 => Just(Who::Part),
                1 => Just(Who::Neighbour),
                1 => Just(Who::Rail),
                1 => Just(Who::MainRail),
            ]
        };
        let ticks = || prop_oneof![0..4u32, 0..40u32];
        let get = (
            who(),
            prop::option::of(ticks()),
            0..3u32,
            prop_oneof![3 => Just(Then::Leaves), 1 => Just(Then::Retries), 1 => Just(Then::GivesWay)],
        );
        let upset = prop_oneof![
            Just(Upset::Fails),
            (0..6u8).prop_map(Upset::HangsAt),
            ticks().prop_map(Upset::WaitsFor)
        ];
        let any_move = prop_oneof![
            6 => get.prop_map(|(of, within, keep_for, then)| Move::Get { of, within, keep_for, then }),
            1 => (who(), any::<bool>(), ticks()).prop_map(|(of, is_awake, span)| Move::Keep { of, is_awake, span }),
            1 => (who(), any::<bool>()).prop_map(|(of, serves)| Move::SleepNow { of, serves }),
            1 => prop_oneof![1 => who().prop_map(Move::ForbidWakes), 2 => who().prop_map(Move::AllowWakes)],
            1 => Just(Move::DropRail),
            2 => (0..8usize).prop_map(Move::DropCaller),
            2 => who().prop_map(Move::RestartRun),
            3 => (who(), upset).prop_map(|(who, upset)| Move::Upset(who, upset)),
            1 => (who(), ticks()).prop_map(|(who, span)| Move::LockFor(who, span)),
            6 => (0..8usize).prop_map(Move::Poll),
            2 => Just(Move::Tick),
            5 => ticks().prop_map(Move::Run),
        ];
        let moves = prop::collection::vec(any_move, 0..60);
        (any::<bool>(), 0..4u32, moves)
            .prop_map(|(is_on_rail, timeout, moves)| Self {
                is_on_rail,
                timeout,
                moves,
            })
            .boxed()
    }
}

impl fmt::Display for Interleaving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rail = if self.is_on_rail { "a" } else { "no" };
        writeln!(
            f,
            "the moves, with times in quarters of a round trip through sleep:"
        )?;
        writeln!(
            f,
            "  the part starts on {rail} rail, with a timeout of {}",
            self.timeout
        )?;
        // With no rail, every move is the part's.
        let name = |who: Who| if self.is_on_rail { who } else { Who::Part }.name();
        for &step in &self.moves {
            writeln!(f, "  {}", describe(step, name))?;
        }
        writeln!(
            f,
            "  all is left to come to rest, and then one more caller gets the part"
        )
    }
}

fn describe(step: Move, name: impl Fn(Who) -> &'static str) -> String {
    match step {
        Move::Get {
            of,
            within,
            keep_for,
            then,
        } => {
            let when = within.map_or("now".into(), |span| format!("within {span}"));
            let then = ["leaves", "retries", "gives way"][then as usize];
            format!(
                "a caller asks for {} {when}, to use it for {keep_for}; it then {then}",
                name(of)
            )
        }
        Move::Keep { of, is_awake, span } => {
            let how = if is_awake { "awake" } else { "shallow" };
            format!("a task keeps {} {how} for {span}", name(of))
        }
        Move::SleepNow { of, serves } => {
            let call = if serves {
                "serve_and_sleep"
            } else {
                "sleep_now"
            };
            format!("a task calls `{call}` on {}", name(of))
        }
        Move::ForbidWakes(who) => format!("wakes of {} are forbidden", name(who)),
        Move::AllowWakes(who) => format!("wakes of {} are allowed", name(who)),
        Move::DropRail => "the rail drops out".into(),
        Move::DropCaller(choice) => format!("unfinished task {choice}, counting round, is dropped"),
        Move::RestartRun(who) => format!("`run` of {} is dropped, and called again", name(who)),
        Move::Upset(who, upset) => format!("the next transition of {} {upset}", name(who)),
        Move::LockFor(who, span) => format!("{} is locked for {span}", name(who)),
        Move::Poll(choice) => format!("woken task {choice}, counting round, is polled once"),
        Move::Tick => "time skips to the next timer".into(),
        Move::Run(span) => format!("all tasks run for {span}"),
    }
}
