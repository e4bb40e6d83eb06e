// Replays a trace through dpm_get and dpm_put with a timeout of ten seconds, or with SHADOW_Q, and
// times each call. With BASELINE it has no manager: the baseline for flash and RAM.

#include "board.h"
#include "camera.h"
#include "meter.h"

#define SERVICE_US (1 * DPM_SECOND)
#define ENTRY_US (4 * DPM_SECOND)
#define WAKE_US (6 * DPM_SECOND)

// The stand-in for the board. Its calls move simulated time, and count as if they were the manager's.
static volatile uint64_t clock_us;
static volatile board_state transition;

static int suspend(void *context, uint8_t depth) {
    (void)context, (void)depth;
    transition = STATE_ENTERING, clock_us += ENTRY_US;
    return 0;
}

static int resume(void *context) {
    (void)context;
    transition = STATE_WAKING, clock_us += WAKE_US;
    return 0;
}

static uint64_t now_us(void *context) {
    (void)context;
    return clock_us;
}

static const dpm_callbacks CALLBACKS = {.suspend = suspend, .resume = resume, .now_us = now_us};

#ifdef BASELINE
__attribute__((noipa)) static void keep(const void *code) { (void)code; }
#define START() (keep(&CALLBACKS), true)
#define dpm_get(manager) DPM_OK
#define dpm_put(manager) (void)0
#define dpm_run(manager, next_us) keep(next_us)
#else
static const dpm_setup SETUP = {.device = &CAMERA_DEVICE, .target = {.kind = DPM_GOAL_PRICE, .value = 10 * DPM_WATT}};
static dpm_manager manager;
#ifdef SHADOW_Q
static dpm_shadow_q_policy policy;
#define START_POLICY() dpm_start_shadow_q(&manager, &policy, &SETUP, 0)
#else
static dpm_timeout_policy policy;
#define START_POLICY() dpm_start_timeout(&manager, &policy, &SETUP, 10 * DPM_SECOND, 0)
#endif
#define START() \
    (START_POLICY() == DPM_OK && dpm_attach(&manager, &CALLBACKS, NULL) == DPM_OK && dpm_found_awake(&manager, 0) == DPM_OK)
#endif

__attribute__((noipa)) static void serve(void) {
    if (dpm_get(&manager) == DPM_OK) {
        clock_us += SERVICE_US;
        dpm_put(&manager);
    }
}

static void log_transition(uint64_t start_us) {
    if (transition != STATE_IDLE) {
        bool has_woken = transition == STATE_WAKING;
        board_log(start_us, transition);
        board_log(start_us + (has_woken ? WAKE_US : ENTRY_US), has_woken ? STATE_IDLE : STATE_ASLEEP);
        transition = STATE_IDLE;
    }
}

int main(void) {
    static board_meter meter;
    board_start();
    if (!START()) return 1;
    meter_start();

    uint64_t arrival_us, next_us;
    while (board_take_arrival(&arrival_us)) {
        while (clock_us < arrival_us) {
            uint64_t start_us = clock_us;
            TIMED(&meter, dpm_run(&manager, &next_us));
            log_transition(start_us);
            if (clock_us < arrival_us) clock_us = next_us < arrival_us - clock_us ? clock_us + next_us : arrival_us;
        }
        uint64_t start_us = clock_us;
        TIMED(&meter, serve());
        log_transition(start_us);
        board_log(clock_us - SERVICE_US, STATE_BUSY);
        board_log(clock_us, STATE_IDLE);
    }
    board_report(&meter);
    return 0;
}
