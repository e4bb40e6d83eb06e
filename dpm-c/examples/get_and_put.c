#include "dpm.h"
#include "nrf9160.h"
#include <stdio.h>
#include <stdlib.h>

static uint64_t clock_us; // Stands in for a hardware timer.

static int suspend(void *modem, uint8_t depth) { return printf("%s sleeps at depth %d\n", (char *)modem, depth) < 0; }
static int resume(void *modem) { return printf("%s wakes\n", (char *)modem) < 0; }
static uint64_t now_us(void *modem) { return (void)modem, clock_us; }

static const dpm_callbacks CALLBACKS = {.suspend = suspend, .resume = resume, .now_us = now_us};
// A price of 0 on waiting asks for the least energy that the deadlines allow.
static const dpm_setup SETUP = {.device = &NRF9160_DEVICE, .target = {.kind = DPM_GOAL_PRICE, .value = 0}};
static dpm_manager modem;
static dpm_shadow_q_policy learner;

static void check(dpm_status status) {
    if (status != DPM_OK) exit(-status);
}

static void send_log(void *text, dpm_status status) {
    check(status);
    printf("%s is sent after %d s\n", (char *)text, (int)(clock_us / DPM_SECOND));
    check(dpm_put(&modem));
}

// Sleeps from one alarm to the next, until there is none.
static void idle(void) {
    for (uint64_t next_us = 0; next_us != DPM_FOREVER; check(dpm_run(&modem, &next_us))) clock_us += next_us;
}

int main(void) {
    check(dpm_start_shadow_q(&modem, &learner, &SETUP, clock_us));
    check(dpm_attach(&modem, &CALLBACKS, "the modem"));
    idle();

    // Wakes it now.
    check(dpm_get(&modem));
    puts("the alarm is sent");
    check(dpm_put(&modem));
    idle();

    // Goes with the next wake, or makes one within ten minutes.
    static const dpm_waiter LOG = {.ready = send_log, .context = "the log"};
    check(dpm_get_within(&modem, 600 * DPM_SECOND, &LOG));
    idle();
}
