// Tests a board through a product's life: boot, poor coverage, a low battery and shutdown.

#include "rig.h"

static chip rail, radio, sensor;

static void one_call_puts_all_to_sleep_parts_first(bool serve_first) {
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, AWAKE);
    add(&sensor, &MODEM, SECS(30), &rail, AWAKE);
    add(&radio, &MODEM, SECS(30), &rail, ASLEEP);
    OK(dpm_lock(sensor.manager, 0, 1));
    OK(dpm_get_within(radio.manager, SECS(600), &radio.waiter));
    OK(serve_first ? dpm_board_sleep_now(&board, true) : dpm_sleep_now(rail.manager, false));
    assert(!rail.is_awake && !sensor.is_awake && !radio.is_awake && clock_us < SECS(2));
    assert(sensor.slept_at_us < rail.slept_at_us && radio.answers == serve_first && radio.resumes == serve_first);
    // Whoever was not served still waits.
    run_for(SECS(600));
    assert(radio.answers == 1 && radio.answer == DPM_OK);
}

static void sleep_now_says_why_it_could_not(void) {
    start_board();
    OK(dpm_get(add(&radio, &MODEM, SECS(30), NULL, AWAKE)));
    assert(dpm_sleep_now(radio.manager, false) == DPM_ERROR_IN_USE && radio.is_awake && radio.times_wanted == 1);
    OK(dpm_put(radio.manager));
    radio.suspend_error = -5;
    assert(dpm_sleep_now(radio.manager, false) == DPM_ERROR_SUSPEND);
    radio.suspend_error = 0;
    OK(dpm_sleep_now(radio.manager, true));
    assert(!radio.is_awake);
}

static void wakes_are_forbidden_and_allowed_again(void) {
    start_board();
    add(&radio, &MODEM, SECS(30), NULL, ASLEEP);
    OK(dpm_forbid_wakes(radio.manager));
    OK(dpm_get_within(radio.manager, HOURS(24), &radio.waiter));
    assert(dpm_get(radio.manager) == DPM_ERROR_FORBIDDEN && clock_us == 0);
    assert(dpm_get_with(radio.manager, &(dpm_demand){.deadline_us = SECS(60)}) == DPM_ERROR_FORBIDDEN && clock_us == SECS(60));
    run_for(HOURS(8));
    assert(radio.resumes == 0 && radio.answers == 0);
    OK(dpm_allow_wakes(radio.manager));
    run_for(HOURS(16));
    assert(radio.answer == DPM_OK && radio.answers == 1 && radio.answered_at_us <= HOURS(24));
}

static void nothing_is_assumed_at_boot(bool is_awake) {
    start_board();
    add(&radio, &MODEM, SECS(30), NULL, (dpm_part){0});
    add(&sensor, &MODEM, SECS(30), NULL, (dpm_part){0});
    radio.is_awake = sensor.is_awake = is_awake;
    use(&radio);
    run_for(SECS(60));
    assert(radio.resumes == 1 && !radio.is_awake && sensor.resumes == 0 && sensor.suspends == 1 && !sensor.is_awake);
}

static void a_locked_part_is_resumed_after_its_rail_drops(void) {
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, AWAKE);
    OK(dpm_lock(add(&radio, &MODEM, SECS(30), &rail, AWAKE), 0, 0));
    run_for(SECS(100));
    rail.is_awake = radio.is_awake = false;
    OK(dpm_found_asleep(rail.manager, 0, 0));
    run_for(SECS(2));
    assert(rail.is_awake && radio.is_awake && radio.resumes == 1);
}

static void a_depth_lock_keeps_the_rail_on(void) {
    dpm_config config = MODEM;
    config.device.state_count = 2;
    config.device.states[1] = (dpm_sleep_state){.wake_secs = 3, .wake_joules = 0.2};
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, AWAKE);
    OK(dpm_lock_depth(add(&sensor, &config, SECS(1), &rail, AWAKE), 0, 0));
    run_for(HOURS(1));
    assert(!sensor.is_awake && sensor.depth == 0 && rail.is_awake);
    OK(dpm_unlock_depth(sensor.manager, 0, 0));
    run_for(HOURS(1));
    assert(!rail.is_awake);
}

static void a_part_that_wakes_with_its_rail_is_put_back_to_sleep(void) {
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, ASLEEP);
    add(&sensor, &MODEM, SECS(30), &rail, (dpm_part){.wakes_with_rail = true});
    add(&radio, &MODEM, SECS(30), &rail, ASLEEP);
    run_for(SECS(10));
    assert(rail.resumes == 0);
    use(&radio);
    run_for(SECS(1));
    assert(sensor.suspends == 1 && sensor.resumes == 0);
}

static void a_rail_is_woken_in_time_or_its_failure_is_told(void) {
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, ASLEEP);
    add(&radio, &MODEM, SECS(30), &rail, ASLEEP);
    OK(dpm_get_with(radio.manager, &(dpm_demand){.deadline_us = SECS(60)}));
    assert(clock_us <= SECS(60) && clock_us > SECS(59));
    OK(dpm_put(radio.manager));
    run_for(SECS(100));
    rail.resume_error = -7;
    assert(dpm_get(radio.manager) == DPM_ERROR_RAIL && info_of(rail.manager).callback_error == -7);
}

static void an_old_failure_does_not_delay_a_part_on_a_rail(void) {
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, ASLEEP);
    add(&radio, &MODEM, SECS(30), &rail, ASLEEP);
    radio.resume_error = -5;
    assert(dpm_get(radio.manager) == DPM_ERROR_RESUME);
    radio.resume_error = 0;
    run_for(HOURS(1));
    uint64_t due_us = clock_us + SECS(60);
    OK(dpm_get_with(radio.manager, &(dpm_demand){.deadline_us = SECS(60)}));
    assert(clock_us <= due_us);
}

static void a_caller_with_a_deadline_outlasts_slow_wakes(void) {
    start_board();
    add(&radio, &MODEM, SECS(1), NULL, ASLEEP);
    radio.is_slow = true, radio.wake_us = SECS(50);
    OK(dpm_get_within(radio.manager, SECS(10), &radio.waiter));
    run_for(SECS(600));
    assert(radio.answer == DPM_OK && radio.answers == 1 && radio.resumes > 1 && info_of(radio.manager).late == 1);

    // The longer timeout is remembered.
    radio.resumes = 0;
    use(&radio);
    assert(radio.resumes == 1);

    // It gives up on the driver's own error, and at the longest timeout.
    run_for(SECS(600));
    radio.resume_error = -5;
    assert(dpm_get_with(radio.manager, &(dpm_demand){.deadline_us = SECS(10)}) == DPM_ERROR_RESUME && radio.resumes == 2);
    radio.wake_us = HOURS(1000);
    assert(dpm_get_with(radio.manager, &(dpm_demand){.deadline_us = SECS(10)}) == DPM_ERROR_RESUME && clock_us > HOURS(1));
}

static void deadlines_allow_for_the_wakes_that_were_seen(void) {
    start_board();
    add(&radio, &MODEM, SECS(1), NULL, ASLEEP);
    srand(1);
    int late = 0;
    for (int request = 0; request < 1000; request++) {
        radio.wake_us = MILLIS(1100 + rand() % 801);
        uint64_t due_us = clock_us + SECS(2);
        OK(dpm_get_within(radio.manager, SECS(2), &radio.waiter));
        run_for(SECS(60));
        late += radio.answered_at_us > due_us;
    }
    assert(radio.answers == 1000 && late < 20);
}

static void a_dead_part_is_tried_once_an_hour(void) {
    start_board();
    add(&sensor, &SWITCH, 0, NULL, AWAKE);
    sensor.suspend_error = -5;
    run_for(HOURS(24));
    sensor.suspends = 0;
    run_for(HOURS(24));
    assert(sensor.suspends >= 23 && sensor.suspends <= 25);
}

static void a_holder_is_told_to_give_way(void) {
    start_board();
    OK(dpm_get(add(&radio, &MODEM, SECS(30), NULL, (dpm_part){.exclusive = true})));
    OK(dpm_get_within(radio.manager, SECS(2), &radio.waiter));
    run_for(SECS(5));
    assert(radio.times_wanted == 1 && radio.answers == 0 && dpm_get(radio.manager) == DPM_ERROR_IN_USE);
    OK(dpm_put(radio.manager));
    run_for(0);
    assert(radio.answers == 1 && info_of(radio.manager).late == 1);

    // A receiver can listen under a lock instead, and hold up nobody.
    OK(dpm_lock(radio.manager, 0, 0));
    run_for(HOURS(1));
    use(&radio);
    assert(radio.suspends == 0);
}

static void a_timed_lock_ends_early_and_every_holder_is_listed(void) {
    start_board();
    add(&rail, &SWITCH, SECS(5), NULL, AWAKE);
    add(&sensor, &MODEM, SECS(1), &rail, AWAKE);
    add(&radio, &MODEM, SECS(1), &rail, AWAKE);
    OK(dpm_lock_for(radio.manager, 0, 1, HOURS(1)));
    OK(dpm_lock_for(radio.manager, 0, 2, SECS(60)));
    run_for(SECS(10));
    dpm_manager *holders[2];
    size_t count;
    OK(dpm_get_rail_holders(rail.manager, holders, 2, &count));
    assert(info_of(radio.manager).locks == 6 && count == 1 && holders[0] == radio.manager);
    OK(dpm_end_lock_for(radio.manager, 0, 1));
    run_for(SECS(60));
    OK(dpm_get_rail_holders(rail.manager, NULL, 0, &count));
    assert(count == 0 && !rail.is_awake);
}

static int readings_until_interrupt;

static uint64_t read_clock_and_interrupt(void *context) {
    if (--readings_until_interrupt == 0) OK(dpm_put(radio.manager));
    return read_clock(context);
}

static void a_put_counts_whatever_it_interrupts(int reading) {
    start_board_with((dpm_port){.now_us = read_clock_and_interrupt, .delay = pass_time});
    add(&sensor, &MODEM, 0, NULL, AWAKE);
    OK(dpm_get(add(&radio, &MODEM, SECS(30), NULL, AWAKE)));
    readings_until_interrupt = reading;
    uint64_t next_us;
    OK(dpm_board_run(&board, &next_us));
    assert(readings_until_interrupt <= 0 && info_of(radio.manager).holders == 0 && next_us <= SECS(30));
}

static uint64_t period_us;
static uint64_t read_wrapping_clock(void *context) { return read_clock(context) % period_us; }

static void no_deadline_is_late_on_a_clock_that_wraps(uint64_t wraps_at_us, bool is_said) {
    period_us = wraps_at_us;
    start_board_with((dpm_port){.now_us = read_wrapping_clock, .delay = pass_time, .wraps_at_us = is_said ? period_us : 0});
    add(&radio, &MODEM, SECS(30), NULL, ASLEEP);
    for (int request = 1; request <= 40; request++) {
        uint64_t deadline_us = period_us / 7 * (uint64_t)request, due_us = clock_us + deadline_us;
        OK(dpm_get_within(radio.manager, deadline_us, &radio.waiter));
        run_for(deadline_us + SECS(60) + period_us / 3 * (uint64_t)(request % 5));
        assert(radio.answers == request && radio.answered_at_us <= due_us && radio.answered_at_us > due_us - SECS(1));
    }
}

static uint64_t stopped_us;
static uint64_t read_stopping_clock(void *context) { return read_clock(context) - stopped_us; }

static void no_deadline_is_late_on_a_clock_that_stops_in_sleep(void) {
    start_board_with((dpm_port){.now_us = read_stopping_clock});
    add(&radio, &MODEM, SECS(30), NULL, ASLEEP);
    OK(dpm_get_within(radio.manager, SECS(600), &radio.waiter));
    for (uint64_t next_us; dpm_board_run(&board, &next_us) == DPM_OK && next_us != DPM_FOREVER;) {
        clock_us += next_us, stopped_us += next_us;
        OK(dpm_rebase(radio.manager, read_stopping_clock(NULL), next_us));
    }
    assert(radio.answered_at_us == SECS(600) && !radio.is_awake);
}

int main(void) {
    for (int flag = 0; flag < 2; flag++) {
        one_call_puts_all_to_sleep_parts_first(flag);
        nothing_is_assumed_at_boot(flag);
    }
    sleep_now_says_why_it_could_not();
    wakes_are_forbidden_and_allowed_again();
    a_locked_part_is_resumed_after_its_rail_drops();
    a_depth_lock_keeps_the_rail_on();
    a_part_that_wakes_with_its_rail_is_put_back_to_sleep();
    a_rail_is_woken_in_time_or_its_failure_is_told();
    a_caller_with_a_deadline_outlasts_slow_wakes();
    deadlines_allow_for_the_wakes_that_were_seen();
    a_dead_part_is_tried_once_an_hour();
    a_holder_is_told_to_give_way();
    a_timed_lock_ends_early_and_every_holder_is_listed();
    // As the run begins, and after the other part's suspend.
    a_put_counts_whatever_it_interrupts(1);
    a_put_counts_whatever_it_interrupts(2);
    no_deadline_is_late_on_a_clock_that_wraps(UINT64_C(1) << 32, false);
    no_deadline_is_late_on_a_clock_that_wraps(UINT64_C(1000) << 32, false);
    no_deadline_is_late_on_a_clock_that_wraps(SECS(512), true);
    no_deadline_is_late_on_a_clock_that_stops_in_sleep();
    an_old_failure_does_not_delay_a_part_on_a_rail();
}
