// Printed by `dpm devices --c`. To change a figure, edit the device file and print it again.
// The units are microseconds, picowatts and picojoules.
#pragma once

#include "dpm.h"

static const dpm_device_constant CAMERA_DEVICE = {
    .deepest = 0,
    .transition_timeout = {.first_us = 49000000, .longest_us = 3600000000},
    .back_off = {.first_us = 6000000, .longest_us = 384000000},
    .idle_pw = 25000000000000,
    .busy_pw = 32000000000000,
    .service_us = 1000000,
    .tail_us = 0,
    .states = {{
        .sleep_pw = 3000000000000,
        .entry = {.time_us = 4000000, .energy_pj = 60000000000000},
        .wake = {.time_us = 6000000, .energy_pj = 90000000000000},
        .cycle_pj = 120000000000000,
        .break_even_us = 10000000,
        .min_time_us = 0,
    }},
    .checksum = 330004060000000,
};
