#include "board.h"

enum { SYS_OPEN = 1, SYS_WRITE0 = 4, SYS_WRITE = 5, SYS_READ = 6, SYS_GET_CMDLINE = 0x15, SYS_EXIT = 0x18 };
enum { MODE_READ = 1, MODE_WRITE = 5, EXIT_GOOD = 0x20026, EXIT_BAD = 0x20023 };

#define NEVER UINT64_MAX

static uintptr_t trace, sources, timeline;
static uint64_t now, next_arrival, work_ends = NEVER;
static board_news work_news;
static uint32_t pending;

static uintptr_t semihost(uintptr_t operation, const void *argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t file_call(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c) {
    return semihost(operation, (uintptr_t[]){a, b, c});
}

#define OPEN(name, mode) file_call(SYS_OPEN, (uintptr_t)name, mode, sizeof name - 1)

static void read_arrival(void) {
    if (file_call(SYS_READ, trace, (uintptr_t)&next_arrival, sizeof next_arrival) != 0) {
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
    file_call(SYS_WRITE, timeline, (uintptr_t)row, sizeof row);
}

void board_start(void) {
    trace = OPEN("trace.bin", MODE_READ);
    sources = OPEN("sources.bin", MODE_READ);
    timeline = OPEN("timeline.bin", MODE_WRITE);
    if (trace == UINTPTR_MAX || timeline == UINTPTR_MAX) {
        board_print("cannot open trace.bin or timeline.bin\n");
        board_stop(false);
    }
    read_arrival();
}

void board_stop(bool success) {
    for (;;) {
        semihost(SYS_EXIT, (const void *)(success ? EXIT_GOOD : EXIT_BAD));
    }
}

void board_print(const char *text) {
    semihost(SYS_WRITE0, text);
}

bool board_argument_is(const char *text) {
    static char argument[32];
    file_call(SYS_GET_CMDLINE, (uintptr_t)argument, sizeof argument, 0);
    for (const char *given = argument; *given == *text; given++, text++) {
        if (*text == '\0') {
            return true;
        }
    }
    return false;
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
    bool has_one = sources != UINTPTR_MAX && file_call(SYS_READ, sources, (uintptr_t)&number, sizeof number) == 0;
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
    file_call(SYS_WRITE, OPEN("meter.bin", MODE_WRITE), (uintptr_t)meter, sizeof *meter);
}
