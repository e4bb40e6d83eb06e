//! What a request asks for, as C describes it.

use crate::status::dpm_status::{self, DPM_ERROR_ARGUMENT};
use dpm_traits::{Activity, Demand, Duration, Instant, Source, Waiting};

/// How long a request may wait, and what caused it. All zeros is an ordinary request.
#[derive(Default)]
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
    /// It may be skipped, to keep a mean power or a budget. The call then gives DPM_ERROR_SKIPPED.
    pub optional: bool,
    /// What kind of work it is: one of the device's activities, from 1. 0: its usual work.
    pub activity: u8,
}

impl dpm_demand {
    pub(crate) fn new(urgent: bool, source: u16) -> Self {
        Self {
            urgent,
            source,
            ..Self::default()
        }
    }

    pub(crate) fn demand(&self) -> Result<Demand, dpm_status> {
        let mut demand = self.timing();
        demand.source = (self.source != 0).then_some(Source::new(self.source));
        (demand.activity, demand.is_optional) = (activity(self.activity)?, self.optional);
        Ok(demand)
    }

    /// All that a queue's order depends on.
    fn timing(&self) -> Demand {
        let mut demand = if self.urgent {
            Demand::URGENT
        } else {
            Demand::NORMAL
        };
        demand.deadline = (self.has_deadline || self.deadline_us != 0)
            .then_some(Duration::from_micros(self.deadline_us));
        demand
    }
}

pub(crate) fn activity(number: u8) -> Result<Option<Activity>, dpm_status> {
    let index = number.checked_sub(1);
    (index.map(|index| Activity::new(index).ok_or(DPM_ERROR_ARGUMENT))).transpose()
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
            demand: self.demand.demand().unwrap_or(self.demand.timing()),
        }
    }
}

/// A request's place in the order of service: the time at which it is or becomes urgent.
/// Serve the least first, and equals in order of arrival.
#[unsafe(no_mangle)]
pub extern "C" fn dpm_rank(request: dpm_waiting) -> u64 {
    request.waiting().rank()
}
