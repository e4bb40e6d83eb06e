//! One goal for a whole board.

use crate::gate::{Gate, Position};
use crate::goal::dpm_target;
use crate::instance::{Board, Outcome, State, Steward};
use crate::saving::write_snapshot;
use crate::session::Session;
use crate::status::dpm_status::{self, *};
use crate::status::{input, inputs, output};
use crate::storage::{
    DPM_BUDGET_SNAPSHOT_BYTES, Fits, aligned, aligned_shortfall, dpm_board, dpm_budget,
};
use core::ffi::c_void;
use core::ptr::NonNull;
use dpm_runtime::{Budget, Consumer};
use dpm_traits::{Goal, Instant, Power, Target};

#[repr(C)]
struct Instance {
    /// Only says that it has been started. The board's gate guards the rest.
    gate: Gate,
    board: &'static Board,
    account: Account,
}

struct Account {
    budget: Budget,
    next_update: Instant,
}

const _: Fits = [(); aligned_shortfall::<Instance, dpm_budget>()];
const _: Fits = [(); Budget::SNAPSHOT_BYTES.saturating_sub(DPM_BUDGET_SNAPSHOT_BYTES)];

/// A late update only delays the new price, so a budget sets no alarm: it waits for the next call.
impl Steward for Account {
    fn steer(&mut self, state: &mut State) {
        let now = state.clock.now();
        if now < self.next_update {
            return;
        }
        let counts = (state.members()).map(|it| state.shared(it).part.manager().attojoules(now));
        self.next_update = self.budget.book(now, counts.fold(0, u128::wrapping_add));
        let price = (self.budget.price()).and_then(|it| Goal::from_target(Target::Price(it)).ok());
        for member in state.members() {
            let manager = state.edit(member).part.manager_mut(now);
            price.inspect(|&price| manager.set_price(now, price));
            manager.set_optional_share(now, self.budget.optional_share());
        }
    }
}

/// Keeps a board to a mean power, by one price of waiting for all its parts, and past price 0 by
/// skipping optional work. A target that is a price is passed on. `baseline_pw` is what the board
/// draws besides its parts.
///
/// Start it once, after the parts have been added and have taken up any snapshots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_budget_start(
    budget: *mut dpm_budget,
    board: *mut dpm_board,
    target: *const dpm_target,
    baseline_pw: u64,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (place, board) = (
            aligned::<Instance, _>(output(budget)?.as_mut_ptr()),
            Board::at(board)?,
        );
        let budget = Budget::new(input(target)?.check()?)?;
        let mut session = Session::enter(board)?;
        if session.steward.is_some() {
            return Err(DPM_ERROR_IN_USE);
        }
        (&raw mut (*place).board).write(board);
        (&raw mut (*place).account).write(Account {
            budget: budget.with_baseline(Power::from_picowatts(baseline_pw)),
            next_update: Instant::ZERO,
        });
        (*place).gate.set(Position::Open);
        (*place).account.steer(&mut session);
        session.steward = NonNull::new(&raw mut (*place).account as *mut dyn Steward);
        Ok(())
    })
}

/// Replaces the target. What has been saved or is owed carries over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_budget_set_target(
    budget: *mut dpm_budget,
    target: *const dpm_target,
) -> dpm_status {
    unsafe { call(budget, &mut |it| Ok(it.set_goal(input(target)?.check()?)?)) }
}

/// Reports the measured charge of the battery or the capacitor. Under a mean power it corrects the
/// account. Under a price, as suits a harvest, optional work is thinned from 90% of the capacity to
/// none at 30%.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_budget_set_charge(
    budget: *mut dpm_budget,
    joules: f32,
    capacity_joules: f32,
) -> dpm_status {
    unsafe {
        call(
            budget,
            &mut |it| Ok(it.set_charge(joules, capacity_joules)?),
        )
    }
}

/// A budget's state.
#[repr(C)]
pub struct dpm_budget_info {
    /// The parts' price of waiting.
    pub price_pw: u64,
    /// What the board has used beyond a mean power, and has yet to make good.
    pub owed_joules: f32,
    /// The share of optional requests that is served, from 0 to 1.
    pub optional_share: f32,
    /// Whether it owes at most one horizon's allowance.
    pub is_kept: bool,
}

/// Gives the budget's state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_budget_get_info(
    budget: *mut dpm_budget,
    info: *mut dpm_budget_info,
) -> dpm_status {
    unsafe {
        call(budget, &mut |it| {
            output(info)?.write(dpm_budget_info {
                price_pw: it.price().map_or(0, Power::as_picowatts),
                owed_joules: it.owed_joules(),
                optional_share: it.optional_share().as_fraction(),
                is_kept: it.is_kept(),
            });
            Ok(())
        })
    }
}

/// As dpm_save, for the budget's account.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_budget_save(
    budget: *mut dpm_budget,
    buffer: *mut c_void,
    capacity: usize,
    length: *mut usize,
) -> dpm_status {
    unsafe {
        call(budget, &mut |it| {
            write_snapshot(buffer, capacity, length, |bytes| it.save(bytes))
        })
    }
}

/// Takes the account from a snapshot, after a reset. The target and the baseline stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_budget_restore(
    budget: *mut dpm_budget,
    snapshot: *const c_void,
    length: usize,
) -> dpm_status {
    unsafe {
        call(budget, &mut |it| {
            Ok(it.restore(inputs(snapshot.cast(), length)?)?)
        })
    }
}

/// The parts hear of any change at once.
unsafe fn call(
    budget: *mut dpm_budget,
    call: &mut dyn FnMut(&mut Budget) -> Outcome,
) -> dpm_status {
    // SAFETY: the pointer is valid if it is not null, and the gate shows that it is to a budget. Its
    // account is then this session's alone.
    dpm_status::of(|| unsafe {
        let place = aligned::<Instance, _>(budget);
        input(place.cast::<Gate>())?.check()?;
        let mut session = Session::enter((*place).board)?;
        let account = &mut (*place).account;
        call(&mut account.budget)?;
        account.next_update = Instant::ZERO;
        account.steer(&mut session);
        Ok(())
    })
}
