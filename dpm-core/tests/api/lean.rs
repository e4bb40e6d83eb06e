//! The state machine alone.

use crate::rig::{BOARD, Rule, at, secs};
use dpm_traits::{Command, Device, Instant, LeanManager, PowerManager, State, checked};
use proptest::prelude::*;

proptest! {
    #[test]
    fn it_decides_as_the_full_manager_does(steps: Vec<(bool, u8)>, timeout in 0..20u64) {
        let rule = Rule::after(secs(timeout));
        let mut lean = LeanManager::new(&BOARD, rule.clone(), at(0)).unwrap();
        let mut full = PowerManager::new(&BOARD, rule, at(0));
        let mut now = at(0);
        macro_rules! both {
            ($report:ident) => {{
                _ = (lean.$report(now), full.$report(now));
            }};
        }
        let (next, wanted) = (lean.decide(), full.decide());
        prop_assert_eq!(next.command, wanted.command);
        for (is_request, gap) in steps {
            now += secs(u64::from(gap % 16) + 1);
            match lean.state() {
                _ if is_request && gap < 128 => both!(request),
                State::Busy => both!(served),
                State::Entering(_) => both!(asleep),
                State::Waking(_) => both!(awake),
                State::Asleep(_) if gap > 200 => both!(awake),
                _ => both!(advance),
            }
            let (next, wanted) = (lean.decide(), full.decide());
            // Only the full manager has time-outs, and those must not come into it.
            prop_assume!(full.stats().faults() == 0);
            prop_assert_eq!(next.command, wanted.command);
            prop_assert!(next.poll_at == wanted.poll_at || !matches!(lean.state(), State::Idle | State::Asleep(_)));
        }
        prop_assert_eq!(&lean.policy().events, &full.policy().events);
    }
}

#[test]
fn a_failed_command_is_tried_again_after_a_pause() {
    let mut lean = LeanManager::new(&BOARD, Rule::after(secs(10)), at(0)).unwrap();
    lean.asleep(at(0));
    lean.request(at(1));
    for (now, command) in [
        (1, Command::Wake),
        (7, Command::Wake),
        (13, Command::Serve),
        (19, Command::Serve),
    ] {
        lean.advance(at(now));
        if command == Command::Serve {
            lean.awake(at(now));
        }
        assert_eq!(lean.decide().command, Some(command));
        lean.failed(at(now));
        let next = lean.decide();
        assert_eq!(
            (next.command, next.poll_at, lean.pending()),
            (None, Some(at(now + 6)), 1)
        );
    }
}

#[test]
fn a_device_whose_limits_it_could_not_keep_is_refused() {
    #[rustfmt::skip]
    const PART: dpm_traits::DeviceBuilder = Device::builder()
        .idle_watts(1.0).busy_watts(1.0).service_secs(1.0)
        .sleep_watts(0.0).wake_secs(1.0).wake_joules(2.0);
    static DEVICES: [Device; 2] = [
        checked!(PART.tail_secs(1.0).build()),
        checked!(PART.cycles_per_day(9).build()),
    ];
    for device in &DEVICES {
        assert!(LeanManager::new(device, Rule::greedy(), Instant::ZERO).is_err());
    }
}
