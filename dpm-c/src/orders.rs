//! Telling parts to sleep now, or not to wake. An order to a rail holds for all the parts on it.

use crate::access::attached;
use crate::instance::{Board, Member, Outcome, Shutdown};
use crate::running::run;
use crate::session::Session;
use crate::status::dpm_status::{self, *};
use crate::storage::{dpm_board, dpm_manager};
use dpm_runtime::sans_io::Order;

/// Puts the part to sleep whatever its policy, limits and locks, and returns when that is done. Parts
/// on a rail go before it. With `serve_first`, those who wait are served before that.
///
/// It waits for holders to put; a port with no `wait` gives DPM_ERROR_IN_USE instead. A suspend that
/// fails gives DPM_ERROR_SUSPEND. The part can wake again at once, unless dpm_forbid_wakes was called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_sleep_now(manager: *mut dpm_manager, serve_first: bool) -> dpm_status {
    dpm_status::of(|| {
        let member = unsafe { Member::at(manager) }?;
        sleep_now(member.link().board, serve_first, &|it| {
            it.as_ptr() == manager
        })
    })
}

/// As dpm_sleep_now, for all the parts of a board.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_board_sleep_now(
    board: *mut dpm_board,
    serve_first: bool,
) -> dpm_status {
    let has_no_rail = |it: Member| it.link().rail.is_none();
    dpm_status::of(|| sleep_now(unsafe { Board::at(board) }?, serve_first, &has_no_rail))
}

fn sleep_now(
    board: &'static Board,
    serve_first: bool,
    is_told: &dyn Fn(Member) -> bool,
) -> Outcome {
    let mut session = Session::enter(board)?;
    if session.shutdown != Shutdown::None {
        return Err(DPM_ERROR_IN_USE);
    }
    let told = |session: &Session| session.members().filter(|&it| is_told(it));
    let stages = [
        (Shutdown::Serving, Order::Serve),
        (Shutdown::Sleeping, Order::Sleep),
    ];
    let mut outcome =
        (stages.into_iter().skip((!serve_first).into())).try_for_each(|(stage, order)| {
            session.shutdown = stage;
            let now = session.now();
            told(&session).for_each(|it| session.edit(it).part.order(now, order));
            run_until(&mut session, is_told, &|session| {
                told(session).all(|it| match (order, &session.shared(it).part) {
                    (Order::Serve, part) => !part.has_callers(),
                    (Order::Sleep, part) => part.order_outcome().is_some(),
                })
            })
        });
    session.shutdown = Shutdown::None;
    let now = session.now();
    for member in told(&session) {
        let part = &mut session.edit(member).part;
        if part.order_outcome() == Some(false) {
            outcome = Err(DPM_ERROR_SUSPEND);
        }
        part.end_order(now);
    }
    outcome
}

fn run_until(
    session: &mut Session,
    is_told: &dyn Fn(Member) -> bool,
    is_done: &dyn Fn(&Session) -> bool,
) -> Outcome {
    loop {
        run(session);
        if is_done(session) {
            return Ok(());
        }
        // Without threads, nothing ends a use or a callback that is further down this stack.
        let alarm = session.run_at();
        let is_blocked = session.members().any(|it| {
            let shared = session.shared(it);
            it.and_rails().any(is_told) && (shared.is_held() || shared.is_in_callback())
        });
        if !session.board.port.can_wait() && (is_blocked || alarm.is_none()) {
            return Err(DPM_ERROR_IN_USE);
        }
        session.wait(session.board, alarm);
    }
}

/// Keeps the part asleep once it is, until dpm_allow_wakes. A dpm_get then gives DPM_ERROR_FORBIDDEN at
/// once, and a caller with a deadline gets that at its deadline.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_forbid_wakes(manager: *mut dpm_manager) -> dpm_status {
    unsafe {
        attached(manager, |it, now| {
            it.part.forbid_wakes(now);
            Ok(())
        })
    }
}

/// Undoes dpm_forbid_wakes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_allow_wakes(manager: *mut dpm_manager) -> dpm_status {
    unsafe {
        attached(manager, |it, now| {
            it.part.allow_wakes(now);
            Ok(())
        })
    }
}
