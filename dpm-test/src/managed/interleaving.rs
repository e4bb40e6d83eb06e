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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Spawns a caller.
    Get {
        of: Who,
        within: Option<Ticks>,
        keep_for: Ticks,
        /// Whether its first use fails, so that it asks for another.
        retries: bool,
    },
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
    /// Each trial that lacks one move.
    pub(crate) fn shorter(&self) -> Vec<Self> {
        let without = |index| {
            let mut shorter = self.clone();
            shorter.moves.remove(index);
            shorter
        };
        (0..self.moves.len()).map(without).collect()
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
            prop::bool::weighted(0.2),
        );
        let upset = prop_oneof![Just(Upset::Fails), (0..6u8).prop_map(Upset::HangsAt)];
        let any_move = prop_oneof![
            5 => get.prop_map(|(of, within, keep_for, retries)| Move::Get { of, within, keep_for, retries }),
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
        writeln!(f, "times are in quarters of a round trip through sleep")?;
        writeln!(f, "on {rail} rail, with a timeout of {}", self.timeout)?;
        (self.moves.iter()).try_for_each(|step| writeln!(f, "{step:?}"))
    }
}
