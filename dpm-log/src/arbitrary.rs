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
        let request = (
            any::<Duration>(),
            option::weighted(0.2, any::<Duration>()),
            any::<Priority>(),
        );
        vec(request, 1..=200)
            .prop_map(|requests| {
                let mut arrival = Instant::ZERO;
                Self::from_requests(requests.into_iter().map(|(gap, service, priority)| {
                    arrival += gap;
                    Request {
                        arrival,
                        service,
                        urgent: priority == Priority::Urgent,
                    }
                }))
            })
            .boxed()
    }
}
