//! Random cases and orders.

use crate::case::{Action, Case, Mishap, Step};
use crate::provider::{Order, Orders};
use dpm_traits::{
    Command, Demand, Device, Duration, Goal, Instant, Limits, MAX_SLEEP_STATES, Priority, Reason,
    Report, Source,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::{option, sample};

fn action() -> impl Strategy<Value = Action> {
    // Two reasons, so that most releases find their lock.
    let reason = || sample::select(&const { [Reason::of::<0>(), Reason::of::<7>()] }[..]);
    let span = any::<Duration>;
    let reports = &[
        Report::Awake,
        Report::Asleep,
        Report::Served,
        Report::Refused,
    ][..];
    let mishap = prop_oneof![
        Just(Mishap::Refused),
        Just(Mishap::Error),
        Just(Mishap::Silent),
        Just(Mishap::Hopeless),
        Just(Mishap::Bounce),
        span().prop_map(Mishap::Slow),
    ];
    prop_oneof![
        36 => any::<Priority>().prop_map(Action::Request),
        12 => (span(), option::of(0..4u16)).prop_map(|(deadline, source)| {
            let mut demand = Demand::within(deadline * 4);
            demand.source = source.map(Source::new);
            Action::RequestWith(demand)
        }),
        1 => any::<Priority>().prop_map(Action::BadRequest),
        4 => (0..3usize).prop_map(Action::Withdraw),
        1 => (0..2u8).prop_map(Action::LockDepth),
        2 => (0..2u8).prop_map(Action::UnlockDepth),
        1 => prop_oneof![Just(0), 0..200u64].prop_map(|secs| Action::SlowWakes(Duration::from_secs(secs))),
        5 => span().prop_map(Action::PollAfter),
        1 => reason().prop_map(Action::Lock),
        8 => reason().prop_map(Action::Unlock),
        2 => span().prop_map(Action::LockFor),
        4 => span().prop_map(Action::Expect),
        7 => mishap.prop_map(Action::Mishap),
        3 => sample::select(reports).prop_map(Action::Report),
        3 => any::<Limits>().prop_map(Action::SetLimits),
        1 => any::<Goal>().prop_map(Action::SetGoal),
        1 => (0..1u64 << 62).prop_map(|micros| Action::SetClock(Instant::from_micros(micros))),
    ]
}

/// Up to 80 steps, over half of them requests.
impl Arbitrary for Case {
    type Parameters = ();
    type Strategy = BoxedStrategy<Self>;

    fn arbitrary_with((): ()) -> Self::Strategy {
        // Gaps of a few cycles are as common as gaps within one.
        let step = (any::<Duration>(), sample::select(&[1, 8][..]), action()).prop_map(
            |(after, stretch, action)| Step {
                after: after * stretch,
                action,
            },
        );
        (
            vec(step, 0..=80),
            any::<(Device, Limits, Goal)>(),
            option::of(1..12u32),
        )
            .prop_map(|(steps, (device, limits, goal), capacity)| Self {
                device,
                limits,
                goal,
                capacity,
                steps,
            })
            .boxed()
    }
}

/// Up to 30 orders, a fifth of them first polled late.
impl Arbitrary for Orders {
    type Parameters = ();
    type Strategy = BoxedStrategy<Self>;

    fn arbitrary_with((): ()) -> Self::Strategy {
        let command = prop_oneof![
            3 => Just(Command::Serve),
            2 => (0..MAX_SLEEP_STATES as u8).prop_map(Command::Sleep),
            1 => Just(Command::Wake),
        ];
        let order = (
            any::<Duration>(),
            command,
            option::weighted(0.2, any::<Duration>()),
        )
            .prop_map(|(after, command, late)| Order {
                after,
                command,
                first_poll: late.unwrap_or_default(),
            });
        vec(order, 0..=30).prop_map(Self).boxed()
    }
}
