// Manages the camera's processing board from C, with a configuration that is read at run time. The
// emulator's argument names the policy.
//
// Every 100 events it acts out a loss of RAM, and carries on from a snapshot.

#include "board.h"
#include "dpm.h"
#include <string.h>

// The setting of `dpm run --device camera --price 10 --hold 160`.
static const dpm_config CONFIG = {
    .device = {
        .idle_watts = 25, .busy_watts = 32, .service_secs = 1,
        .state_count = 1,
        .states = {{.sleep_watts = 3, .entry_secs = 4, .entry_joules = 60, .wake_secs = 6, .wake_joules = 90}},
    },
    .limits = {.hold_us = 160 * DPM_SECOND},
    .goal = {.kind = DPM_GOAL_PRICE, .value = 10},
};

// Real firmware has just one of these.
static union {
    dpm_manager manager;
    dpm_shadow_q shadow_q;
    dpm_forecast forecast;
    dpm_timeout timeout;
    dpm_oltp oltp;
} storage;

static dpm_manager *const manager = &storage.manager;
static dpm_error why;

static void check(dpm_status status) {
    if (status != DPM_OK) {
        host_print(status == DPM_ERROR_CONFIG ? why.message : "a call failed");
        host_exit(false);
    }
}

static dpm_status init(uint64_t now) {
    if (strcmp(host_argument(), "timeout:10") == 0) {
        return dpm_init_timeout(&storage.timeout, &CONFIG, 10 * DPM_SECOND, now, &why);
    }
    if (strcmp(host_argument(), "adaptive-timeout") == 0) {
        return dpm_init_adaptive_timeout(&storage.timeout, &CONFIG, now, &why);
    }
    if (strcmp(host_argument(), "shadow-q-forecast") == 0) {
        return dpm_init_forecast(&storage.forecast, &CONFIG, now, &why);
    }
    if (strcmp(host_argument(), "oltp") == 0) {
        return dpm_init_oltp(&storage.oltp, &CONFIG, 0, now, &why);
    }
    return dpm_init_shadow_q(&storage.shadow_q, &CONFIG, now, &why);
}

static void lose_ram(uint64_t now) {
    static uint8_t retained[DPM_OLTP_SNAPSHOT_BYTES];
    size_t length;
    check(dpm_save(manager, retained, sizeof retained, &length));
    check(init(now));
    check(dpm_resume(manager, now, retained, length));
}

int main(void) {
    board_start();
    check(init(0));

    dpm_step step = {.has_deadline = false};
    for (uint32_t events = 1;; events++) {
        uint64_t now;
        switch (board_wait(step.has_deadline ? &step.deadline_us : NULL, &now)) {
        case NEWS_END: return 0;
        case NEWS_ALARM: break;
        case NEWS_REQUEST: check(dpm_request(manager, now, false)); break;
        case NEWS_SERVED: check(dpm_served(manager, now, 1)); break;
        case NEWS_ASLEEP: check(dpm_asleep(manager, now)); break;
        case NEWS_AWAKE: check(dpm_awake(manager, now)); break;
        }

        check(dpm_poll(manager, now, &step));
        switch (step.command) {
        case DPM_COMMAND_NONE: break;
        case DPM_COMMAND_SERVE: board_serve(); break;
        case DPM_COMMAND_SLEEP: board_sleep(); break;
        case DPM_COMMAND_WAKE: board_wake(); break;
        }

        if (events == 100) {
            events = 0;
            lose_ram(now);
        }
    }
}
