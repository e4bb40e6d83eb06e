//! Random traces.

use crate::trace::{Request, Trace};
use dpm_traits::{Duration, Instant, Priority};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

/// From 1 to 200 requests, some urgent and some with their own service time.
impl Arbitrary for Trace {
    type Parameters = ();
    type Strategy = BoxedStrategy<Self>;

    fn arbitrary_with((): ()) -> Self::Strategy {
        let service = option::weighted(0.2, any::<Duration>());
        let rows = vec((any::<Duration>(), service, any::<Priority>()), 1..=200);
        let traces = rows.prop_map(|rows| {
            let mut arrival = Instant::ZERO;
            Self::from_requests(rows.into_iter().map(|(gap, service, priority)| {
                arrival += gap;
                let mut request = Request::at(arrival);
                (request.service, request.urgent) = (service, priority == Priority::Urgent);
                request
            }))
        });
        traces.boxed()
    }
}
