//! What is done at the alarm.

use crate::instance::{Board, Member};
use crate::port::micros;
use crate::session::Session;
use crate::status::{dpm_status, output};
use crate::storage::{DPM_MAX_WAITERS, dpm_board, dpm_manager};

/// Suspends or resumes each part if that is due, and calls the waiters whose turn has come.
///
/// Call it at the alarm, or in a main loop before each sleep. An early call does nothing, and a late
/// one acts at once. `next_us`, which may be null, is given the time until the next call is due, or
/// DPM_FOREVER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_board_run(board: *mut dpm_board, next_us: *mut u64) -> dpm_status {
    unsafe { run_and_tell(Board::at(board), next_us) }
}

/// As dpm_board_run, for the board that this manager is on, or that dpm_attach has made for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_run(manager: *mut dpm_manager, next_us: *mut u64) -> dpm_status {
    unsafe { run_and_tell(Member::at(manager).map(|it| it.link().board), next_us) }
}

unsafe fn run_and_tell(board: Result<&'static Board, dpm_status>, next_us: *mut u64) -> dpm_status {
    // After an error, the caller is to try again.
    let mut next = 0;
    let status = dpm_status::of(|| {
        let mut session = Session::enter(board?)?;
        run(&mut session);
        // The alarm may have been used up, even if the next is for the same time.
        session.must_set_alarm = true;
        let alarm = session.run_at();
        next = micros(session.clock.until(alarm));
        Ok(())
    });
    // SAFETY: the pointer is valid if it is not null.
    _ = unsafe { output(next_us) }.map(|place| place.write(next));
    status
}

/// Leaves the board settled.
pub(crate) fn run(session: &mut Session) {
    for member in session.members() {
        // A waiter may ask again each time that it is called, so the turns are counted.
        for _ in 0..DPM_MAX_WAITERS {
            session.settle();
            if !session.shared(member).is_left_to_task() {
                session.step(member);
            }
            if !call_waiter(session, member) {
                break;
            }
        }
    }
    session.settle();
}

fn call_waiter(session: &mut Session, member: Member) -> bool {
    let (now, can_share) = (session.now(), session.can_share(member));
    let shared = session.shared(member);
    // Those that were refused need no use to end.
    if can_share && shared.has_waiters() && shared.next_waiter().is_none() {
        session.edit(member).part.release(now);
        session.settle();
    }
    let shared = session.shared(member);
    let Some((place, waiter)) = shared.next_waiter() else {
        return false;
    };
    if let (Some(status), Some(ready)) = (
        session.edit(member).take(now, place, &member.link().inbox),
        waiter.ready,
    ) {
        // SAFETY: whoever gave the waiter vouches for it and for its context.
        session.unlocked(|| unsafe { ready(waiter.context, status) });
    }
    true
}
