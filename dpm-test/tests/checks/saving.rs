//! Mistakes in saving a policy are found.

use dpm_test::{Rule, check_persist};
use dpm_traits::snapshot::{Persist, Reader, Writer};
use dpm_traits::{Context, Duration, Event, Policy, Sleep};

/// Waits a second for each request so far, and saves and restores its count this many times.
struct Counting {
    requests: u64,
    saves: usize,
    restores: usize,
}

impl Policy for Counting {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        let at = cx.since() + Duration::from_secs(self.requests);
        Some(Sleep { at, depth: 0 })
    }

    fn on_event(&mut self, event: Event, _: &Context<'_>) {
        self.requests += u64::from(matches!(event, Event::Arrival { .. }));
    }
}

impl Persist for Counting {
    const MAX_BYTES: usize = 8;

    fn save(&self, out: &mut Writer<'_>) {
        (0..self.saves).for_each(|_| out.state(&self.requests));
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        (0..self.restores).for_each(|_| input.state(&mut self.requests));
    }
}

#[test]
fn each_mistake_in_saving_a_policy_is_named() {
    let check = |saves, restores| {
        check_persist(|_| Counting {
            requests: 0,
            saves,
            restores,
        })
    };
    check(1, 1).unwrap();
    for (saves, restores, words) in [
        (0, 0, "once resumed"),
        (1, 0, "`restore`"),
        (99, 99, "MAX_BYTES"),
    ] {
        let failure = check(saves, restores).unwrap_err();
        assert_eq!(failure.violation.rule, Rule::Resumes, "{failure}");
        assert!(failure.violation.detail.contains(words), "{failure}");
    }
}
