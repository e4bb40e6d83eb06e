//! The check on the way into a manager or a board.
//!
//! It keeps an interrupt or a callback from making a second reference to what is behind it. Cortex-M0
//! cannot swap it atomically, nor need it: a handler ends before the code that it interrupted, and
//! threads have a mutex.

use crate::status::dpm_status::{self, *};
use core::ptr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicUsize, compiler_fence};

#[derive(Clone, Copy)]
pub(crate) enum Position {
    Open = 0,
    InCall = 1,
    /// Shut for good: the manager is now behind the gate of its board.
    Attached = 2,
}

/// Its position, mixed with its own address, which tells it from memory that is blank or has been moved.
#[repr(transparent)]
pub(crate) struct Gate(AtomicUsize);

impl Gate {
    /// `Ok` if it is open.
    pub fn check(&self) -> Result<(), dpm_status> {
        match self.0.load(Relaxed) ^ ptr::from_ref(self).addr() {
            0 => Ok(()),
            1 => Err(DPM_ERROR_BUSY),
            2 => Err(DPM_ERROR_ATTACHED),
            _ => Err(DPM_ERROR_UNINITIALISED),
        }
    }

    pub fn enter(&self) -> Result<(), dpm_status> {
        self.check().map(|()| self.set(Position::InCall))
    }

    pub fn set(&self, position: Position) {
        compiler_fence(SeqCst);
        (self.0).store(ptr::from_ref(self).addr() ^ position as usize, Relaxed);
        compiler_fence(SeqCst);
    }
}
