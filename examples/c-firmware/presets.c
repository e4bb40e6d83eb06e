// Runs on the host. Replays requests with deadlines and sources on each printed device, under each
// learner and two goals, and prints the totals for scripts/c_library.py to compare with the simulator's.
//
// That script writes devices.h and trace.h.

#include "devices.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const dpm_waiting TRACE[] = {
#include "trace.h"
};
enum { REQUESTS = sizeof TRACE / sizeof *TRACE };

static dpm_manager manager;
static dpm_shadow_q_policy learner;
static dpm_forecast_policy forecaster;

static void check(dpm_status status) {
    if (status != DPM_OK) exit(-status);
}

static uint64_t wake_us(const dpm_device_constant *device, int depth, uint64_t slept_us) {
    uint64_t takes_us = device->states[depth].wake.time_us;
    for (int index = 0; index < device->late_count; index++) {
        const dpm_late_wake_constant *late = &device->late_wakes[index];
        if (device->late_depths[index] == depth && late->after_us <= slept_us) takes_us = late->wake.time_us;
    }
    return takes_us;
}

static void replay(const char *options, const dpm_device_constant *device) {
    uint64_t now = 0, work_ends = DPM_FOREVER, asleep_since = 0, refreshed_at = 0;
    dpm_command work = DPM_COMMAND_NONE;
    int arrived = 0, served = 0, depth = -1;
    for (;;) {
        if (now == work_ends) {
            work_ends = DPM_FOREVER;
            if (work == DPM_COMMAND_SERVE) check(dpm_served(&manager, now, 1)), served++;
            if (work == DPM_COMMAND_SLEEP) check(dpm_asleep(&manager, asleep_since = now));
            if (work == DPM_COMMAND_WAKE) check(dpm_awake(&manager, now)), depth = -1;
        }
        if (served == REQUESTS) break;
        while (arrived < REQUESTS && TRACE[arrived].since_us == now) {
            check(dpm_request_with(&manager, now, &TRACE[arrived++].demand));
        }

        dpm_step step;
        check(dpm_poll(&manager, now, &step));
        if (step.command != DPM_COMMAND_NONE) work = step.command;
        if (step.command == DPM_COMMAND_SERVE) work_ends = now + device->service_us;
        if (step.command == DPM_COMMAND_WAKE) {
            work_ends = now + wake_us(device, depth, now - asleep_since);
            const dpm_refresh_constant *refresh = &device->states[depth].refresh;
            if (refresh->every_us && now - refreshed_at >= refresh->every_us) {
                if (work_ends < now + refresh->wake.time_us) work_ends = now + refresh->wake.time_us;
                refreshed_at = work_ends;
            }
        }
        if (step.command == DPM_COMMAND_SLEEP) {
            work_ends = now + device->states[step.depth].entry.time_us;
            if (depth >= 0) work_ends -= device->states[depth].entry.time_us;
            depth = step.depth;
        }

        now = work_ends;
        if (arrived < REQUESTS && TRACE[arrived].since_us < now) now = TRACE[arrived].since_us;
        if (step.has_deadline && step.deadline_us < now) now = step.deadline_us;
    }
    dpm_info info;
    double joules;
    check(dpm_get_info(&manager, &info));
    check(dpm_get_joules(&manager, &joules));
    printf("%s,%" PRIu64 ",%" PRIu64 ",%.17g\n", options, info.cycles, info.total_latency_us, joules);
}

#define REPLAY(options, constant, ...)                                                    \
    {                                                                                     \
        static const dpm_setup SETUP = {.device = &constant, .target = {__VA_ARGS__}};    \
        check(dpm_start_shadow_q(&manager, &learner, &SETUP, 0));                         \
        replay(options " --policy shadow-q", &constant);                                  \
        check(dpm_start_forecast(&manager, &forecaster, &SETUP, 0));                      \
        replay(options " --policy shadow-q-forecast:8", &constant);                       \
    }

#define DEVICE(name, constant)                                                                        \
    REPLAY("--device " name " --price 0.02", constant, .kind = DPM_GOAL_PRICE, .value = 20 * DPM_MILLIWATT) \
    REPLAY("--device " name " --weight 0.01", constant, .kind = DPM_GOAL_WEIGHT, .value = 10000)

int main(void) {
    EACH_DEVICE
}
