// Tests a manager that is started from constants.

#include "../examples/nrf9160.h"
#include "check.h"
#include <string.h>

static const dpm_setup SETUP = {
    .device = &NRF9160_DEVICE,
    .target = {.kind = DPM_GOAL_PRICE, .value = DPM_WATT},
    .snapshots = &dpm_shadow_q_snapshots,
};
static dpm_manager manager;
static dpm_shadow_q_policy learner;

static void an_edited_constant_is_refused(void) {
    dpm_device_constant device;
    dpm_setup setup = SETUP;
    setup.device = &device;
#define REFUSED(edit) device = NRF9160_DEVICE, edit, assert(dpm_start_shadow_q(&manager, &learner, &setup, 0) == DPM_ERROR_CONSTANT)
    REFUSED(device.deepest = 1);
    REFUSED(device.deepens_asleep = true);
    REFUSED(device.activity_count = 1);
    REFUSED(device.states[0].refresh.every_us++);
    REFUSED(device.cycles_per_day++);
    REFUSED(device.cycle_period_us++);
    REFUSED(device.states[0].wake.time_us++);
    REFUSED(device.states[3].break_even_us++);
    REFUSED(device.late_depths[3] = 1);
    REFUSED(device.tail_us++);
    REFUSED(device.late_wakes[3].wake.energy_pj++);
    REFUSED(device = (dpm_device_constant){0});
    assert(dpm_awake(&manager, 0) == DPM_ERROR_UNINITIALISED);
}

static void a_bad_setup_is_refused(void) {
    assert(dpm_start_shadow_q(NULL, &learner, &SETUP, 0) == DPM_ERROR_ARGUMENT);
    assert(dpm_start_shadow_q(&manager, NULL, &SETUP, 0) == DPM_ERROR_ARGUMENT);
    assert(dpm_start_shadow_q(&manager, &learner, NULL, 0) == DPM_ERROR_ARGUMENT);
    assert(dpm_start_shadow_q(&manager, &learner, &(dpm_setup){0}, 0) == DPM_ERROR_ARGUMENT);

    dpm_setup setup = {.device = &NRF9160_DEVICE};
    assert(dpm_start_shadow_q(&manager, &learner, &setup, 0) == DPM_ERROR_CONFIG);
    setup.target = (dpm_target){.kind = DPM_GOAL_WEIGHT, .value = UINT64_C(1) << 32};
    assert(dpm_start_shadow_q(&manager, &learner, &setup, 0) == DPM_ERROR_CONFIG);
    static dpm_oltp_policy oltp;
    setup.target = (dpm_target){.kind = DPM_GOAL_MEAN_LATENCY, .value = SECS(9)};
    assert(dpm_start_oltp(&manager, &oltp, &setup, 0, 0) == DPM_ERROR_CONFIG);
}

static void a_policy_has_one_manager(void) {
    static dpm_manager other;
    OK(dpm_start_shadow_q(&manager, &learner, &SETUP, 0));
    assert(dpm_start_shadow_q(&other, &learner, &SETUP, 0) == DPM_ERROR_IN_USE);
    assert(dpm_awake(&other, 0) == DPM_ERROR_UNINITIALISED);
    OK(dpm_request(&manager, 0, false));

    // A copy is nobody's, and nor is memory that has been zeroed.
    static dpm_shadow_q_policy copy;
    copy = learner;
    OK(dpm_start_shadow_q(&other, &copy, &SETUP, 0));
    memset(&copy, 0, sizeof copy);
    OK(dpm_start_shadow_q(&manager, &copy, &SETUP, 0));
}

static void a_target_is_the_goal_in_integers(void) {
    const struct {
        dpm_target target;
        dpm_goal goal;
    } same[] = {
        {{DPM_GOAL_PRICE, 30 * DPM_MILLIWATT, 0}, {DPM_GOAL_PRICE, 0.03, 0}},
        {{DPM_GOAL_WEIGHT, 250000, 0}, {DPM_GOAL_WEIGHT, 0.25, 0}},
        {{DPM_GOAL_MEAN_LATENCY, 1500 * DPM_MILLISECOND, SECS(60)}, {DPM_GOAL_MEAN_LATENCY, 1.5, SECS(60)}},
        {{DPM_GOAL_MEAN_POWER, 800 * DPM_MICROWATT, 0}, {DPM_GOAL_MEAN_POWER, 0.0008, 0}},
    };
    static uint8_t bytes[3][DPM_SHADOW_Q_SNAPSHOT_BYTES];
    for (size_t kind = 0; kind < 4; kind++) {
        for (size_t way = 0, length; way < 3; way++) {
            OK(dpm_start_shadow_q(&manager, &learner, &SETUP, 0));
            if (way == 1) OK(dpm_set_target(&manager, 0, &same[kind].target, NULL));
            if (way == 2) OK(dpm_set_goal(&manager, 0, &same[kind].goal, NULL));
            OK(dpm_save(&manager, bytes[way], sizeof bytes[way], &length));
        }
        assert(memcmp(bytes[0], bytes[1], sizeof bytes[0]) != 0);
        assert(memcmp(bytes[1], bytes[2], sizeof bytes[0]) == 0);
    }
}

static void snapshots_need_the_code_of_their_policy(void) {
    static dpm_timeout_policy timeout;
    uint8_t bytes[DPM_TIMEOUT_SNAPSHOT_BYTES];
    size_t length;
    dpm_setup setup = {.device = &NRF9160_DEVICE, .snapshots = &dpm_timeout_snapshots};
    OK(dpm_start_timeout(&manager, &timeout, &setup, SECS(10), 0));
    OK(dpm_request(&manager, SECS(5), false));
    OK(dpm_save(&manager, bytes, sizeof bytes, &length));
    OK(dpm_start_timeout(&manager, &timeout, &setup, SECS(10), 0));
    OK(dpm_resume(&manager, SECS(6), bytes, length));
    assert(info_of(&manager).pending == 1);

    setup.snapshots = NULL;
    OK(dpm_start_timeout(&manager, &timeout, &setup, SECS(10), 0));
    assert(dpm_resume(&manager, SECS(6), bytes, length) == DPM_ERROR_NO_SNAPSHOT_CODE);
    OK(dpm_start_timeout(&manager, &timeout, &SETUP, SECS(10), 0));
    assert(dpm_save(&manager, bytes, sizeof bytes, &length) == DPM_ERROR_NO_SNAPSHOT_CODE);
}

int main(void) {
    an_edited_constant_is_refused();
    a_bad_setup_is_refused();
    a_policy_has_one_manager();
    a_target_is_the_goal_in_integers();
    snapshots_need_the_code_of_their_policy();
}
