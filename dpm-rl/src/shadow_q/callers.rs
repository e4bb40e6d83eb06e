//! Whether the callers block: wait for each answer before they ask again.
//!
//! If they do, a sleep puts off all their later requests, and so saves less than it seems to. Several
//! such callers overlap as any traffic does. What gives them away is that they fall silent while they
//! wait for a wake, and are back as soon as it is over.

use serde::{Deserialize, Serialize};

/// Levels of [`Callers::trust`].
const KNOWN_TO_BLOCK: u8 = 16;
const UNKNOWN: u8 = 64;
const TRUSTED: u8 = 104;
/// Trust from here on is not lost for want of wakes.
const LASTING: u8 = 160;

/// Independent requests are prompt after at most about half of the wakes, so their trust rises.
const PER_FOLLOWER: u8 = 24;
const PER_PROMPT_CALLER: u8 = 6;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Callers {
    /// Idle periods to go before they are taken to be one caller, unless requests overlap first.
    pub overlap_memory: u8,
    /// The evidence that requests come whether or not others wait.
    pub trust: u8,
    /// How many waited for the last wake, until the next arrival shows what that means.
    pub woken: u8,
}

impl Callers {
    pub const NEW: Self = Self {
        overlap_memory: 0,
        trust: UNKNOWN,
        woken: 0,
    };

    /// Nothing shows that they do not block.
    pub fn may_block(&self) -> bool {
        self.overlap_memory == 0 || self.trust < TRUSTED
    }

    pub fn block(&self) -> bool {
        self.trust < KNOWN_TO_BLOCK
    }

    /// Whether requests have been held in vain: none came to share the wake, and the next came right
    /// after it.
    pub fn never_batch(&self) -> bool {
        self.overlap_memory == 0 && self.block()
    }

    /// Judges the last wake, by whether its callers were silent before it and `prompt` after it.
    #[inline(never)] // Three copies take 80 bytes more.
    pub fn judge(&mut self, prompt: bool) {
        let woken = core::mem::take(&mut self.woken).min(4);
        self.trust = match prompt {
            true => self.trust.saturating_sub(woken * PER_PROMPT_CALLER),
            false => (self.trust).saturating_add(woken.saturating_sub(1) * PER_FOLLOWER),
        };
    }

    /// Lets weak evidence lapse, since a device that stays awake gets no more.
    pub fn fade(&mut self) {
        match self.trust {
            ..UNKNOWN => self.trust += 1,
            UNKNOWN | LASTING.. => {}
            _ => self.trust -= 1,
        }
    }
}
