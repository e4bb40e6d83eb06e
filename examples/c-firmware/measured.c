// Replays a trace with the one policy that a macro names, and times each step as
// examples/firmware does. With no macro it has no manager: the baseline for flash and RAM.

#include "board.h"
#include "camera.h"
#include "meter.h"

#if defined(TIMEOUT)
#define POLICY dpm_timeout_policy
#define START() dpm_start_timeout(&manager, &policy, &SETUP, 10 * DPM_SECOND, 0)
#elif defined(ADAPTIVE_TIMEOUT)
#define POLICY dpm_timeout_policy
#define START() dpm_start_adaptive_timeout(&manager, &policy, &SETUP, 0)
#elif defined(SHADOW_Q)
#define POLICY dpm_shadow_q_policy
#define START() dpm_start_shadow_q(&manager, &policy, &SETUP, 0)
#elif defined(FORECAST)
#define POLICY dpm_forecast_policy
#define START() dpm_start_forecast(&manager, &policy, &SETUP, 0)
#elif defined(OLTP)
#define POLICY dpm_oltp_policy
#define START() dpm_start_oltp(&manager, &policy, &SETUP, 0, 0)
#endif

#ifdef POLICY
// The setting of `dpm run --device camera --price 10 --hold 160`.
static const dpm_setup SETUP = {
    .device = &CAMERA_DEVICE,
    .target = {.kind = DPM_GOAL_PRICE, .value = 10 * DPM_WATT},
    .hold_us = 160 * DPM_SECOND,
};
static dpm_manager manager;
static POLICY policy;
#endif

uint16_t source;

// Hidden from the optimiser, so that it is a call that can be timed, and the baseline keeps its loop.
__attribute__((noipa)) static void report_and_poll(dpm_step *step, board_news news, uint64_t now) {
#ifdef POLICY
    switch (news) {
#ifdef FORECAST
    case NEWS_REQUEST: dpm_request_from(&manager, now, false, source); break;
#else
    case NEWS_REQUEST: dpm_request(&manager, now, false); break;
#endif
    case NEWS_SERVED: dpm_served(&manager, now, 1); break;
    case NEWS_ASLEEP: dpm_asleep(&manager, now); break;
    case NEWS_AWAKE: dpm_awake(&manager, now); break;
    default: break;
    }
    dpm_poll(&manager, now, step);
#else
    (void)step, (void)news, (void)now;
#endif
}

int main(void) {
    static dpm_step step;
    static board_meter meter;
    board_start();
#ifdef POLICY
    if (START() != DPM_OK) return 1;
#endif
    meter_start();

    uint64_t now;
    board_news news;
    while ((news = board_wait(step.has_deadline ? &step.deadline_us : NULL, &now)) != NEWS_END) {
        if (news == NEWS_REQUEST) source = board_take_source();
        TIMED(&meter, report_and_poll(&step, news, now));

        switch (step.command) {
        case DPM_COMMAND_NONE: break;
        case DPM_COMMAND_SERVE: board_serve(); break;
        case DPM_COMMAND_SLEEP: board_sleep(); break;
        case DPM_COMMAND_WAKE: board_wake(); break;
        }
    }
    board_report(&meter);
    return 0;
}
