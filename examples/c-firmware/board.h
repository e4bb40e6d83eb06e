// A stand-in for the camera's hardware, in simulated time.
//
// It reads arrivals from trace.bin and writes each change of state to timeline.bin, on the
// emulator's host, as examples/firmware does.
#pragma once

#include "semihosting.h"

typedef enum { NEWS_END, NEWS_ALARM, NEWS_REQUEST, NEWS_SERVED, NEWS_ASLEEP, NEWS_AWAKE } board_news;
typedef enum { STATE_IDLE, STATE_BUSY, STATE_ENTERING, STATE_ASLEEP, STATE_WAKING } board_state;

void board_start(void);

// Waits for news, or for the alarm if one is given.
board_news board_wait(const uint64_t *alarm_us, uint64_t *now_us);

// The source of the next request, from 1; or 0 if there is no sources.bin.
uint16_t board_take_source(void);

void board_serve(void);
void board_sleep(void);
void board_wake(void);

// For firmware that keeps the time itself, in place of the four above.
bool board_take_arrival(uint64_t *time_us);
void board_log(uint64_t time_us, board_state state);

typedef struct {
    uint64_t calls, ticks, worst_ticks;
} board_meter;

// Writes meter.bin.
void board_report(const board_meter *meter);
