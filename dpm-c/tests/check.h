// What the tests share.
#pragma once

#undef NDEBUG
#include "dpm.h"
#include <assert.h>

#define SECS(n) ((uint64_t)(n) * DPM_SECOND)
#define OK(call) assert((call) == DPM_OK)

static const dpm_config CAMERA = {
    .device = {.idle_watts = 25, .busy_watts = 32, .service_secs = 1, .state_count = 1,
               .states = {{3, 4, 60, 6, 90}}},
    .goal = {.kind = DPM_GOAL_PRICE, .value = 10},
};

static inline dpm_info info_of(dpm_manager *manager) {
    dpm_info info;
    OK(dpm_get_info(manager, &info));
    return info;
}
