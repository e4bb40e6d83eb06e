// A board with a main loop, and parts on it, in simulated time.
#pragma once

#include "check.h"
#include <stdlib.h>

#define MILLIS(n) ((uint64_t)(n) * DPM_MILLISECOND)
#define HOURS(n) SECS(3600 * (n))

// Made up: a wake takes 1.5 s.
static const dpm_config MODEM = {
    .device = {.idle_watts = 0.02, .busy_watts = 0.3, .service_secs = 0.1, .state_count = 1,
               .states = {{.sleep_watts = 1e-5, .wake_secs = 1.5, .wake_joules = 0.1}}},
    .goal = {.kind = DPM_GOAL_PRICE, .value = 0},
};
static const dpm_config SWITCH = {
    .device = {.idle_watts = 1e-4, .busy_watts = 1e-4, .state_count = 1, .states = {{.wake_secs = 0.005, .wake_joules = 1e-5}}},
};

typedef struct chip {
    dpm_timeout storage;
    dpm_manager *manager;
    struct chip *rail;
    bool is_awake;
    int depth, suspends, resumes, suspend_error, resume_error, times_wanted;
    uint64_t wake_us, slept_at_us;
    // A resume then returns at once, and an interrupt ends it.
    bool is_slow;
    uint64_t finish_at_us;
    dpm_waiter waiter;
    int answers;
    dpm_status answer;
    uint64_t answered_at_us;
} chip;

static dpm_board board;
static uint64_t clock_us;
static chip *slow_chip;

static inline bool has_power(const chip *it) { return !it->rail || it->rail->is_awake; }

static inline int chip_suspend(void *context, uint8_t depth) {
    chip *it = context;
    assert(has_power(it));
    it->suspends++, it->finish_at_us = DPM_FOREVER;
    if (!it->suspend_error) it->is_awake = false, it->depth = depth, it->slept_at_us = ++clock_us;
    return it->suspend_error;
}

static inline int chip_resume(void *context) {
    chip *it = context;
    assert(has_power(it));
    it->resumes++;
    if (it->is_slow) return slow_chip = it, it->finish_at_us = clock_us + it->wake_us, DPM_PENDING;
    clock_us += it->wake_us;
    it->is_awake = !it->resume_error;
    return it->resume_error;
}

static inline void chip_wanted(void *context) { ((chip *)context)->times_wanted++; }

static inline void chip_ready(void *context, dpm_status status) {
    chip *it = context;
    it->answers++, it->answer = status, it->answered_at_us = clock_us;
    if (status != DPM_OK) return;
    assert(it->is_awake && has_power(it));
    OK(dpm_put(it->manager));
}

// Ends at the interrupt, if that comes first.
static inline void pass_time(void *context, uint64_t span_us) {
    (void)context;
    chip *it = slow_chip;
    if (!it || it->finish_at_us - clock_us > span_us || it->finish_at_us == DPM_FOREVER) {
        clock_us += span_us;
        return;
    }
    clock_us = it->finish_at_us, it->finish_at_us = DPM_FOREVER;
    it->is_awake = !it->resume_error;
    OK(dpm_finish(it->manager, it->resume_error));
}

static inline uint64_t read_clock(void *context) { return (void)context, clock_us; }

static inline void start_board_with(dpm_port port) {
    clock_us = 0, slow_chip = NULL;
    OK(dpm_board_start(&board, &port, NULL));
}

static inline void start_board(void) { start_board_with((dpm_port){.now_us = read_clock, .delay = pass_time}); }

// Fills in the callbacks of `part`. The chip is awake, unless it is said to start asleep.
static inline dpm_manager *add(chip *it, const dpm_config *config, uint64_t timeout_us, chip *rail, dpm_part part) {
    *it = (chip){.manager = &it->storage.manager, .rail = rail, .is_awake = part.starts != DPM_STARTS_ASLEEP,
                 .wake_us = (uint64_t)(config->device.states[0].wake_secs * 1e6), .waiter = {.ready = chip_ready, .context = it}};
    part.suspend = chip_suspend, part.resume = chip_resume, part.on_wanted = chip_wanted;
    part.context = it;
    OK(dpm_init_timeout(&it->storage, config, timeout_us, 0, NULL));
    OK(rail ? dpm_rail_add(rail->manager, it->manager, &part) : dpm_board_add(&board, it->manager, &part));
    return it->manager;
}

#define AWAKE ((dpm_part){.starts = DPM_STARTS_AWAKE})
#define ASLEEP ((dpm_part){.starts = DPM_STARTS_ASLEEP})

// The main loop.
static inline void run_for(uint64_t span_us) {
    uint64_t end_us = clock_us + span_us, next_us;
    for (int turns = 0;; turns++) {
        assert(turns < 100000);
        OK(dpm_board_run(&board, &next_us));
        if (clock_us >= end_us && next_us > 0) return;
        if (clock_us < end_us) pass_time(NULL, next_us < end_us - clock_us ? next_us : end_us - clock_us);
    }
}

static inline void use(chip *it) {
    OK(dpm_get(it->manager));
    assert(it->is_awake && has_power(it));
    OK(dpm_put(it->manager));
}
