// Printed by `dpm devices --c`. To change a figure, edit the device file and print it again.
// The units are microseconds, picowatts and picojoules.
#pragma once

#include "dpm.h"

static const dpm_device_constant NRF9160_DEVICE = {
    .deepest = 0,
    .transition_timeout = {.first_us = 13000000, .longest_us = 3600000000},
    .back_off = {.first_us = 1500000, .longest_us = 100272264},
    .idle_pw = 41440000000,
    .busy_pw = 370000000000,
    .service_us = 50000,
    .tail_us = 10000000,
    .states = {{
        .sleep_pw = 9990000,
        .entry = {.time_us = 0, .energy_pj = 0},
        .wake = {.time_us = 1500000, .energy_pj = 105000000000},
        .cycle_pj = 104985015000,
        .break_even_us = 2534033,
        .min_time_us = 0,
        .upkeep = {.every_us = 3600000000, .energy_pj = 105000000000},
    }},
    .checksum = 733763861297,
};
