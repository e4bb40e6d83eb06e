//! `defmt` output for types whose insides are private. Each prints what its getters would tell.

use crate::snapshot::{Reader, Writer};
use crate::{Context, Device, Driver, FixedQueue, Policy, PowerManager, ServiceQueue};
use core::borrow::Borrow;
use defmt::{Format, Formatter, write};

impl<L> Format for Context<'_, L> {
    fn format(&self, f: Formatter<'_>) {
        write!(
            f,
            "Context {{ now: {}, state: {}, since: {}, pending: {} }}",
            self.now(),
            self.state(),
            self.since(),
            self.pending()
        );
    }
}

impl<P: Policy, D: Borrow<Device>> Format for PowerManager<P, D> {
    fn format(&self, f: Formatter<'_>) {
        write!(
            f,
            "PowerManager {{ state: {}, pending: {}, fault: {}, poll_at: {} }}",
            self.state(),
            self.pending(),
            self.fault(),
            self.poll_at()
        );
    }
}

impl<R, Q, S, P: Policy, D: Borrow<Device>> Format for Driver<R, Q, S, P, D> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Driver {{ manager: {} }}", self.manager);
    }
}

impl<T, const N: usize> Format for FixedQueue<T, N> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "FixedQueue {{ len: {}, capacity: {} }}", self.len(), N);
    }
}

impl Format for Reader<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Reader");
    }
}

impl Format for Writer<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "Writer");
    }
}
