//! The audit must notice a faulty manager. Each test forges the journal that one would leave.

use super::audit::audit;
use super::journal::{Entry, Journal};
use super::run::{Polling, run};
use super::{Action, Case, Rule, Step};
use dpm_traits::{
    Command, Context, Demand, Duration, Event, Instant, Limits, Policy, Priority, Report, Sleep,
};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// Sleeps at once, and holds for as long as it may.
struct Greedy;

impl Policy for Greedy {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        Some(Sleep {
            at: cx.now(),
            depth: u8::MAX,
        })
    }

    fn wake(&self, _: &Context<'_>) -> Option<Instant> {
        None
    }
}

#[track_caller]
fn is_caught(rule: Rule, detail: &str, forge: impl Fn(&Case) -> Journal) {
    let (cases, mut runner) = (any::<Case>(), TestRunner::deterministic());
    let cases = (0..256).map(|_| cases.new_tree(&mut runner).unwrap().current());
    let mut found = cases.filter_map(|case| audit(&case, &forge(&case)).err());
    assert!(
        found.any(|found| found.rule == rule && found.detail.contains(detail)),
        "{detail}"
    );
}

fn honest(case: &Case) -> Journal {
    run(case, Greedy, Polling::WhenDue).unwrap()
}

fn edited(edit: impl Fn(Entry) -> Vec<Entry>) -> impl Fn(&Case) -> Journal {
    move |case| {
        let entries = honest(case).into_iter();
        entries
            .flat_map(|(now, entry)| edit(entry).into_iter().map(move |entry| (now, entry)))
            .collect()
    }
}

/// A manager that works to other limits than it was given.
fn with_limits(bend: impl Fn(Limits) -> Limits) -> impl Fn(&Case) -> Journal {
    move |case| {
        honest(&Case {
            limits: bend(case.limits),
            ..case.clone()
        })
    }
}

/// A manager that is deaf to some of the caller's actions.
fn deaf_to(ignored: impl Fn(Action) -> bool) -> impl Fn(&Case) -> Journal {
    move |case| {
        let harmless = Action::SetGoal(case.goal);
        let mute = |step: &Step| Step {
            action: if ignored(step.action) {
                harmless
            } else {
                step.action
            },
            ..*step
        };
        let mut journal = honest(&Case {
            steps: case.steps.iter().map(mute).collect(),
            ..case.clone()
        });
        let actions = journal
            .iter_mut()
            .filter(|(_, entry)| matches!(entry, Entry::Did(_)));
        actions
            .zip(&case.steps)
            .for_each(|((_, entry), step)| *entry = Entry::Did(step.action));
        journal
    }
}

#[test]
fn requests_that_are_dropped_doubled_reordered_or_wrongly_refused_are_caught() {
    for copies in [0, 2] {
        let forge = edited(|entry| {
            vec![
                entry;
                if let Entry::Returned(_) = entry {
                    copies
                } else {
                    1
                }
            ]
        });
        is_caught(Rule::Requests, "owed", forge);
    }
    is_caught(Rule::Requests, "got Some(Rejected", |case| {
        honest(&Case {
            capacity: Some(1),
            ..case.clone()
        })
    });
    let all_normal = edited(|entry| match entry {
        Entry::Arrived(request, _) => vec![Entry::Arrived(request, Priority::Normal.into())],
        entry => vec![entry],
    });
    is_caught(Rule::Requests, "in place of", all_normal);
}

#[test]
fn illegal_and_hasty_commands_are_caught() {
    let wake = Entry::Commanded(Command::Wake, None);
    is_caught(
        Rule::Commands,
        "Wake is given in Waking",
        edited(|entry| vec![entry; 1 + usize::from(entry == wake)]),
    );
    let refused = Entry::Heard(Report::Refused);
    is_caught(
        Rule::Commands,
        "retried",
        edited(|entry| {
            if entry == wake {
                vec![wake, refused, wake]
            } else {
                vec![entry]
            }
        }),
    );
}

#[test]
fn each_limit_that_is_not_kept_is_caught() {
    let longer = |limits: Limits| limits.with_hold(limits.hold() + Duration::from_micros(1));
    is_caught(Rule::Limits, "the hold", with_limits(longer));
    is_caught(
        Rule::Limits,
        "too slow",
        with_limits(|limits| limits.with_max_wait(None)),
    );
    is_caught(
        Rule::Limits,
        "budget",
        with_limits(|limits| limits.with_cycles_per_day(None)),
    );
    is_caught(
        Rule::Limits,
        "awake",
        with_limits(|limits| limits.with_min_awake(Duration::ZERO)),
    );
    is_caught(Rule::Limits, "filling", |case| {
        honest(&Case {
            capacity: None,
            ..case.clone()
        })
    });
}

#[test]
fn ignored_locks_hints_and_new_limits_are_caught() {
    // The policy is told of each lock, but the device is not kept awake.
    let unlocked = edited(|entry| match entry {
        Entry::Did(Action::LockFor(span)) => vec![Entry::Did(Action::LockFor(span * 2))],
        entry => vec![entry],
    });
    is_caught(Rule::Uses, "goes on", unlocked);
    is_caught(
        Rule::Limits,
        "announced",
        deaf_to(|action| matches!(action, Action::Expect(_))),
    );
    is_caught(
        Rule::Limits,
        "forbidden",
        deaf_to(|action| matches!(action, Action::SetLimits(_))),
    );
}

#[test]
fn wrong_totals_are_caught() {
    for (detail, lost, share) in [("Counts", 1, 1.0), (" J", 0, 0.999_999)] {
        let forge = edited(|mut entry| {
            if let Entry::Closed(books) = &mut entry {
                books.counts.lost += lost;
                books.joules *= share;
            }
            vec![entry]
        });
        is_caught(Rule::Totals, detail, forge);
    }
}

#[test]
fn ignored_deadlines_depth_locks_and_withdrawals_are_caught() {
    let sooner = edited(|entry| match entry {
        Entry::Arrived(request, demand) if demand.deadline.is_some() => {
            vec![Entry::Arrived(request, Demand::within(Duration::ZERO))]
        }
        entry => vec![entry],
    });
    is_caught(Rule::Limits, "for a deadline", sooner);
    let is_depth_lock = |action| matches!(action, Action::LockDepth(_));
    is_caught(Rule::Limits, "deeper than a lock", deaf_to(is_depth_lock));
    let unnoticed = edited(|entry| vec![entry; usize::from(!matches!(entry, Entry::Withdrawn(_)))]);
    is_caught(Rule::Uses, "goes on", unnoticed);
}

#[test]
fn uses_that_bypass_the_policy_are_caught() {
    is_caught(
        Rule::Uses,
        "not told",
        deaf_to(|action| matches!(action, Action::Lock(_))),
    );
    let unheard = edited(|entry| {
        let is_arrival = matches!(entry, Entry::Told(Event::Arrival { .. }));
        vec![entry; usize::from(!is_arrival)]
    });
    is_caught(Rule::Uses, "not told", unheard);
}

#[test]
fn a_back_off_that_is_spent_awake_is_caught() {
    /// Never sleeps with requests pending.
    struct Vigilant;
    impl Policy for Vigilant {
        fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
            Greedy.sleep(cx).filter(|_| cx.pending() == 0)
        }
    }
    is_caught(Rule::Limits, "through the back-off", |case| {
        let mut journal = run(case, Vigilant, Polling::WhenDue).unwrap();
        for (_, entry) in &mut journal {
            if let Entry::WouldSleep(would) = entry {
                *would = true;
            }
        }
        journal
    });
}
