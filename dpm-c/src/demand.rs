//! What a request asks for, as C describes it.

use dpm_traits::{Demand, Duration, Instant, Priority, Source, Waiting};

/// How long a request may wait, and what caused it. All zeros is an ordinary request.
#[repr(C)]
pub struct dpm_demand {
    /// Service must start within this time of the arrival, and the request may be held until then.
    /// 0: it has no deadline, so the limits decide.
    pub deadline_us: u64,
    /// What caused it, by a number of your choice. 0: not said.
    pub source: u16,
    /// It is never held, and is to be served first.
    pub urgent: bool,
    /// Takes a deadline_us of 0 to mean "at once". Set it if you compute your deadlines.
    pub has_deadline: bool,
}

impl dpm_demand {
    pub(crate) fn demand(&self) -> Demand {
        let mut demand = Demand::from(priority(self.urgent));
        demand.deadline = (self.has_deadline || self.deadline_us != 0)
            .then_some(Duration::from_micros(self.deadline_us));
        with_source(demand, self.source)
    }
}

pub(crate) fn priority(urgent: bool) -> Priority {
    if urgent {
        Priority::Urgent
    } else {
        Priority::Normal
    }
}

pub(crate) fn with_source(mut demand: Demand, source: u16) -> Demand {
    demand.source = (source != 0).then_some(Source::new(source));
    demand
}

/// What your queue keeps of a request, to put it in order or to withdraw it.
#[repr(C)]
pub struct dpm_waiting {
    /// When it arrived.
    pub since_us: u64,
    /// What it asked for.
    pub demand: dpm_demand,
}

impl dpm_waiting {
    pub(crate) fn waiting(&self) -> Waiting {
        Waiting {
            since: Instant::from_micros(self.since_us),
            demand: self.demand.demand(),
        }
    }
}

/// A request's place in the order of service: urgent ones, then the earliest deadline, then the rest.
/// Serve the least first, and equals in order of arrival.
#[unsafe(no_mangle)]
pub extern "C" fn dpm_rank(request: dpm_waiting) -> u64 {
    request.waiting().rank()
}
