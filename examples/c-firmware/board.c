#include "board.h"

#define NEVER UINT64_MAX

static int trace, sources, timeline;
static uint64_t now, next_arrival, work_ends = NEVER;
static board_news work_news;
static uint32_t pending;

static void read_arrival(void) {
    if (!host_read(trace, &next_arrival, sizeof next_arrival)) {
        next_arrival = NEVER;
    }
}

bool board_take_arrival(uint64_t *time_us) {
    *time_us = next_arrival;
    read_arrival();
    return *time_us != NEVER;
}

void board_log(uint64_t time_us, board_state state) {
    uint64_t row[] = {time_us, state};
    host_write(timeline, row, sizeof row);
}

void board_start(void) {
    trace = host_open("trace.bin", false);
    sources = host_open("sources.bin", false);
    timeline = host_open("timeline.bin", true);
    if (trace < 0 || timeline < 0) {
        host_print("cannot open trace.bin or timeline.bin\n");
        host_exit(false);
    }
    read_arrival();
}

board_news board_wait(const uint64_t *alarm_us, uint64_t *now_us) {
    now = work_ends < next_arrival ? work_ends : next_arrival;
    if (alarm_us && *alarm_us < now) {
        now = *alarm_us;
    }
    *now_us = now;
    if (now == NEVER || (next_arrival == NEVER && pending == 0)) {
        return NEWS_END;
    }
    if (now == work_ends) {
        work_ends = NEVER;
        pending -= work_news == NEWS_SERVED;
        board_log(now, work_news == NEWS_ASLEEP ? STATE_ASLEEP : STATE_IDLE);
        return work_news;
    }
    if (now == next_arrival) {
        pending++;
        read_arrival();
        return NEWS_REQUEST;
    }
    return NEWS_ALARM;
}

uint16_t board_take_source(void) {
    uint64_t number;
    bool has_one = sources >= 0 && host_read(sources, &number, sizeof number);
    return has_one ? number + 1 : 0;
}

static void begin(board_state state, uint32_t takes_us, board_news news) {
    board_log(now, state);
    work_ends = now + takes_us;
    work_news = news;
}

void board_serve(void) {
    begin(STATE_BUSY, 1000000, NEWS_SERVED);
}

void board_sleep(void) {
    begin(STATE_ENTERING, 4000000, NEWS_ASLEEP);
}

void board_wake(void) {
    begin(STATE_WAKING, 6000000, NEWS_AWAKE);
}

void board_report(const board_meter *meter) {
    host_write(host_open("meter.bin", true), meter, sizeof *meter);
}
