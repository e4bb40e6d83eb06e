// Tests what a board adds: places, threads that wait, activities, optional work and a budget.

#define _DEFAULT_SOURCE
#include "rig.h"
#include <math.h>
#include <pthread.h>
#include <sched.h>

static chip rail, radio, sensor;

static double joules_of(chip *it) {
    double joules;
    OK(dpm_get_joules(it->manager, &joules));
    return joules;
}

static void the_number_of_waiters_can_be_set(uint8_t count) {
    // On the heap, so that a sanitizer sees any overrun.
    dpm_place *places = malloc(count * sizeof *places);
    start_board();
    add(&radio, &MODEM, SECS(1), NULL, (dpm_part){.starts = DPM_STARTS_ASLEEP, .places = places, .place_count = count});
    for (int place = 0; place < count; place++) OK(dpm_get_within(radio.manager, SECS(60), &radio.waiter));
    assert(dpm_get_within(radio.manager, SECS(60), &radio.waiter) == DPM_ERROR_QUEUE_FULL);
    use(&radio);
    run_for(SECS(60));
    assert(radio.answers == count && radio.resumes == 1);
    free(places);
}

static void a_bad_part_is_refused(void) {
    static dpm_board other;
    dpm_part good = {.suspend = chip_suspend, .resume = chip_resume, .context = &radio}, part;
    dpm_manager *manager = &radio.storage.manager;
    start_board();
    radio = (chip){.manager = manager};
    OK(dpm_init_timeout(&radio.storage, &MODEM, 0, 0, NULL));
    assert(dpm_board_add(&other, manager, &good) == DPM_ERROR_UNINITIALISED);
    assert(dpm_board_start(&other, &(dpm_port){0}, NULL) == DPM_ERROR_ARGUMENT);
#define REFUSED(edit, status) part = good, edit, assert(dpm_board_add(&board, manager, &part) == status)
    REFUSED(part.resume = NULL, DPM_ERROR_ARGUMENT);
    REFUSED(part.starts = 3, DPM_ERROR_ARGUMENT);
    REFUSED(part.place_count = 9, DPM_ERROR_ARGUMENT);
    assert(dpm_rail_add(manager, manager, &good) == DPM_ERROR_NOT_ATTACHED);

    OK(dpm_board_add(&board, manager, &good));
    assert(dpm_board_add(&board, manager, &good) == DPM_ERROR_ATTACHED);
    assert(dpm_init_timeout(&radio.storage, &MODEM, 0, 0, NULL) == DPM_ERROR_ATTACHED);
    use(&radio);
    assert(dpm_get_with(manager, &(dpm_demand){.activity = DPM_MAX_ACTIVITIES + 1}) == DPM_ERROR_ARGUMENT);
}

static void each_activity_is_counted_at_its_power(void) {
    enum { RECEIVE = 2 };
    dpm_config config = MODEM;
    config.device.activities[RECEIVE - 1] = (dpm_activity){.watts = 0.05, .secs = 1};
    start_board();
    add(&radio, &config, SECS(30), NULL, AWAKE);
    OK(dpm_get_with(radio.manager, &(dpm_demand){.urgent = true, .activity = RECEIVE}));
    clock_us += SECS(10);
    OK(dpm_doing(radio.manager, 0, 0));
    clock_us += SECS(1);
    OK(dpm_put(radio.manager));
    assert(fabs(joules_of(&radio) - (0.5 + 0.3)) < 1e-9);

    OK(dpm_lock(radio.manager, 0, 0));
    OK(dpm_doing(radio.manager, 0, RECEIVE));
    clock_us += SECS(100);
    OK(dpm_unlock(radio.manager, 0, 0));
    assert(fabs(joules_of(&radio) - (0.8 + 5)) < 1e-9);
}

static void a_deadline_allows_for_a_refresh(void) {
    dpm_config config = MODEM;
    config.device.refresh[0] = (dpm_refresh){.every_secs = 7200, .wake_secs = 30, .wake_joules = 2};
    start_board();
    add(&radio, &config, 0, NULL, AWAKE);
    run_for(HOURS(3));
    double before = joules_of(&radio);
    uint64_t due_us = clock_us + SECS(60);
    radio.wake_us = SECS(30);
    OK(dpm_get_within(radio.manager, SECS(60), &radio.waiter));
    run_for(SECS(60));
    assert(radio.answered_at_us == due_us && joules_of(&radio) - before > 2);

    dpm_error why;
    config.device.refresh[0].wake_secs = 1;
    sensor = (chip){0};
    assert(dpm_init_timeout(&sensor.storage, &config, 0, 0, &why) == DPM_ERROR_CONFIG && why.depth == 0);
}

// A day with a needed request each ten minutes, and an optional one in each other minute.
static int serve_a_day(void) {
    int served = 0;
    for (int minute = 0; minute < 24 * 60; minute++) {
        uint64_t start_us = clock_us;
        int resumes = radio.resumes;
        dpm_status status = dpm_get_with(radio.manager, &(dpm_demand){.urgent = true, .optional = minute % 10 != 0});
        if (status == DPM_OK) served++, OK(dpm_put(radio.manager));
        else assert(status == DPM_ERROR_SKIPPED && minute % 10 != 0 && radio.resumes == resumes && clock_us == start_us);
        run_for(SECS(60) - (clock_us - start_us));
    }
    return served;
}

static dpm_budget_info budget_info(dpm_budget *budget) {
    dpm_budget_info info;
    OK(dpm_budget_get_info(budget, &info));
    return info;
}

static void a_budget_skips_what_it_cannot_afford(void) {
    // All the work would take 1.7 mW, and the needed work 0.18 mW.
    static const dpm_target TARGET = {.kind = DPM_GOAL_MEAN_POWER, .value = 800 * DPM_MICROWATT};
    static dpm_budget budget;
    start_board();
    add(&radio, &MODEM, 0, NULL, ASLEEP);
    assert(dpm_budget_set_target(&budget, &TARGET) == DPM_ERROR_UNINITIALISED);
    assert(dpm_budget_start(&budget, &board, &(dpm_target){DPM_GOAL_WEIGHT, 1, 0}, 0) == DPM_ERROR_CONFIG);
    OK(dpm_budget_start(&budget, &board, &TARGET, 100 * DPM_MICROWATT));
    for (int day = 0; day < 10; day++) serve_a_day();
    double before = joules_of(&radio);
    int served = serve_a_day();
    assert(fabs((joules_of(&radio) - before) / 86400 - 700e-6) < 20e-6 && served > 500 && info_of(radio.manager).skipped > 0);

    uint8_t bytes[DPM_BUDGET_SNAPSHOT_BYTES];
    size_t length;
    dpm_budget_info saved = budget_info(&budget);
    OK(dpm_budget_save(&budget, bytes, sizeof bytes, &length));
    start_board();
    add(&radio, &MODEM, 0, NULL, ASLEEP);
    OK(dpm_budget_start(&budget, &board, &TARGET, 0));
    assert(budget_info(&budget).is_kept && dpm_budget_restore(&budget, bytes, length - 1) == DPM_ERROR_SNAPSHOT_TRUNCATED);
    OK(dpm_budget_restore(&budget, bytes, length));
    assert(saved.owed_joules > 0 && fabsf(budget_info(&budget).owed_joules - saved.owed_joules) < 1);
}

static void a_budget_follows_the_charge_and_sets_the_price(void) {
    static dpm_budget budget;
    start_board();
    add(&radio, &MODEM, 0, NULL, ASLEEP);
    static dpm_shadow_q learner;
    sensor = (chip){.manager = &learner.manager, .is_awake = true};
    OK(dpm_init_shadow_q(&learner, &MODEM, 0, NULL));
    OK(dpm_board_add(&board, sensor.manager, &(dpm_part){.suspend = chip_suspend, .resume = chip_resume, .context = &sensor}));

    // At this price no sleep pays within a minute; at the learner's own, one does within seconds.
    OK(dpm_budget_start(&budget, &board, &(dpm_target){DPM_GOAL_PRICE, 10 * DPM_WATT, 0}, 0));
    use(&sensor);
    run_for(SECS(60));
    assert(sensor.is_awake && serve_a_day() == 24 * 60);

    assert(dpm_budget_set_charge(&budget, NAN, 100) == DPM_ERROR_CONFIG);
    OK(dpm_budget_set_charge(&budget, 20, 100));
    assert(budget_info(&budget).price_pw == 0 && serve_a_day() == 24 * 6);
    OK(dpm_budget_set_charge(&budget, 60, 100));
    // Half of the optional work, to within 1%.
    assert(abs(serve_a_day() - 24 * (6 + 27)) <= 24 * 27 / 100);
}

// A port on POSIX threads, whose one condition serves every channel. Time moves only with the work.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static _Atomic uint64_t shared_clock_us;
static _Atomic int users;

static uint64_t read_shared_clock(void *context) { return (void)context, shared_clock_us; }
static void lock(void *context) { (void)context, pthread_mutex_lock(&mutex); }
static void unlock(void *context) { (void)context, pthread_mutex_unlock(&mutex); }
static void wake(void *context, const void *channel) { (void)context, (void)channel, pthread_cond_broadcast(&condition); }

static void wait_on(void *context, const void *channel, uint64_t span_us) {
    (void)context, (void)channel;
    if (span_us < SECS(10)) shared_clock_us += span_us;
    else pthread_cond_wait(&condition, &mutex);
}

static void *use_often(void *context) {
    for (int turn = 0; turn < 1000; turn++) {
        OK(dpm_get_with(radio.manager, &(dpm_demand){.urgent = turn % 2, .deadline_us = SECS(2)}));
        assert(++users == 1 && radio.is_awake && rail.is_awake);
        if (turn % 4 == 0) sched_yield();
        users--;
        OK(dpm_put(radio.manager));
        shared_clock_us += SECS(1);
        OK(dpm_board_run(&board, NULL));
    }
    return context;
}

static void threads_take_turns_at_an_exclusive_part(void) {
    start_board_with((dpm_port){.now_us = read_shared_clock, .lock = lock, .unlock = unlock, .wait = wait_on, .wake = wake});
    add(&rail, &SWITCH, 0, NULL, ASLEEP);
    add(&radio, &MODEM, 0, &rail, (dpm_part){.exclusive = true});
    pthread_t threads[4];
    for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, use_often, NULL);
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    OK(dpm_board_sleep_now(&board, true));
    assert(info_of(radio.manager).served == 4000 && !rail.is_awake);
}

int main(void) {
    the_number_of_waiters_can_be_set(1);
    the_number_of_waiters_can_be_set(254);
    a_bad_part_is_refused();
    each_activity_is_counted_at_its_power();
    a_deadline_allows_for_a_refresh();
    a_budget_skips_what_it_cannot_afford();
    a_budget_follows_the_charge_and_sets_the_price();
    threads_take_turns_at_an_exclusive_part();
}
