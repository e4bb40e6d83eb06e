// A tracker under tickless FreeRTOS. An alarm needs the modem at once, telemetry within two minutes,
// and ShadowQ decides when it sleeps. Two sensors share a switched rail.
//
// `scripts/rtos.py freertos` compares what it prints with the simulator's timeline for board.toml.

#include "dpm_freertos.h"
#include "hardware.h"
#include "task.h"

#include "barometer.h"
#include "nrf9160.h"
#include "rail.h"
#include "thermometer.h"

static chip modem_chip = {"modem", 1500, 50}, rail_chip = {"rail", 5, 0};
static chip thermometer_chip = {"thermometer", 3, 15}, barometer_chip = {"barometer", 12, 40};
static dpm_manager modem, rail, thermometer, barometer;

// The simulator starts each part awake, so these do too. By default nothing is assumed.
static void add_modem(void) {
    static const dpm_setup SETUP = {.device = &NRF9160_DEVICE, .target = {.kind = DPM_GOAL_PRICE, .value = 0}};
    static const dpm_part PART = {
        .suspend = chip_sleep, .resume = chip_wake, .context = &modem_chip, .starts = DPM_STARTS_AWAKE,
        .exclusive = true, // One task at a time.
    };
    static dpm_shadow_q_policy learner;
    CHECK(dpm_start_shadow_q(&modem, &learner, &SETUP, 0));
    CHECK(dpm_board_add(&dpm_freertos_board, &modem, &PART));
}

static void add_rail(void) {
    static const dpm_part PART = {.suspend = chip_sleep, .resume = chip_wake, .context = &rail_chip, .starts = DPM_STARTS_AWAKE};
    static dpm_timeout_policy timeout;
    CHECK(dpm_start_timeout(&rail, &timeout, &(dpm_setup){.device = &RAIL_DEVICE}, 2 * DPM_SECOND, 0));
    CHECK(dpm_board_add(&dpm_freertos_board, &rail, &PART));
}

static void add_sensor(dpm_manager *sensor, dpm_timeout_policy *timeout, const dpm_device_constant *device, chip *it) {
    dpm_part part = {.suspend = chip_sleep, .resume = chip_wake, .context = it, .starts = DPM_STARTS_AWAKE};
    CHECK(dpm_start_timeout(sensor, timeout, &(dpm_setup){.device = device}, 500 * DPM_MILLISECOND, 0));
    CHECK(dpm_rail_add(&rail, sensor, &part));
}

static void use_now(dpm_manager *part, const chip *it) {
    log_event(it, "request,urgent");
    CHECK(dpm_get(part));
    chip_work(it);
    CHECK(dpm_put(part));
}

// Synthetic motion: threes that are seconds apart, with minutes between them.
static void alarms(void *unused) {
    (void)unused;
    for (uint32_t motion = 1;; motion++) {
        use_now(&modem, &modem_chip);
        vTaskDelay(pdMS_TO_TICKS(2000 + motion * 104729 % (motion % 3 ? 20011 : 600011)));
    }
}

static void telemetry(void *unused) {
    (void)unused;
    for (int report = 0; report < 30; report++) {
        vTaskDelay(pdMS_TO_TICKS(30000));
        log_event(&modem_chip, "request,120");
        CHECK(dpm_get_with(&modem, &(dpm_demand){.deadline_us = 120 * DPM_SECOND}));
        chip_work(&modem_chip);
        CHECK(dpm_put(&modem));
    }
    host_exit(true);
}

static void temperatures(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(20000));
        use_now(&thermometer, &thermometer_chip);
    }
}

// The rail is woken early enough for this deadline too.
static void pressures(void *unused) {
    (void)unused;
    for (;;) {
        vTaskDelay(pdMS_TO_TICKS(37000));
        log_event(&barometer_chip, "request,10");
        CHECK(dpm_get_with(&barometer, &(dpm_demand){.deadline_us = 10 * DPM_SECOND}));
        chip_work(&barometer_chip);
        CHECK(dpm_put(&barometer));
    }
}

int main(void) {
    CHECK(dpm_freertos_start(3));
    add_modem();
    add_rail();
    static dpm_timeout_policy timeouts[2];
    add_sensor(&thermometer, &timeouts[0], &THERMOMETER_DEVICE, &thermometer_chip);
    add_sensor(&barometer, &timeouts[1], &BAROMETER_DEVICE, &barometer_chip);

    enum { TASKS = 4, STACK_WORDS = 512 };
    static const struct {
        TaskFunction_t run;
        UBaseType_t priority;
    } WORK[TASKS] = {{alarms, 4}, {temperatures, 2}, {pressures, 2}, {telemetry, 1}};
    static StaticTask_t tasks[TASKS];
    static StackType_t stacks[TASKS][STACK_WORDS];
    for (int index = 0; index < TASKS; index++) {
        xTaskCreateStatic(WORK[index].run, "work", STACK_WORDS, NULL, WORK[index].priority, stacks[index], &tasks[index]);
    }
    vTaskStartScheduler();
    return 1;
}
