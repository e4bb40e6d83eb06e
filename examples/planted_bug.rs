//! A policy with a planted bug, and the one call that finds it and shrinks it to a few events.
//!
//!     cargo run --example planted_bug

use dpm_test::{Case, Failure, check_policy};
use dpm_traits::{Context, Duration, Event, Instant, Policy, Sleep};

/// Sleeps at once if the requests of the last batch were far apart.
#[derive(Default)]
struct Batcher {
    slept_at: Instant,
    held: u64,
    mean_gap: Duration,
}

impl Policy for Batcher {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let timeout = cx.device().break_even() - self.mean_gap;
        Some(Sleep {
            at: cx.since() + timeout,
            depth: cx.device().deepest(),
        })
    }

    fn on_event(&mut self, event: Event, cx: &Context<'_>) {
        match event {
            Event::Entering => (self.slept_at, self.held) = (cx.now(), 0),
            Event::Arrival { .. } => self.held += 1,
            // The bug: not every wake has a request behind it.
            Event::Waking => {
                let asleep = cx.now() - self.slept_at;
                self.mean_gap = Duration::from_micros(asleep.as_micros() / self.held);
            }
            _ => {}
        }
    }
}

fn find_bug() -> Failure<Case> {
    check_policy(|_| Batcher::default()).expect_err("the bug was not found")
}

fn main() {
    print!("{}", find_bug());
}

#[test]
fn the_bug_is_shrunk_to_a_few_events() {
    let failure = find_bug();
    assert!(
        failure.violation.detail.contains("divide by zero"),
        "{failure}"
    );
    assert!(failure.case.steps.len() <= 3, "{failure}");
}
