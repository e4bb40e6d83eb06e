//! Who has used a part's energy.

use crate::part::{Holder, Part};
use dpm_traits::{Duration, Instant, Policy, State};

/// What one holder has cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Total {
    /// The wakes that it was the first to need.
    pub wakes: u32,
    /// The time for which it kept the part from being asleep, transitions included.
    pub awake: Duration,
    /// The energy, in attojoules.
    pub attojoules: u128,
}

impl Total {
    const ZERO: Self = Self {
        wakes: 0,
        awake: Duration::ZERO,
        attojoules: 0,
    };

    /// The energy.
    pub fn joules(&self) -> f64 {
        self.attojoules as f64 * 1e-18
    }
}

/// A [`Total`] for each of the first `HOLDERS` that keep a part awake, and one for the rest.
pub struct Totals<const HOLDERS: usize> {
    holders: [Option<Holder>; HOLDERS],
    totals: [Total; HOLDERS],
    rest: Total,
    /// Who pays for the present stretch.
    payer: Option<Holder>,
    state: State,
    /// When that stretch began, and the part's energy by then.
    mark: Option<(Instant, u128)>,
}

impl<const HOLDERS: usize> Totals<HOLDERS> {
    /// Brings the totals up to `now`. Until then they lack the stretch since the last change.
    pub fn book<P: Policy, const N: usize>(&mut self, part: &Part<P, N>, now: Instant) {
        let used = part.manager().attojoules(now);
        let (then, before) = self.mark.replace((now, used)).unwrap_or((now, used));
        let is_awake = !matches!(self.state, State::Asleep(_));
        let total = self.of_payer();
        total.attojoules = total.attojoules.saturating_add(used.saturating_sub(before));
        if is_awake {
            total.awake += now - then;
        }
    }

    /// The holder and total of this index, in order of first use. The last, with no holder, is the rest.
    pub fn get(&self, index: usize) -> Option<(Option<Holder>, Total)> {
        let count = self.holders.iter().flatten().count();
        if index == count {
            return Some((None, self.rest));
        }
        Some((Some((*self.holders.get(index)?)?), *self.totals.get(index)?))
    }

    fn of_payer(&mut self) -> &mut Total {
        let mut entries = self.holders.iter_mut().zip(&mut self.totals);
        let entry = self.payer.and_then(|payer| {
            entries.find_map(|(holder, total)| {
                (*holder.get_or_insert(payer) == payer).then_some(total)
            })
        });
        entry.unwrap_or(&mut self.rest)
    }
}

/// [`Totals`], or `()` for a part that keeps none.
pub trait Tally: Send {
    const NEW: Self;

    /// Follows each change to `part`.
    fn update<P: Policy, const N: usize>(&mut self, part: &Part<P, N>, now: Instant);
}

impl Tally for () {
    const NEW: Self = ();

    fn update<P: Policy, const N: usize>(&mut self, _: &Part<P, N>, _: Instant) {}
}

impl<const HOLDERS: usize> Tally for Totals<HOLDERS> {
    const NEW: Self = Self {
        holders: [None; HOLDERS],
        totals: [Total::ZERO; HOLDERS],
        rest: Total::ZERO,
        payer: None,
        state: State::Idle,
        mark: None,
    };

    fn update<P: Policy, const N: usize>(&mut self, part: &Part<P, N>, now: Instant) {
        let state = part.manager().state();
        let payer = match state {
            State::Asleep(_) => None,
            State::Entering(_) => self.payer,
            _ => part.first_holder().or(self.payer),
        };
        if self.mark.is_some() && payer == self.payer && state == self.state {
            return;
        }
        self.book(part, now);
        let has_woken = matches!(state, State::Waking(_)) && state != self.state;
        (self.payer, self.state) = (payer, state);
        let total = self.of_payer();
        total.wakes = total.wakes.saturating_add(has_woken.into());
    }
}
