//! Saving and resuming, with a policy that counts its events.

use dpm_traits::snapshot::{BufferTooSmall, Persist, Reader, SnapshotError, Writer, max_bytes};
use dpm_traits::{
    Command, Context, Device, DeviceBuilder, Duration, Event, Instant, Limits, Policy,
    PowerManager, Reason, Sleep, State,
};
use serde::{Serialize, de::DeserializeOwned};

/// `T` is a second piece of state, to vary the layout under one identity.
struct Counting<T = u16> {
    timeout: Duration,
    arrivals: u32,
    extra: T,
}

impl<T> Policy for Counting<T> {
    fn sleep(&self, cx: &Context<'_>) -> Option<Sleep> {
        // From now, so that asking again would show.
        Some(Sleep {
            at: cx.now() + self.timeout,
            depth: 0,
        })
    }

    fn on_event(&mut self, event: Event, _: &Context<'_>) {
        self.arrivals += u32::from(matches!(event, Event::Arrival { .. }));
    }
}

impl<T: Serialize + DeserializeOwned> Persist for Counting<T> {
    const MAX_BYTES: usize = max_bytes::<u32>() + max_bytes::<T>();

    fn save(&self, out: &mut Writer<'_>) {
        out.identity("counting 1");
        out.setting(&self.timeout);
        out.state(&self.arrivals);
        out.state(&self.extra);
    }

    fn restore(&mut self, input: &mut Reader<'_>) {
        input.state(&mut self.arrivals);
        input.state(&mut self.extra);
    }
}

type Manager<T = u16> = PowerManager<Counting<T>, Device>;

fn at(secs: u64) -> Instant {
    Instant::from_secs(secs)
}

#[rustfmt::skip]
fn board() -> DeviceBuilder {
    Device::builder().idle_watts(2.0).busy_watts(2.0).service_secs(1.0)
        .sleep_watts(1.0).wake_secs(1.0).wake_joules(5.0)
}

fn fresh<T: Default>(board: DeviceBuilder, timeout_secs: u64) -> Manager<T> {
    let policy = Counting {
        timeout: Duration::from_secs(timeout_secs),
        arrivals: 0,
        extra: T::default(),
    };
    PowerManager::new(board.build().unwrap(), policy, at(0))
}

/// Saved at 105 s, and due to sleep at 111 s.
fn snapshot() -> Vec<u8> {
    let mut manager: Manager = fresh(board(), 10);
    manager.request(at(100)).unwrap();
    assert_eq!(manager.poll(at(100)), Some(Command::Serve));
    manager.served(at(101));
    assert_eq!(manager.poll(at(105)), None);
    manager
        .save(&mut [0; <Manager>::SNAPSHOT_BYTES])
        .unwrap()
        .to_vec()
}

fn resumed(mut manager: Manager, now: Instant) -> Manager {
    manager.resume(now, &snapshot()).unwrap();
    assert_eq!(manager.policy().arrivals, 1);
    manager
}

#[test]
fn a_deadline_survives_a_clock_that_ran_on_or_was_reset() {
    assert_eq!(
        resumed(fresh(board(), 10), at(108)).poll_at(),
        Some(at(111))
    );
    let mut manager = resumed(fresh(board(), 10), at(0));
    assert_eq!(manager.poll_at(), Some(at(6)));
    manager.rebase(at(0), Duration::from_secs(4));
    assert_eq!(manager.poll_at(), Some(at(2)));
}

#[test]
fn changed_settings_take_effect_at_once() {
    assert_eq!(
        resumed(fresh(board(), 20), at(105)).poll_at(),
        Some(at(125))
    );
    let rated = board().cycles_per_day(24);
    assert_eq!(resumed(fresh(rated, 10), at(105)).poll_at(), Some(at(3600)));
    let never = Limits::new().with_max_wait(Some(Duration::ZERO));
    assert_eq!(
        resumed(fresh(board(), 10).with_limits(never), at(105)).poll_at(),
        None
    );
}

#[test]
fn each_refusal_has_its_reason() {
    let refusal = |board, bytes: &[u8]| fresh::<u16>(board, 10).resume(at(0), bytes).unwrap_err();
    let flipped = |index: usize| {
        let mut bytes = snapshot();
        bytes[index] ^= 2;
        bytes
    };
    assert_eq!(refusal(board(), &[0xff; 512]), SnapshotError::NotASnapshot);
    let later_format = [b"dpm\x04", &snapshot()[4..]].concat();
    assert_eq!(refusal(board(), &later_format), SnapshotError::Version(4));
    assert_eq!(refusal(board(), &flipped(30)), SnapshotError::Corrupt);
    for other in [
        board().idle_watts(1.5),
        board().busy_watts(3.0),
        board().service_secs(2.0),
        board().entry_secs(1.0),
        board().entry_joules(1.0),
        board().wake_secs(2.0),
        board().wake_joules(6.0),
        board().deepens_asleep(true),
        board().sleep_watts(0.5).wake_secs(1.0).wake_joules(9.0),
    ] {
        assert_eq!(refusal(other, &snapshot()), SnapshotError::OtherDevice);
    }
}

#[test]
fn a_longer_or_shorter_state_is_refused_before_anything_is_overwritten() {
    fn check<T: Default + Serialize + DeserializeOwned>() {
        let mut manager = fresh::<T>(board(), 10);
        assert_eq!(
            manager.resume(at(0), &snapshot()),
            Err(SnapshotError::OtherPolicy)
        );
        assert_eq!(
            (manager.policy().arrivals, manager.stats().served()),
            (0, 0)
        );
    }
    check::<u8>();
    check::<u32>();
}

#[test]
fn a_small_buffer_is_told_what_is_needed_and_a_padded_one_opens() {
    let mut bytes = snapshot();
    let (needed, manager) = (bytes.len(), resumed(fresh(board(), 10), at(105)));
    for length in 0..needed {
        assert_eq!(
            manager.save(&mut vec![0; length]),
            Err(BufferTooSmall { needed })
        );
    }
    assert_eq!(manager.save(&mut vec![0; needed]), Ok(&bytes[..]));
    bytes.resize(1024, 0xff);
    assert_eq!(fresh::<u16>(board(), 10).resume(at(105), &bytes), Ok(()));
}

#[test]
fn a_restart_keeps_the_totals_and_the_settings_and_starts_the_rest_afresh() {
    let mut old: Manager = fresh(board(), 10);
    old.asleep(at(50));
    old.request(at(100)).unwrap();
    old.lock(at(105), Reason::of::<0>()).unwrap();
    let mut buffer = [0; <Manager>::SNAPSHOT_BYTES];
    let snapshot = old.save(&mut buffer).unwrap();

    let limits = Limits::new().with_min_awake(Duration::from_secs(30));
    let mut manager: Manager = fresh(board(), 10).with_limits(limits);
    manager.set_capacity(at(0), Some(4));
    manager.restart(at(1000), snapshot).unwrap();
    let cx = manager.context();
    assert_eq!(
        (cx.state(), cx.since(), cx.empty_since()),
        (State::Idle, at(105), Some(at(105)))
    );
    assert_eq!((cx.cycle_credit(), cx.batch_limit()), (Duration::ZERO, 2));
    assert_eq!(
        (manager.locks().count(), manager.poll_at()),
        (0, Some(at(1030)))
    );
    let stats = manager.stats();
    assert_eq!(
        (stats.cycles(), stats.total_latency()),
        (1, Duration::from_secs(5))
    );
}
