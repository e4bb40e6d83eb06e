// Every wait here is on a semaphore. A task's notifications are left to the drivers that it runs.

#include "dpm_freertos.h"
#include "semphr.h"

#if !configUSE_MUTEXES
#error "dpm needs configUSE_MUTEXES"
#endif

// A blocked task, on its own stack.
typedef struct sleeper {
    struct sleeper *next;
    const void *channel;
    SemaphoreHandle_t signal;
} sleeper;

dpm_board dpm_freertos_board;

static SemaphoreHandle_t mutex, news;
static TaskHandle_t power_task;
static volatile bool has_interrupt_called;
// The mutex guards these. Each span counts from the last reading of the clock.
static sleeper *sleepers;
static uint64_t reading_us, alarm_us = DPM_FOREVER;

uint64_t dpm_freertos_now_us(void) {
    TimeOut_t now;
    vTaskSetTimeOutState(&now);
    uint64_t ticks = (uint64_t)(UBaseType_t)now.xOverflowCount * ((uint64_t)portMAX_DELAY + 1) + now.xTimeOnEntering;
    return ticks * DPM_SECOND / configTICK_RATE_HZ;
}

static uint64_t after(uint64_t span_us) {
    return span_us < DPM_FOREVER - reading_us ? reading_us + span_us : DPM_FOREVER;
}

// Rounds up. Ask just before blocking, so that time lost to other tasks is not waited twice.
static TickType_t ticks_until(uint64_t time_us) {
    const uint64_t longest_us = DPM_FOREVER / 2 / configTICK_RATE_HZ;
    uint64_t now = dpm_freertos_now_us();
    if (time_us <= now) return 0;
    if (time_us - now > longest_us) return portMAX_DELAY;
    uint64_t ticks = ((time_us - now) * configTICK_RATE_HZ + DPM_SECOND - 1) / DPM_SECOND;
    return ticks < portMAX_DELAY ? (TickType_t)ticks : portMAX_DELAY - 1;
}

static uint64_t now_us(void *context) {
    (void)context;
    return reading_us = dpm_freertos_now_us();
}

static bool in_interrupt(void *context) {
    (void)context;
    return DPM_FREERTOS_IN_INTERRUPT();
}

static void lock(void *context) {
    (void)context;
    // Without INCLUDE_vTaskSuspend, even the longest wait ends.
    while (xSemaphoreTake(mutex, portMAX_DELAY) != pdTRUE) {}
}

static void unlock(void *context) {
    (void)context;
    xSemaphoreGive(mutex);
}

static void set_alarm(void *context, uint64_t after_us) {
    if (in_interrupt(context)) {
        BaseType_t must_switch = pdFALSE;
        has_interrupt_called = true;
        xSemaphoreGiveFromISR(news, &must_switch);
        portYIELD_FROM_ISR(must_switch);
    } else {
        alarm_us = after(after_us);
        xSemaphoreGive(news);
    }
}

static void wait_on(void *context, const void *channel, uint64_t span_us) {
#if configSUPPORT_STATIC_ALLOCATION
    StaticSemaphore_t memory;
    sleeper self = {sleepers, channel, xSemaphoreCreateBinaryStatic(&memory)};
#else
    sleeper self = {sleepers, channel, xSemaphoreCreateBinary()};
    if (!self.signal) { // The heap is full, so look again after a tick.
        unlock(context);
        vTaskDelay(1);
        lock(context);
        return;
    }
#endif
    uint64_t until_us = after(span_us);
    sleepers = &self;
    unlock(context);
    xSemaphoreTake(self.signal, ticks_until(until_us));
    lock(context);

    sleeper **link = &sleepers;
    while (*link != &self) link = &(*link)->next;
    *link = self.next;
    vSemaphoreDelete(self.signal);
}

static void wake(void *context, const void *channel) {
    (void)context;
    for (sleeper *it = sleepers; it; it = it->next) {
        if (it->channel == channel) xSemaphoreGive(it->signal);
    }
}

static void run_power_task(void *context) {
    for (;;) {
        dpm_status status = dpm_board_run(&dpm_freertos_board, NULL);
        configASSERT(status == DPM_OK); // Or the board's memory has been overwritten.
        (void)status;

        // A new alarm moves the end of the wait; only its end, or an interrupt, calls for a run.
        uint64_t until_us;
        do {
            lock(context);
            until_us = alarm_us;
            unlock(context);
        } while (xSemaphoreTake(news, ticks_until(until_us)) == pdTRUE && !has_interrupt_called);
        has_interrupt_called = false;
    }
}

dpm_status dpm_freertos_start(UBaseType_t priority) {
    static const dpm_port PORT = {
        .now_us = now_us, .set_alarm = set_alarm, .lock = lock, .unlock = unlock,
        .wait = wait_on, .wake = wake, .in_interrupt = in_interrupt,
    };
    if (power_task) return DPM_ERROR_IN_USE;
    dpm_status status = dpm_board_start(&dpm_freertos_board, &PORT, NULL);
    if (status != DPM_OK) return status;

#if configSUPPORT_STATIC_ALLOCATION
    static StaticSemaphore_t mutex_memory, news_memory;
    static StaticTask_t task_memory;
    static StackType_t stack[DPM_FREERTOS_STACK_WORDS];
    mutex = xSemaphoreCreateMutexStatic(&mutex_memory);
    news = xSemaphoreCreateBinaryStatic(&news_memory);
    power_task = xTaskCreateStatic(run_power_task, "dpm", DPM_FREERTOS_STACK_WORDS, NULL, priority, stack, &task_memory);
#else
    if (!mutex) mutex = xSemaphoreCreateMutex();
    if (!news) news = xSemaphoreCreateBinary();
    if (mutex && news) xTaskCreate(run_power_task, "dpm", DPM_FREERTOS_STACK_WORDS, NULL, priority, &power_task);
#endif
    return power_task ? DPM_OK : DPM_ERROR_NO_MEMORY;
}
