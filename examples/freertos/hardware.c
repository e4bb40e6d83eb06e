#include "hardware.h"
#include "dpm_freertos.h"
#include "task.h"

void log_event(const chip *it, const char *event) {
    vTaskSuspendAll();
    print_number(dpm_freertos_now_us());
    const char *rest[] = {",", it->name, ",", event, "\n"};
    for (size_t index = 0; index < sizeof rest / sizeof *rest; index++) host_print(rest[index]);
    xTaskResumeAll();
}

static void spend(const chip *it, const char *state, uint32_t ms) {
    log_event(it, state);
    vTaskDelay(pdMS_TO_TICKS(ms));
    log_event(it, "idle");
}

int chip_sleep(void *it, uint8_t depth) {
    (void)depth;
    log_event(it, "asleep");
    return 0;
}

int chip_wake(void *it) {
    spend(it, "waking", ((chip *)it)->wake_ms);
    return 0;
}

void chip_work(const chip *it) {
    spend(it, "busy", it->service_ms);
}
