//! A trace keeps all that is known of each request together.

use dpm_log::{Request, Tags, Trace, TraceBuilder};
use dpm_traits::{Duration, Instant};
use proptest::prelude::*;

#[test]
fn tags_follow_their_requests_through_sorting_and_selection() {
    let mut builder = TraceBuilder::default();
    let tags = Tags {
        deadline: Some(Duration::from_secs(60)),
        source: builder.source("alarm"),
        part: builder.part("modem"),
    };
    builder.push_tagged(Request::at(Instant::from_secs(9)), tags);
    builder.push(Request::at(Instant::from_secs(2)));
    builder.push(Request::at(Instant::from_secs(5)));

    let later = builder.finish().slice(1..3);
    assert_eq!(later.arrivals(), [0, 4].map(Instant::from_secs));
    assert_eq!([later.tags(0), later.tags(1)], [Tags::default(), tags]);
    assert_eq!(later.source_name(tags.source.unwrap()), Some("alarm"));
    assert!(later.has_deadlines() && !later.slice(0..1).has_deadlines());
}

proptest! {
    #[test]
    fn requests_keep_their_fields_and_ties_their_order(
        rows in prop::collection::vec((5..25u64, prop::option::of(0..9u64), any::<bool>()), 1..40),
    ) {
        let mut requests: Vec<_> = rows
            .into_iter()
            .map(|(arrival, service, urgent)| Request {
                arrival: Instant::from_secs(arrival),
                service: service.map(Duration::from_millis),
                urgent,
            })
            .collect();
        let trace = Trace::from_requests(requests.clone());

        requests.sort_by_key(|request| request.arrival);
        let origin = requests[0].arrival - Instant::ZERO;
        requests.iter_mut().for_each(|request| request.arrival = request.arrival - origin);
        prop_assert_eq!(trace.requests().collect::<Vec<_>>(), requests);
    }
}
