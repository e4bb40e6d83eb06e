//! How small a store, and how small a harvest, a board can live on.

use super::description::{Battery, Board};
use super::merit::rounded;
use super::scenario::{BoardError, BoardScenario};
use dpm_traits::Goal;

/// The search looks this many doublings either way from the board's own figure.
const RANGE: f64 = 12.0;
/// It ends within this many doublings, which is 2%.
const PRECISION: f64 = 0.03;

/// The least with which a board never goes dark, so that its needed work never stops.
///
/// Each is found to 2%, with the board's own policies and governor. It is `None` if 4,096 times what
/// the board has would not do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sizes {
    /// The smallest capacity for the board's harvest, in joules.
    pub capacity_j: Option<f64>,
    /// The smallest [scale](super::Harvest::scale) of the harvest for the board's store.
    pub scale: Option<f64>,
}

impl BoardScenario {
    /// `None` if the board has no harvest.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn sizes(&self, goal: Option<Goal>) -> Result<Option<Sizes>, BoardError> {
        let (Some(battery), Some(harvest)) = (self.board.battery, &self.board.harvest) else {
            return Ok(None);
        };
        let store = |board: &mut Board, capacity_j| {
            board.battery = Some(Battery {
                capacity_j,
                ..battery
            })
        };
        let scale =
            |board: &mut Board, scale| board.harvest.iter_mut().for_each(|own| own.scale = scale);
        let (capacity_j, scale) = rayon::join(
            || self.smallest(goal, battery.capacity_j, store),
            || self.smallest(goal, harvest.scale, scale),
        );
        Ok(Some(Sizes {
            capacity_j: capacity_j?,
            scale: scale?,
        }))
    }

    fn smallest(
        &self,
        goal: Option<Goal>,
        own: f64,
        set: impl Fn(&mut Board, f64),
    ) -> Result<Option<f64>, BoardError> {
        // What is tried has the three digits that are printed, so that the printed figure does.
        let figure = |doublings: f64| rounded(own * libm::exp2(doublings), 3);
        let lasts = |doublings: f64| {
            let mut scenario = self.clone();
            set(&mut scenario.board, figure(doublings));
            let store = scenario.run_watched(goal, true, &mut |_, _, _| {})?.store;
            Ok::<_, BoardError>(store.is_some_and(|store| store.dark.is_zero()))
        };
        // A store leaks in proportion, so the largest need not last: go up a step at a time.
        let (mut low, mut high) = (-RANGE, 0.0);
        while !lasts(high)? {
            if high >= RANGE {
                return Ok(None);
            }
            (low, high) = (high, high + 1.0);
        }
        while high - low > PRECISION {
            let middle = f64::midpoint(low, high);
            *(if lasts(middle)? { &mut high } else { &mut low }) = middle;
        }
        Ok(Some(figure(high)))
    }
}
