//! Parts that are powered by another.

use crate::board::add;
use crate::driver::dpm_part;
use crate::instance::{Member, State};
use crate::session::Session;
use crate::status::{dpm_status, input, output};
use crate::storage::dpm_manager;

/// As dpm_board_add, for a part that `rail` powers. Add the rail first; the part goes on its board.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_rail_add(
    rail: *mut dpm_manager,
    manager: *mut dpm_manager,
    part: *const dpm_part,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (rail, part) = (Member::at(rail)?, input(part)?);
        add(rail.link().board, manager, part, (Some(rail), join))
    })
}

fn join(state: &mut State, member: Member) -> bool {
    let Some(rail) = member.link().rail else {
        return false;
    };
    let (now, news) = (state.clock.now(), state.shared(rail).part.news());
    let is_due = (state.shared(member).joined)
        .is_none_or(|(heard, alarm)| heard != news || alarm.is_some_and(|at| at <= now));
    if is_due {
        let (shared, rail) = state.edit_with_rail(member, rail);
        let lead = rail.part.lead();
        shared.joined = Some((news, shared.part.join(now, &mut rail.part, lead)));
    }
    is_due
}

/// Gives the parts that keep this rail awake, and how many there are. It fills in at most `capacity`.
/// The rail's own holders and locks are in its dpm_info.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dpm_get_rail_holders(
    rail: *mut dpm_manager,
    parts: *mut *mut dpm_manager,
    capacity: usize,
    count: *mut usize,
) -> dpm_status {
    dpm_status::of(|| unsafe {
        let (member, count) = (Member::at(rail)?, output(count)?.write(0));
        let session = Session::enter(member.link().board)?;
        for part in session.members() {
            let is_on_it = part.link().rail.is_some_and(|it| it.as_ptr() == rail);
            if is_on_it && session.shared(part).part.holds_rail() {
                if *count < capacity {
                    output(parts.wrapping_add(*count))?.write(part.as_ptr());
                }
                *count = count.wrapping_add(1);
            }
        }
        Ok(())
    })
}
