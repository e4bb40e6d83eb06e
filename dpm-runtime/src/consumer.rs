//! What a budget needs of each part of a board.

use crate::control::Control;
use crate::host::Host;
use core::borrow::Borrow;
use core::ops::Deref;
use dpm_traits::{Device, Goal, Instant, Policy, PowerManager, Share};

/// A part of a board, as a [`Budget`](crate::Budget) sees it: a `PowerManager`, or a reference
/// to a `Managed` of either kind.
pub trait Consumer {
    /// All the energy that it has used up to `now`, in attojoules (picowatt-microseconds).
    fn attojoules(&mut self, now: Instant) -> u128;

    /// Gives its policy the board's price of waiting. A policy that takes no goal ignores it.
    fn set_price(&mut self, now: Instant, price: Goal);

    /// Tells it how much of its optional work to do. The default ignores that.
    fn set_optional_share(&mut self, now: Instant, share: Share) {
        let _ = (now, share);
    }
}

impl<P: Policy, D: Borrow<Device>> Consumer for PowerManager<P, D> {
    fn attojoules(&mut self, now: Instant) -> u128 {
        PowerManager::attojoules(self, now)
    }

    fn set_price(&mut self, now: Instant, price: Goal) {
        // A fixed timeout has no use for a price, but its energy still counts.
        let _ = self.set_goal(now, price);
    }

    fn set_optional_share(&mut self, now: Instant, share: Share) {
        PowerManager::set_optional_share(self, now, share);
    }
}

/// A reference to a `Managed` of either kind.
impl<M, P: Policy, K, C: Host<K>, const N: usize> Consumer for &M
where
    M: Deref<Target = Control<P, K, C, N>>,
{
    fn attojoules(&mut self, _: Instant) -> u128 {
        self.manage(Consumer::attojoules)
    }

    fn set_price(&mut self, _: Instant, price: Goal) {
        self.manage(|manager, now| manager.set_price(now, price));
    }

    fn set_optional_share(&mut self, _: Instant, share: Share) {
        self.manage(|manager, now| manager.set_optional_share(now, share));
    }
}
