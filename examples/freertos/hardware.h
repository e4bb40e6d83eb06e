// Stands for real drivers. Each call blocks its task for as long as the part would take, and prints
// the part's changes of state.
#pragma once

#include <stdint.h>

typedef struct {
    const char *name;
    uint32_t wake_ms, service_ms;
} chip;

// Each takes a chip. The first two return 0.
int chip_sleep(void *it, uint8_t depth);
int chip_wake(void *it);
void chip_work(const chip *it);

// Prints a line of the log that is compared with the simulator's.
void log_event(const chip *it, const char *event);
