//! Counted reasons to stay awake, or out of the deep states.

use crate::status::NEVER;
use crate::time::Instant;
use serde::{Deserialize, Serialize};

/// Why a lock is held: a number from 0 to 7, with a meaning of your choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Reason(u8);

impl Reason {
    const COUNT: u8 = 8;

    /// Reason number `N`. A number over 7 does not compile.
    pub const fn of<const N: u8>() -> Self {
        const { assert!(N < Self::COUNT, "lock reasons go from 0 to 7") };
        Self(N)
    }

    /// Reason number `number`, or `None` if that is over 7.
    pub const fn new(number: u8) -> Option<Self> {
        if number < Self::COUNT {
            Some(Self(number))
        } else {
            None
        }
    }

    /// The reason's number.
    pub const fn number(self) -> u8 {
        self.0 % Self::COUNT
    }
}

/// A lock could not be taken or released. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum LockError {
    /// There were more releases than locks.
    #[error("no lock is held for that reason")]
    NotHeld,
    /// The count is at its limit.
    #[error("255 locks are already held for that reason")]
    TooMany,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Locks {
    pub by_reason: [u8; Reason::COUNT as usize],
    /// By the deepest state that each allows. One that allows all four states is not counted.
    pub by_depth: [u8; 3],
    /// When the timed lock of each reason ends.
    pub timed: [Instant; Reason::COUNT as usize],
}

impl Locks {
    pub const NONE: Self = Self {
        by_reason: [0; Reason::COUNT as usize],
        by_depth: [0; 3],
        timed: [Instant::ZERO; Reason::COUNT as usize],
    };

    pub fn of_reason(&mut self, reason: Reason) -> &mut u8 {
        &mut self.by_reason[usize::from(reason.number())]
    }

    pub fn timed_end(&mut self, reason: Reason) -> &mut Instant {
        &mut self.timed[usize::from(reason.number())]
    }

    /// Until when they keep the device awake, if none is released.
    pub fn end(&self) -> Instant {
        if u64::from_ne_bytes(self.by_reason) != 0 {
            return NEVER;
        }
        self.timed
            .iter()
            .fold(Instant::ZERO, |end, &it| end.max(it))
    }

    pub fn allow(&self, depth: u8) -> bool {
        let mut shallower = self.by_depth.iter().take(depth.into());
        shallower.all(|&count| count == 0)
    }

    pub fn limit_depth(&self) -> bool {
        self.by_depth != [0; 3]
    }

    pub fn reasons(&self, now: Instant) -> impl Iterator<Item = Reason> + use<> {
        let is_held: [bool; Reason::COUNT as usize] =
            core::array::from_fn(|place| self.by_reason[place] > 0 || self.timed[place] > now);
        let all = (0..Reason::COUNT).map(Reason).zip(is_held);
        all.filter_map(|(reason, is_held)| is_held.then_some(reason))
    }
}

pub(crate) fn take(count: &mut u8) -> Result<(), LockError> {
    *count = count.checked_add(1).ok_or(LockError::TooMany)?;
    Ok(())
}

pub(crate) fn release(count: &mut u8) -> Result<(), LockError> {
    *count = count.checked_sub(1).ok_or(LockError::NotHeld)?;
    Ok(())
}
