#include "dpm.h"
#include <assert.h>

#define SECOND 1000000

static const dpm_config CONFIG = {
    .device = {
        .idle_watts = 1, .busy_watts = 2, .service_secs = 1,
        .state_count = 1,
        .states = {{.sleep_watts = 0.01, .wake_secs = 2, .wake_joules = 5}},
    },
};

int main(void) {
    static dpm_timeout radio;
    dpm_step step;
    if (dpm_init_timeout(&radio, &CONFIG, 10 * SECOND, 0, NULL) != DPM_OK) return 1;

    dpm_request(&radio.manager, 2 * SECOND, false);
    dpm_poll(&radio.manager, 2 * SECOND, &step);
    assert(step.command == DPM_COMMAND_SERVE);

    dpm_served(&radio.manager, 3 * SECOND, 1);
    dpm_poll(&radio.manager, 3 * SECOND, &step);
    assert(step.has_deadline && step.deadline_us == 13 * SECOND);

    dpm_poll(&radio.manager, step.deadline_us, &step);
    assert(step.command == DPM_COMMAND_SLEEP);
}
