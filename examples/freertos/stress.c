// A seeded stress of the port. Tasks at three priorities use four parts in every way, while a timer's
// interrupt puts, ends transitions and reports wakes, and transitions fail or never end.
//
// The emulator's argument is the seed.

#include "dpm_freertos.h"
#include "task.h"

#include "barometer.h"
#include "rail.h"
#include "thermometer.h"

enum { RAIL, THERMOMETER, BAROMETER, RADIO, PARTS, WORKERS = 6, USES = 250 };

typedef struct {
    dpm_manager manager;
    dpm_part description;
    dpm_waiter waiter;
    // The hardware.
    volatile bool is_awake, is_changing, will_wake;
    // Only critical sections and the interrupt change these.
    volatile uint32_t users, gets, puts_for_interrupt, waiters;
} part;

static part parts[PARTS];
static volatile uint32_t random_state, workers_done, in_calls, failed_resumes, puts_during_calls;
static volatile bool is_calm;
volatile unsigned task_switches;

#define ATOMICALLY(statements)                                  \
    do {                                                        \
        UBaseType_t mask = portSET_INTERRUPT_MASK_FROM_ISR();   \
        statements;                                             \
        portCLEAR_INTERRUPT_MASK_FROM_ISR(mask);                \
    } while (0)

static uint32_t below(uint32_t bound) {
    uint32_t state;
    ATOMICALLY(state = random_state = random_state * 1664525 + 1013904223);
    return (state >> 8) % bound;
}

static bool one_in(uint32_t count) {
    return !is_calm && below(count) == 0;
}

// Takes a little time, running or blocked.
static void dawdle(void) {
    if (below(2)) vTaskDelay(below(4));
    for (volatile uint32_t turns = below(400); turns > 0; turns--) {}
}

static bool has_power(const part *it) {
    return (it != &parts[THERMOMETER] && it != &parts[BAROMETER]) || parts[RAIL].is_awake;
}

static void require_usable(const part *it) {
    REQUIRE(it->is_awake && !it->is_changing && has_power(it));
    REQUIRE(!it->description.exclusive || it->users == 1);
}

static int change(part *it, bool to_awake) {
    REQUIRE(it->users == 0 && !it->is_changing && has_power(it));
    if (it == &parts[RAIL] && !to_awake) REQUIRE(!parts[THERMOMETER].is_awake && !parts[BAROMETER].is_awake);
    if (it == &parts[RADIO]) {
        // Its interrupt reports the end, or is lost.
        it->will_wake = to_awake;
        it->is_changing = !one_in(40);
        return DPM_PENDING;
    }
    it->is_changing = true;
    // In the end a wake takes what the thermometer's file says, so that a deadline can be held to it.
    if (is_calm) vTaskDelay(to_awake ? 3 : 0);
    else dawdle();
    bool fails = one_in(8);
    if (!fails) it->is_awake = to_awake;
    ATOMICALLY(failed_resumes += fails && to_awake);
    it->is_changing = false;
    return fails ? -5 : 0;
}

static int suspend(void *it, uint8_t depth) { return (void)depth, change(it, false); }
static int resume(void *it) { return change(it, true); }

static void use(part *it, dpm_status status) {
    if (status != DPM_OK) {
        REQUIRE(status == DPM_ERROR_RESUME || status == DPM_ERROR_RAIL || status == DPM_ERROR_QUEUE_FULL);
        return;
    }
    ATOMICALLY(it->users++; it->gets++);
    require_usable(it);
    dawdle();
    require_usable(it);
    if (below(2)) {
        ATOMICALLY(it->puts_for_interrupt++);
    } else {
        ATOMICALLY(it->users--; in_calls++);
        CHECK(dpm_put(&it->manager));
        ATOMICALLY(in_calls--);
    }
}

static void use_when_ready(void *context, dpm_status status) {
    part *it = context;
    ATOMICALLY(it->waiters--);
    use(it, status);
}

// The board's CMSDK timer, and its line in the NVIC.
enum { CONTROL, VALUE, RELOAD, CLEAR, ON_WITH_INTERRUPT = 9, TIMER_LINE = 8 };
#define TIMER ((volatile uint32_t *)0x40000000)
#define NVIC_ENABLE (*(volatile uint32_t *)0xE000E100)
#define NVIC_PRIORITY ((volatile uint8_t *)0xE000E400)

void TIMER0_Handler(void) {
    TIMER[CLEAR] = 1;
    TIMER[VALUE] = 2000 + below(40000);
    part *it = &parts[below(PARTS)];
    REQUIRE(dpm_get(&it->manager) == DPM_ERROR_BUSY);
    if (it->puts_for_interrupt > 0) {
        require_usable(it);
        it->puts_for_interrupt--, it->users--;
        puts_during_calls += in_calls > 0;
        CHECK(dpm_put(&it->manager));
    } else if (it == &parts[RADIO] && it->is_changing) {
        bool fails = one_in(8);
        if (!fails) it->is_awake = it->will_wake;
        failed_resumes += fails && it->will_wake;
        it->is_changing = false;
        CHECK(dpm_finish(&it->manager, fails ? -5 : 0));
    } else if (it == &parts[RADIO] && !it->is_awake && one_in(30)) {
        it->is_awake = true;
        CHECK(dpm_found_awake(&it->manager, 0));
    }
}

static void work(void *unused) {
    (void)unused;
    for (int turn = 0; turn < USES; turn++) {
        part *it = &parts[below(PARTS)];
        uint64_t deadline_us = below(60) * DPM_MILLISECOND;
        switch (below(3)) {
        case 0: use(it, dpm_get(&it->manager)); break;
        case 1: use(it, dpm_get_with(&it->manager, &(dpm_demand){.deadline_us = deadline_us})); break;
        default:
            ATOMICALLY(it->waiters++; in_calls++);
            dpm_status status = dpm_get_within(&it->manager, deadline_us, &it->waiter);
            ATOMICALLY(in_calls--);
            if (status != DPM_OK) use_when_ready(it, status);
        }
        vTaskDelay(below(2) ? below(3) : below(80));
    }
    ATOMICALLY(workers_done++);
    vTaskSuspend(NULL);
}

static unsigned switches_in(uint32_t seconds) {
    unsigned before = task_switches;
    vTaskDelay(seconds * configTICK_RATE_HZ);
    return task_switches - before;
}

static void stream(void *unused) {
    (void)unused;
    dpm_status status;
    while ((status = dpm_get(&parts[BAROMETER].manager)) == DPM_OK) {
        vTaskDelay(5);
        REQUIRE(parts[BAROMETER].is_awake && parts[RAIL].is_awake);
        CHECK(dpm_put(&parts[BAROMETER].manager));
    }
    REQUIRE(status == DPM_ERROR_FORBIDDEN);
    ATOMICALLY(workers_done++);
    vTaskSuspend(NULL);
}

// Two tasks stream urgent work. They do not starve a caller with a deadline, nor hold off a shutdown.
static void compete(void) {
    workers_done = 0;
    for (int index = 0; index < 2; index++) REQUIRE(xTaskCreate(stream, "stream", 400, NULL, 2, NULL) == pdPASS);
    vTaskDelay(100);
    uint64_t start_us = dpm_freertos_now_us();
    CHECK(dpm_get_with(&parts[BAROMETER].manager, &(dpm_demand){.deadline_us = 2 * DPM_SECOND}));
    REQUIRE(dpm_freertos_now_us() - start_us <= 2020 * DPM_MILLISECOND);
    CHECK(dpm_put(&parts[BAROMETER].manager));

    vTaskDelay(2);
    CHECK(dpm_forbid_wakes(&parts[RAIL].manager));
    CHECK(dpm_board_sleep_now(&dpm_freertos_board, true));
    for (part *it = parts; it < parts + PARTS; it++) REQUIRE(!it->is_awake);
    vTaskDelay(2);
    REQUIRE(workers_done == 2);
}

static void judge(void *unused) {
    (void)unused;
    NVIC_PRIORITY[TIMER_LINE] = 0x80;
    NVIC_ENABLE = 1 << TIMER_LINE;
    TIMER[RELOAD] = 40000;
    TIMER[CONTROL] = ON_WITH_INTERRUPT;
    for (int seconds = 0; workers_done < WORKERS; seconds++) {
        REQUIRE(seconds < 300);
        vTaskDelay(configTICK_RATE_HZ);
    }
    is_calm = true;
    vTaskDelay(10 * configTICK_RATE_HZ);
    TIMER[CONTROL] = 0;

    uint32_t gets = 0;
    for (part *it = parts; it < parts + PARTS; it++) {
        dpm_info info;
        CHECK(dpm_get_info(&it->manager, &info));
        REQUIRE(it->users == 0 && it->waiters == 0 && info.holders == 0 && info.pending == 0 && info.served == it->gets);
        REQUIRE(!it->is_awake && info.state == DPM_STATE_ASLEEP);
        gets += it->gets;
    }
    REQUIRE(gets > WORKERS * USES / 2 && failed_resumes > 0 && puts_during_calls > 0);

    // With nothing due, no task runs until this one's own delay ends.
    REQUIRE(switches_in(600) == 1);

    // A long wait ends on time, and does not poll. It is asked for just after a tick, so that both read the same time.
    vTaskDelay(1);
    uint64_t deadline_us = dpm_freertos_now_us() + 600 * DPM_SECOND;
    unsigned before = task_switches;
    CHECK(dpm_get_with(&parts[THERMOMETER].manager, &(dpm_demand){.deadline_us = 600 * DPM_SECOND}));
    REQUIRE(task_switches - before < 20);
    REQUIRE(dpm_freertos_now_us() <= deadline_us && dpm_freertos_now_us() > deadline_us - DPM_SECOND);
    CHECK(dpm_put(&parts[THERMOMETER].manager));
    compete();

    print_number(gets), host_print(" uses, ");
    print_number(failed_resumes), host_print(" failed resumes, ");
    print_number(puts_during_calls), host_print(" puts that interrupted a call\n");
    host_exit(true);
}

int main(void) {
    for (const char *digit = host_argument(); *digit; digit++) random_state = 10 * random_state + (uint32_t)(*digit - '0');
    CHECK(dpm_freertos_start(1 + below(4)));

    static dpm_timeout_policy timeouts[RADIO];
    static dpm_shadow_q_policy learner;
    static dpm_place places[WORKERS + 2];
    const dpm_device_constant *devices[] = {&RAIL_DEVICE, &THERMOMETER_DEVICE, &BAROMETER_DEVICE, &BAROMETER_DEVICE};
    for (int index = 0; index < PARTS; index++) {
        part *it = &parts[index];
        dpm_setup setup = {.device = devices[index], .target = {.kind = DPM_GOAL_PRICE}};
        it->waiter = (dpm_waiter){.ready = use_when_ready, .context = it};
        it->description = (dpm_part){.suspend = suspend, .resume = resume, .context = it, .exclusive = index >= BAROMETER};
        if (index == RADIO) {
            it->is_awake = below(2);
            it->description.places = places;
            it->description.place_count = sizeof places / sizeof *places;
            CHECK(dpm_start_shadow_q(&it->manager, &learner, &setup, 0));
        } else {
            if (index == RAIL) it->description.starts = DPM_STARTS_ASLEEP;
            CHECK(dpm_start_timeout(&it->manager, &timeouts[index], &setup, below(5000), 0));
        }
        if (index == RAIL || index == RADIO) CHECK(dpm_board_add(&dpm_freertos_board, &it->manager, &it->description));
        else CHECK(dpm_rail_add(&parts[RAIL].manager, &it->manager, &it->description));
    }

    for (int index = 0; index < WORKERS; index++) REQUIRE(xTaskCreate(work, "work", 512, NULL, 1 + index % 3, NULL) == pdPASS);
    REQUIRE(xTaskCreate(judge, "judge", 512, NULL, 4, NULL) == pdPASS);
    vTaskStartScheduler();
    return 1;
}
