// Tests a manager that is told what happens, and polled.

#define _DEFAULT_SOURCE
#include "check.h"
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

static dpm_manager *start(dpm_timeout *storage, const dpm_config *config) {
    OK(dpm_init_timeout(storage, config, SECS(10), 0, NULL));
    return &storage->manager;
}

static dpm_step poll_at(dpm_manager *manager, uint64_t secs) {
    dpm_step step;
    OK(dpm_poll(manager, SECS(secs), &step));
    return step;
}

static void a_cycle_is_commanded_and_counted(void) {
    dpm_timeout storage, other_storage;
    dpm_manager *manager = start(&storage, &CAMERA), *other = start(&other_storage, &CAMERA);
    assert(poll_at(manager, 9).deadline_us == SECS(10));
    assert(poll_at(manager, 10).command == DPM_COMMAND_SLEEP);
    OK(dpm_asleep(manager, SECS(14)));
    assert(!poll_at(manager, 14).has_deadline);
    OK(dpm_request(manager, SECS(100), false));
    assert(poll_at(manager, 100).command == DPM_COMMAND_WAKE);
    OK(dpm_awake(manager, SECS(106)));
    assert(poll_at(manager, 106).command == DPM_COMMAND_SERVE);
    OK(dpm_served(manager, SECS(107), 1));

    dpm_info info = info_of(manager);
    assert(info.served == 1 && info.cycles == 1 && info.total_latency_us == SECS(7));
    assert(info.elapsed_us == SECS(107) && info.worst_case_wait_us == SECS(10));
    double joules;
    OK(dpm_get_joules(manager, &joules));
    assert(joules == 250 + 60 + 86 * 3 + 90 + 32);
    assert(info_of(other).elapsed_us == 0);
}

static void faults_hints_and_corrections_reach_the_manager(void) {
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &CAMERA);
    OK(dpm_found_asleep(manager, 0, 0));
    assert(info_of(manager).state == DPM_STATE_ASLEEP);
    OK(dpm_expect(manager, 0, SECS(50)));
    OK(dpm_rebase(manager, SECS(1000), SECS(4)));
    assert(poll_at(manager, 1000).deadline_us == SECS(1040));
    OK(dpm_set_pending(manager, SECS(1000), 2));
    assert(poll_at(manager, 1000).command == DPM_COMMAND_WAKE);
    OK(dpm_failed(manager, SECS(1001)));
    dpm_info info = info_of(manager);
    assert(info.fault == DPM_FAULT_WAKE_FAILED && info.faults == 1 && info.pending == 2);
}

static void limits_and_locks_hold(void) {
    dpm_config config = CAMERA;
    config.device.cycles_per_day = 24;
    config.limits.capacity = 1;
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &config);
    assert(poll_at(manager, 0).deadline_us == SECS(3600));
    config.limits.cycles_per_day = DPM_UNLIMITED_CYCLES;
    config.limits.min_awake_us = SECS(20);
    OK(dpm_set_limits(manager, 0, &config.limits));
    assert(poll_at(manager, 0).deadline_us == SECS(20));

    OK(dpm_lock(manager, 0, 2));
    OK(dpm_lock_for(manager, 0, 7, SECS(30)));
    assert(info_of(manager).locks == 0x84 && !poll_at(manager, 0).has_deadline);
    OK(dpm_unlock(manager, 0, 2));
    assert(poll_at(manager, 0).deadline_us == SECS(30));
    assert(dpm_unlock(manager, 0, 2) == DPM_ERROR_LOCK_NOT_HELD);
    assert(dpm_lock(manager, 0, 8) == DPM_ERROR_ARGUMENT);

    config.limits.max_wait_us = SECS(9);
    OK(dpm_set_limits(manager, 0, &config.limits));
    assert(!poll_at(manager, 30).has_deadline);
    OK(dpm_request(manager, SECS(30), false));
    assert(dpm_request(manager, SECS(30), false) == DPM_ERROR_QUEUE_FULL);
    OK(dpm_request(manager, SECS(30), true));
    assert(info_of(manager).lost == 1);
}

static void expect_refusal(dpm_config config, const char *message, int depth) {
    static dpm_shadow_q storage;
    dpm_error why;
    assert(dpm_init_shadow_q(&storage, &config, 0, &why) == DPM_ERROR_CONFIG);
    assert(strstr(why.message, message) == why.message && why.depth == depth);
    assert(dpm_awake(&storage.manager, 0) == DPM_ERROR_UNINITIALISED);
}

static void a_bad_figure_is_named(void) {
    expect_refusal((dpm_config){0}, "state_count must be from 1 to 4", -1);
    dpm_config config = CAMERA;
    config.goal.kind = 0;
    expect_refusal(config, "goal.kind ", -1);
    config.goal = (dpm_goal){.kind = DPM_GOAL_WEIGHT, .value = 2};
    expect_refusal(config, "weight must be from 0 to 1", -1);
    config.device.state_count = 2;
    config.device.states[1].wake_secs = NAN;
    expect_refusal(config, "wake_secs ", 1);
    config.device.state_count = 5;
    expect_refusal(config, "state_count ", -1);

    static dpm_oltp oltp;
    OK(dpm_init_oltp(&oltp, &CAMERA, 0, 0, NULL));
    dpm_goal goal = {.kind = DPM_GOAL_MEAN_POWER, .value = 12};
    assert(dpm_set_goal(&oltp.manager, 0, &goal, NULL) == DPM_ERROR_CONFIG);
    OK(dpm_set_goal(&oltp.manager, 0, &CAMERA.goal, NULL));
}

static void null_and_moved_storage_are_refused(void) {
    dpm_timeout storage;
    assert(dpm_init_timeout(NULL, &CAMERA, 0, 0, NULL) == DPM_ERROR_ARGUMENT);
    assert(dpm_init_timeout(&storage, NULL, 0, 0, NULL) == DPM_ERROR_ARGUMENT);
    dpm_manager *manager = start(&storage, &CAMERA);
    assert(dpm_awake(NULL, 0) == DPM_ERROR_ARGUMENT);
    assert(dpm_poll(manager, SECS(10), NULL) == DPM_ERROR_ARGUMENT);
    assert(dpm_resume(manager, 0, NULL, 0) == DPM_ERROR_ARGUMENT);
    dpm_timeout copy = storage;
    assert(dpm_awake(&copy.manager, 0) == DPM_ERROR_UNINITIALISED);
    assert(poll_at(manager, 10).command == DPM_COMMAND_SLEEP);
}

static void snapshots_are_resumed_or_refused_with_a_reason(void) {
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &CAMERA);
    OK(dpm_request(manager, SECS(5), false));
    uint8_t bytes[DPM_TIMEOUT_SNAPSHOT_BYTES];
    size_t needed, length;
    assert(dpm_save(manager, bytes, 10, &needed) == DPM_ERROR_BUFFER_TOO_SMALL);
    OK(dpm_save(manager, bytes, sizeof bytes, &length));
    assert(length == needed);

    OK(dpm_resume(start(&storage, &CAMERA), SECS(6), bytes, sizeof bytes));
    assert(info_of(manager).pending == 1);
    OK(dpm_restart(start(&storage, &CAMERA), 0, bytes, length));
    assert(info_of(manager).pending == 0 && info_of(manager).elapsed_us == SECS(5));

    assert(dpm_resume(manager, 0, bytes, length - 1) == DPM_ERROR_SNAPSHOT_TRUNCATED);
    assert(dpm_resume(manager, 0, bytes + 1, length) == DPM_ERROR_NOT_A_SNAPSHOT);
    OK(dpm_init_adaptive_timeout(&storage, &CAMERA, 0, NULL));
    assert(dpm_resume(manager, 0, bytes, length) == DPM_ERROR_OTHER_POLICY);
    dpm_config config = CAMERA;
    config.device.idle_watts = 24;
    assert(dpm_resume(start(&storage, &config), 0, bytes, length) == DPM_ERROR_OTHER_DEVICE);
    bytes[40] ^= 1;
    assert(dpm_resume(manager, 0, bytes, length) == DPM_ERROR_SNAPSHOT_CORRUPT);
}

static void deadlines_hold_requests_until_they_are_withdrawn(void) {
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &CAMERA);
    OK(dpm_found_asleep(manager, 0, 0));
    dpm_waiting log = {SECS(100), {.deadline_us = SECS(600)}}, fix = {SECS(110), {.deadline_us = SECS(60)}};
    OK(dpm_request_with(manager, log.since_us, &log.demand));
    assert(poll_at(manager, 100).deadline_us == SECS(694));
    OK(dpm_request_with(manager, fix.since_us, &fix.demand));
    assert(poll_at(manager, 110).deadline_us <= SECS(164));

    dpm_waiting alarm = {SECS(120), {.urgent = true}}, plain = {0};
    assert(dpm_rank(alarm) < dpm_rank(fix) && dpm_rank(fix) < dpm_rank(log) && dpm_rank(log) < dpm_rank(plain));

    assert(dpm_withdraw(manager, SECS(120), &fix, NULL, 1) == DPM_ERROR_ARGUMENT);
    OK(dpm_withdraw(manager, SECS(120), &fix, &log, 1));
    assert(poll_at(manager, 120).deadline_us == SECS(694));
    OK(dpm_withdraw(manager, SECS(130), &log, NULL, 0));
    assert(!poll_at(manager, 130).has_deadline && info_of(manager).lost == 0);

    OK(dpm_request_from(manager, SECS(130), true, 3));
    assert(poll_at(manager, 130).command == DPM_COMMAND_WAKE);

    OK(dpm_found_asleep(start(&storage, &CAMERA), 0, 0));
    OK(dpm_request_with(manager, SECS(140), &(dpm_demand){.has_deadline = true}));
    assert(poll_at(manager, 140).command == DPM_COMMAND_WAKE);
}

static void a_service_is_interrupted_retried_or_given_up(void) {
    dpm_config config = CAMERA;
    config.device.back_off_first_secs = 2;
    config.device.back_off_longest_secs = 3;
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &config);
    OK(dpm_request(manager, 0, false));
    assert(poll_at(manager, 0).command == DPM_COMMAND_SERVE);
    OK(dpm_interrupted(manager, SECS(1)));
    assert(poll_at(manager, 1).command == DPM_COMMAND_SERVE);
    OK(dpm_failed(manager, SECS(2)));
    assert(poll_at(manager, 2).deadline_us == SECS(4));
    assert(poll_at(manager, 4).command == DPM_COMMAND_SERVE);
    OK(dpm_failed(manager, SECS(5)));
    assert(poll_at(manager, 5).deadline_us == SECS(8));
    assert(poll_at(manager, 8).command == DPM_COMMAND_SERVE);
    OK(dpm_give_up(manager, SECS(9)));
    assert(info_of(manager).pending == 0 && info_of(manager).lost == 1);
}

static void a_depth_lock_leaves_the_shallow_state(void) {
    dpm_config config = CAMERA;
    config.device.state_count = 2;
    config.device.states[1] = (dpm_sleep_state){1, 5, 70, 9, 200};
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &config);
    OK(dpm_lock_depth(manager, 0, 0));
    dpm_step step = poll_at(manager, 10);
    assert(step.command == DPM_COMMAND_SLEEP && step.depth == 0);

    OK(dpm_lock_depth(start(&storage, &config), 0, 0));
    OK(dpm_unlock_depth(manager, 0, 0));
    assert(dpm_unlock_depth(manager, 0, 0) == DPM_ERROR_LOCK_NOT_HELD);
    assert(poll_at(manager, 10).depth == 1);
}

static void a_real_part_is_waited_for_and_charged(void) {
    dpm_config config = CAMERA;
    config.device.tail_secs = 20;
    config.device.min_time_secs[0] = 30;
    config.device.upkeep[0] = (dpm_upkeep){.every_secs = 12, .joules = 5};
    config.device.late_wakes[0] = (dpm_late_wake){.after_secs = 25, .wake_secs = 8, .wake_joules = 200};
    config.device.transition_timeout_secs = 50;
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &config);
    assert(poll_at(manager, 0).deadline_us == SECS(20));
    assert(poll_at(manager, 20).deadline_us == SECS(70));
    OK(dpm_asleep(manager, SECS(24)));
    OK(dpm_request(manager, SECS(25), true));
    assert(poll_at(manager, 25).deadline_us == SECS(54));
    assert(poll_at(manager, 54).command == DPM_COMMAND_WAKE);
    OK(dpm_awake(manager, SECS(62)));
    uint64_t microjoules;
    OK(dpm_get_microjoules(manager, &microjoules));
    assert(microjoules == (20 * 25 + 60 + 30 * 3 + 2 * 5 + 200) * 1000000);

    config.device.late_wakes[0].wake_secs = 1;
    expect_refusal(config, "late_wake ", 0);
    config.device.late_wakes[0].depth = 1;
    expect_refusal(config, "state_count ", -1);
    config = CAMERA;
    config.device.upkeep[0].joules = 1;
    expect_refusal(config, "upkeep ", 0);
    config = CAMERA;
    config.device.min_time_secs[3] = 1;
    expect_refusal(config, "state_count ", -1);
    config = CAMERA;
    config.device.back_off_longest_secs = 1;
    expect_refusal(config, "back_off_secs ", -1);
}

static void optional_work_is_skipped_under_a_goal_that_is_out_of_reach(void) {
    static dpm_shadow_q storage;
    dpm_config config = CAMERA;
    config.goal = (dpm_goal){.kind = DPM_GOAL_MEAN_POWER, .value = 1, .horizon_us = SECS(60)};
    OK(dpm_init_shadow_q(&storage, &config, 0, NULL));
    dpm_manager *manager = &storage.manager;
    dpm_demand optional = {.optional = true};
    OK(dpm_request_with(manager, 0, &optional));
    assert(poll_at(manager, 0).command == DPM_COMMAND_SERVE);
    OK(dpm_served(manager, SECS(1000), 1));
    assert(dpm_request_with(manager, SECS(1001), &optional) == DPM_ERROR_SKIPPED);
    OK(dpm_request(manager, SECS(1001), false));
    assert(info_of(manager).skipped == 1 && info_of(manager).pending == 1);
}

static void a_goal_is_kept_or_not(void) {
    dpm_timeout storage;
    dpm_manager *manager = start(&storage, &CAMERA);
    poll_at(manager, 5);
    bool is_kept;
    OK(dpm_keeps_goal(manager, &(dpm_goal){.kind = DPM_GOAL_MEAN_POWER, .value = 25}, &is_kept));
    assert(is_kept);
    dpm_target target = {.kind = DPM_GOAL_MEAN_POWER, .value = 25 * DPM_WATT - 1};
    OK(dpm_keeps_target(manager, &target, &is_kept));
    assert(!is_kept);
    assert(dpm_set_target(manager, SECS(5), &target, NULL) == DPM_ERROR_CONFIG);
    target.value = 0;
    assert(dpm_keeps_target(manager, &target, &is_kept) == DPM_ERROR_CONFIG);
}

static dpm_timeout interrupted;
static volatile sig_atomic_t accepted, turned_away;

static void on_interrupt(int number) {
    (void)number;
    dpm_status status = dpm_request(&interrupted.manager, 0, false);
    accepted += status == DPM_OK;
    turned_away += status == DPM_ERROR_BUSY;
}

// A signal stands in for an interrupt.
static void an_overlapping_call_is_turned_away(void) {
    dpm_manager *manager = start(&interrupted, &CAMERA);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (turned_away < 20) {
        assert(accepted < 20000);
        info_of(manager);
    }
    signal(SIGALRM, SIG_IGN);
    assert(info_of(manager).pending == (uint32_t)accepted);
}

// Rust firmware saved the sample in the first format. It is never to be rewritten.
static void a_snapshot_of_rust_firmware_opens(void) {
    static uint8_t bytes[DPM_SHADOW_Q_SNAPSHOT_BYTES];
    FILE *file = fopen("shadow-q-format-1.bin", "rb");
    assert(file);
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    dpm_shadow_q storage;
    OK(dpm_init_shadow_q(&storage, &CAMERA, 0, NULL));
    OK(dpm_resume(&storage.manager, 0, bytes, length));
    assert(info_of(&storage.manager).served > 0);
}

int main(void) {
    a_cycle_is_commanded_and_counted();
    faults_hints_and_corrections_reach_the_manager();
    limits_and_locks_hold();
    a_bad_figure_is_named();
    null_and_moved_storage_are_refused();
    snapshots_are_resumed_or_refused_with_a_reason();
    deadlines_hold_requests_until_they_are_withdrawn();
    a_service_is_interrupted_retried_or_given_up();
    a_depth_lock_leaves_the_shallow_state();
    a_real_part_is_waited_for_and_charged();
    optional_work_is_skipped_under_a_goal_that_is_out_of_reach();
    a_goal_is_kept_or_not();
    a_snapshot_of_rust_firmware_opens();
    an_overlapping_call_is_turned_away();
}
