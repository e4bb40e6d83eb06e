//! A checked device in flash. The struct has the layout of a [`Device`], which is read in place.

use crate::config::{DPM_MAX_ACTIVITIES, DPM_MAX_LATE_WAKES, DPM_MAX_SLEEP_STATES};
use crate::status::dpm_status::{self, DPM_ERROR_CONSTANT};
use core::mem::{offset_of, transmute};
use core::{ptr, slice};
use dpm_traits::{Activity, Device, checked};

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_doubling_constant {
    first_us: u64,
    longest_us: u64,
}

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_transition_constant {
    time_us: u64,
    energy_pj: u64,
}

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_state_constant {
    sleep_pw: u64,
    entry: dpm_transition_constant,
    wake: dpm_transition_constant,
    cycle_pj: u64,
    break_even_us: u64,
    min_time_us: u64,
    upkeep: dpm_upkeep_constant,
    refresh: dpm_refresh_constant,
}

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_refresh_constant {
    every_us: u64,
    wake: dpm_transition_constant,
}

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_activity_constant {
    busy_pw: u64,
    service_us: u64,
}

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_upkeep_constant {
    every_us: u64,
    energy_pj: u64,
}

/// Part of a dpm_device_constant.
#[repr(C)]
pub struct dpm_late_wake_constant {
    after_us: u64,
    wake: dpm_transition_constant,
}

/// A device as `dpm devices --c` prints it: checked, and in microseconds, picowatts and picojoules.
///
/// Do not write or edit one. Some figures follow from others, so a change gives DPM_ERROR_CONSTANT.
#[repr(C)]
pub struct dpm_device_constant {
    deepest: u8,
    deepens_asleep: bool,
    has_custom_timeout: bool,
    has_custom_back_off: bool,
    activity_count: u8,
    late_count: u8,
    late_depths: [u8; DPM_MAX_LATE_WAKES],
    cycles_per_day: u32,
    cycle_period_us: u64,
    transition_timeout: dpm_doubling_constant,
    back_off: dpm_doubling_constant,
    idle_pw: u64,
    busy_pw: u64,
    service_us: u64,
    tail_us: u64,
    states: [dpm_state_constant; DPM_MAX_SLEEP_STATES],
    late_wakes: [dpm_late_wake_constant; DPM_MAX_LATE_WAKES],
    activities: [dpm_activity_constant; DPM_MAX_ACTIVITIES],
    /// The sum of all the above.
    checksum: u64,
}

impl dpm_device_constant {
    /// The device, if it is as it was printed.
    pub(crate) fn check(&self) -> Result<&Device, dpm_status> {
        // SAFETY: the layouts agree, as checked below, and each field takes any value of its C type.
        let device = unsafe { &*ptr::from_ref(self).cast() };
        self.adds_up().then_some(device).ok_or(DPM_ERROR_CONSTANT)
    }

    fn adds_up(&self) -> bool {
        let bytes_end = offset_of!(Self, late_depths) + DPM_MAX_LATE_WAKES;
        let (words, words_end) = (
            offset_of!(Self, cycle_period_us),
            offset_of!(Self, checksum),
        );
        // SAFETY: each run of fields holds nothing but that type.
        let sum = unsafe {
            let sum = self.add::<u8>(self.cycles_per_day.into(), 0, bytes_end);
            self.add::<u64>(sum, words, words_end)
        };
        // All zeros would add up.
        sum == self.checksum && self.idle_pw != 0
    }

    /// Adds to `sum` the fields between two offsets, which must all be of type `T`.
    unsafe fn add<T: Copy + Into<u64>>(&self, sum: u64, start: usize, end: usize) -> u64 {
        let count = end.wrapping_sub(start) / size_of::<T>();
        // SAFETY: the caller has said so.
        let fields: &[T] =
            unsafe { slice::from_raw_parts(ptr::from_ref(self).byte_add(start).cast(), count) };
        fields
            .iter()
            .fold(sum, |sum, &field| sum.wrapping_add(field.into()))
    }
}

/// On every target, a device whose figures all differ must read the same through the struct.
const _: () = {
    #[repr(C)]
    struct WithChecksum(Device, u64);

    #[rustfmt::skip]
    let device = checked!(Device::builder()
        .idle_watts(1e-3).busy_watts(2e-3).service_secs(3e-6).tail_secs(4e-6).cycles_per_day(5)
        .transition_timeout_secs(60.0).back_off_secs(7e-6, 8e-6)
        .sleep_watts(9e-12).wake_secs(0.0).wake_joules(0.0)
        .sleep_watts(0.0).entry_secs(10e-6).entry_joules(11e-12).wake_secs(12e-6).wake_joules(13e-12)
        .min_time_secs(14e-6).upkeep(15e-6, 16e-12).late_wake(17e-6, 18e-6, 19e-3)
        .refresh(20e-6, 21e-6, 22e-12).activity(Activity::of::<2>(), 23e-3, 24e-6)
        .build());
    // SAFETY: the compiler evaluates this, and would refuse a value that is not valid.
    let it: dpm_device_constant = unsafe { transmute(WithChecksum(device, 0)) };
    let (state, upkeep, late) = (&it.states[1], &it.states[1].upkeep, &it.late_wakes[0]);

    assert!(
        it.deepest == 1 && !it.deepens_asleep && it.has_custom_timeout && it.has_custom_back_off
    );
    assert!(it.cycles_per_day == 5 && it.cycle_period_us == 17_280_000_000);
    assert!(it.transition_timeout.first_us == 60_000_000);
    assert!(it.back_off.first_us == 7 && it.back_off.longest_us == 8);
    assert!(it.idle_pw == 1_000_000_000 && it.busy_pw == 2_000_000_000);
    assert!(it.service_us == 3 && it.tail_us == 4 && it.states[0].sleep_pw == 9);
    assert!(state.entry.time_us == 10 && state.entry.energy_pj == 11);
    assert!(state.wake.time_us == 12 && state.wake.energy_pj == 13);
    assert!(state.cycle_pj == 24 && state.break_even_us == 22);
    assert!(state.min_time_us == 14 && upkeep.every_us == 15 && upkeep.energy_pj == 16);
    assert!(
        late.after_us == 17 && late.wake.time_us == 18 && late.wake.energy_pj == 19_000_000_000
    );
    assert!(it.late_count == 1 && it.late_depths[0] == 1 && it.activity_count == 3);
    assert!(state.refresh.every_us == 20 && state.refresh.wake.energy_pj == 22);
    assert!(it.activities[2].busy_pw == 23_000_000_000 && it.activities[2].service_us == 24);
};
