//! The changes of state that are worth a row.

use dpm_traits::{Instant, State};

/// Passes changes on in order, but for states that last no time and are not transitions.
pub(crate) struct Timeline<F> {
    on_change: F,
    /// Whether a service that takes no time leaves a second `Idle`, which marks the new idle time.
    repeats: bool,
    now: Instant,
    /// The changes at that instant, by part.
    changes: Vec<(usize, State)>,
    /// The last row of each part.
    rows: Vec<Option<(Instant, State)>>,
}

impl<F: FnMut(Instant, usize, State)> Timeline<F> {
    pub fn new(parts: usize, repeats: bool, on_change: F) -> Self {
        Self {
            on_change,
            repeats,
            now: Instant::ZERO,
            changes: Vec::from_iter((0..parts).map(|part| (part, State::Idle))),
            rows: vec![None; parts],
        }
    }

    pub fn change(&mut self, now: Instant, part: usize, state: State) {
        if now > self.now {
            self.flush();
            self.now = now;
        }
        let last = self.changes.iter().rposition(|&(of, _)| of == part);
        let row = self.rows[part].map(|(_, state)| state);
        if last.map(|last| self.changes[last].1).or(row) == Some(state) {
            return;
        }
        if let Some(last) = last.filter(|&last| !is_transition(self.changes[last].1)) {
            self.changes.remove(last);
        }
        self.changes.push((part, state));
        // These are held back until time passes, so no caller could see such a loop.
        debug_assert!(self.changes.len() < 1 << 20, "the board spins at {now:?}");
    }

    /// Gives every part a last row at `end`.
    pub fn finish(mut self, end: Instant) {
        self.flush();
        for (part, row) in self.rows.into_iter().enumerate() {
            if let Some((_, state)) = row.filter(|&(at, _)| at < end) {
                (self.on_change)(end, part, state);
            }
        }
    }

    fn flush(&mut self) {
        for (part, state) in self.changes.drain(..) {
            if self.repeats || self.rows[part].is_none_or(|(_, last)| last != state) {
                self.rows[part] = Some((self.now, state));
                (self.on_change)(self.now, part, state);
            }
        }
    }
}

fn is_transition(state: State) -> bool {
    matches!(state, State::Entering(_) | State::Waking(_))
}
