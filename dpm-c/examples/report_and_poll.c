#include "dpm.h"
#include <assert.h>
#include <stdlib.h>

static const dpm_config CONFIG = {
    .device = {
        .idle_watts = 1, .busy_watts = 2, .service_secs = 1,
        .state_count = 1,
        .states = {{.sleep_watts = 0.01, .wake_secs = 2, .wake_joules = 5}},
    },
};

static void check(dpm_status status) {
    if (status != DPM_OK) exit(-status);
}

int main(void) {
    static dpm_timeout radio;
    dpm_step step;
    check(dpm_init_timeout(&radio, &CONFIG, 10 * DPM_SECOND, 0, NULL));

    check(dpm_request(&radio.manager, 2 * DPM_SECOND, false));
    check(dpm_poll(&radio.manager, 2 * DPM_SECOND, &step));
    assert(step.command == DPM_COMMAND_SERVE);

    check(dpm_served(&radio.manager, 3 * DPM_SECOND, 1));
    check(dpm_poll(&radio.manager, 3 * DPM_SECOND, &step));
    assert(step.has_deadline && step.deadline_us == 13 * DPM_SECOND);

    check(dpm_poll(&radio.manager, step.deadline_us, &step));
    assert(step.command == DPM_COMMAND_SLEEP);
}
