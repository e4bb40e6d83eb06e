// Times calls with SysTick, as examples/firmware does.
#pragma once

#include "board.h"

enum { CONTROL, RELOAD, CURRENT };
#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define SYSTICK_MASK 0xFFFFFF
#define SYSTICK_ON_CORE_CLOCK 5

static inline void meter_start(void) {
    SYSTICK[RELOAD] = SYSTICK_MASK;
    SYSTICK[CONTROL] = SYSTICK_ON_CORE_CLOCK;
}

#define TIMED(meter, call)                                               \
    do {                                                                 \
        uint32_t start = SYSTICK[CURRENT];                               \
        call;                                                            \
        uint32_t ticks = (start - SYSTICK[CURRENT]) & SYSTICK_MASK;      \
        (meter)->calls++;                                                \
        (meter)->ticks += ticks;                                         \
        if (ticks > (meter)->worst_ticks) (meter)->worst_ticks = ticks;  \
    } while (0)
