//! Handing parts over, to be driven through callbacks: one alone, or several on a board.

use crate::driver::dpm_start::*;
use crate::driver::{Driver, dpm_part};
use crate::gate::Position;
use crate::inbox::Inbox;
use crate::instance::{Board, Instance, Join, Link, Member, Outcome};
use crate::policy::Manager;
use crate::port::{Port, dpm_port};
use crate::session::Session;
use crate::shared::Shared;
use crate::status::dpm_status::{self, *};
use crate::status::{input, output};
use crate::storage::{DPM_MAX_WAITERS, dpm_board, dpm_manager};
use core::ffi::{c_int, c_void};
use dpm_runtime::sans_io::Found;
use dpm_traits::Duration;

/// A part and its port in one, for dpm_attach. The first three are required.
#[repr(C)]
pub struct dpm_callbacks {
    /// As in dpm_part.
    pub suspend: Option<unsafe extern "C" fn(context: *mut c_void, depth: u8) -> c_int>,
    /// As in dpm_part.
    pub resume: Option<unsafe extern "C" fn(context: *mut c_void) -> c_int>,
    /// As in dpm_port.
    pub now_us: Option<unsafe extern "C" fn(context: *mut c_void) -> u64>,
    /// As in dpm_port, but never given DPM_FOREVER. A main loop that calls dpm_run needs none.
    pub set_alarm: Option<unsafe extern "C" fn(context: *mut c_void, after_us: u64)>,
    /// As in dpm_port. A get needs it after a failed resume, and during a sleep state's minimum time.
    pub delay: Option<unsafe extern "C" fn(context: *mut c_void, span_us: u64)>,
    /// As in dpm_port.
    pub lock: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// As in dpm_port.
    pub unlock: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

/// Has the manager drive its part through `callbacks`, as a board of one part. From now on use
/// dpm_get, dpm_put and dpm_run in place of the reports and dpm_poll.
///
/// Call it before the manager is shared. The part's state is unknown, unless you then call
/// dpm_found_awake or dpm_found_asleep. `context` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_attach(
    manager: *mut dpm_manager,
    callbacks: *const dpm_callbacks,
    context: *mut c_void,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (instance, given) = (Instance::at(manager)?, input(callbacks)?);
        let calls = dpm_port {
            now_us: given.now_us,
            set_alarm: given.set_alarm,
            delay: given.delay,
            lock: given.lock,
            unlock: given.unlock,
            ..dpm_port::default()
        };
        let mut port = Port::new(calls, context).ok_or(DPM_ERROR_ARGUMENT)?;
        port.can_cancel_alarm = false;
        let part = dpm_part {
            suspend: given.suspend,
            resume: given.resume,
            context,
            // SAFETY: zero is each field's default.
            ..core::mem::zeroed()
        };
        instance.gate.check()?;
        let board = Board::install(instance.own_board.get().cast(), port, 0);
        add(board, manager, &part, NO_RAIL)
    })
}

/// Starts a board with no parts. It copies `port`. `context` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_board_start(
    board: *mut dpm_board,
    port: *const dpm_port,
    context: *mut c_void,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let calls = *input(port)?;
        let port = Port::new(calls, context).ok_or(DPM_ERROR_ARGUMENT)?;
        Board::install(output(board)?.as_mut_ptr().cast(), port, calls.wraps_at_us);
        Ok(())
    })
}

/// Has the board drive a manager's part. It copies `part`. From now on the manager goes by the
/// board's clock, whatever `now_us` a function is given. Starting it again gives DPM_ERROR_ATTACHED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_board_add(
    board: *mut dpm_board,
    manager: *mut dpm_manager,
    part: *const dpm_part,
) -> dpm_status {
    dpm_status::of(|| unsafe { add(Board::at(board)?, manager, input(part)?, NO_RAIL) })
}

const NO_RAIL: (Option<Member>, Join) = (None, |_, _| false);

pub(crate) unsafe fn add(
    board: &'static Board,
    manager: *mut dpm_manager,
    part: &dpm_part,
    (rail, join): (Option<Member>, Join),
) -> Outcome {
    // SAFETY: the pointer is valid if it is not null, and the caller vouches for the callbacks.
    let instance = unsafe { Instance::at(manager) }?;
    let driver = unsafe { Driver::new(part) }.ok_or(DPM_ERROR_ARGUMENT)?;
    let (places, count) = match (part.places.is_null(), part.place_count) {
        (true, 0) => (instance.own_places.get().cast(), DPM_MAX_WAITERS as u8),
        (false, 1..=254) => (part.places, part.place_count),
        _ => return Err(DPM_ERROR_ARGUMENT),
    };
    let found = match part.starts {
        starts if starts == DPM_STARTS_UNKNOWN as u8 => Some(Found::Unknown),
        starts if starts == DPM_STARTS_ASLEEP as u8 => Some(Found::Asleep(u8::MAX)),
        starts if starts == DPM_STARTS_AWAKE as u8 => None,
        _ => return Err(DPM_ERROR_ARGUMENT),
    };

    let mut session = Session::enter(board)?;
    instance.gate.enter()?;
    let (now, contents) = (session.now(), instance.contents.get());
    // SAFETY: the gate was open, so there is a manager, and the instance is this call's alone.
    unsafe {
        (*contents.cast::<Manager>()).rebase(now, Duration::ZERO);
        let manager = contents.cast::<Manager>().read();
        (contents.cast::<Shared>()).write(Shared::new(manager, driver, places, count));
        (*instance.link.get()).write(Link {
            board,
            rail,
            join,
            next: session.first,
            inbox: Inbox::new(),
            call: Session::call,
        });
    }
    instance.gate.set(Position::Attached);
    let member = instance.member()?;
    session.first = Some(member);
    let shared = session.edit(member);
    shared.part.set_wakes_with_rail(part.wakes_with_rail);
    if let Some(found) = found {
        shared.part.found(now, found);
    }
    Ok(())
}
