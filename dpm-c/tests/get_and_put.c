// Tests a manager that drives its part through callbacks.

#include "check.h"
#include <pthread.h>
#include <stdlib.h>

// The camera's board, in simulated time. It sleeps after ten idle seconds.
typedef struct board {
    dpm_timeout storage;
    dpm_manager *manager, *rail;
    bool is_asleep;
    int suspends, resumes, suspend_error, resume_error;
    uint64_t alarm_us;
    pthread_mutex_t mutex;
} board;

static uint64_t clock_us;

static int suspend(void *context, uint8_t depth) {
    board *it = context;
    assert(!it->is_asleep && depth == 0);
    it->suspends++;
    clock_us += SECS(4);
    it->is_asleep = !it->suspend_error;
    if (it->rail && it->is_asleep) OK(dpm_put(it->rail));
    return it->suspend_error;
}

static int resume(void *context) {
    board *it = context;
    assert(it->is_asleep);
    if (it->rail) OK(dpm_get(it->rail));
    it->resumes++;
    clock_us += SECS(6);
    it->is_asleep = it->resume_error;
    return it->resume_error;
}

static uint64_t now_us(void *context) { return (void)context, clock_us; }
static void delay(void *context, uint64_t span_us) { (void)context, clock_us += span_us; }
static void set_alarm(void *context, uint64_t after_us) { ((board *)context)->alarm_us = clock_us + after_us; }
static void lock(void *context) { pthread_mutex_lock(&((board *)context)->mutex); }
static void unlock(void *context) { pthread_mutex_unlock(&((board *)context)->mutex); }

static const dpm_callbacks CALLBACKS = {suspend, resume, now_us, set_alarm, delay, NULL, NULL};

static dpm_manager *start_with(board *it, const dpm_config *config, const dpm_callbacks *callbacks) {
    *it = (board){.manager = &it->storage.manager, .alarm_us = DPM_FOREVER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    clock_us = 0;
    OK(dpm_init_timeout(&it->storage, config, SECS(10), 0, NULL));
    OK(dpm_attach(it->manager, callbacks, it));
    OK(dpm_found_awake(it->manager, 0));
    return it->manager;
}

// Lets time pass, and calls dpm_run only when the alarm goes off.
static void wait_until(board *it, uint64_t secs) {
    while (it->alarm_us <= SECS(secs)) {
        if (it->alarm_us > clock_us) clock_us = it->alarm_us;
        it->alarm_us = DPM_FOREVER;
        OK(dpm_run(it->manager, NULL));
    }
    if (clock_us < SECS(secs)) clock_us = SECS(secs);
}

static dpm_manager *start_asleep(board *it) {
    start_with(it, &CAMERA, &CALLBACKS);
    wait_until(it, 100);
    assert(it->is_asleep);
    return it->manager;
}

typedef struct {
    dpm_waiter waiter;
    board *board;
    int calls, waiting;
    dpm_status status;
    uint64_t called_at_us;
} job;

static void serve(void *context, dpm_status status) {
    job *it = context;
    it->calls++, it->waiting--;
    it->status = status;
    it->called_at_us = clock_us;
    if (status != DPM_OK) return;
    assert(!it->board->is_asleep);
    clock_us += SECS(1);
    OK(dpm_put(it->board->manager));
}

#define JOB(name, on) job name = {.waiter = {.ready = serve, .context = &name}, .board = &on}

static void the_part_sleeps_only_after_the_last_put(void) {
    board it;
    dpm_manager *manager = start_asleep(&it);
    OK(dpm_get(manager));
    assert(!it.is_asleep && clock_us == SECS(106));
    OK(dpm_get(manager));
    OK(dpm_put(manager));
    wait_until(&it, 500);
    uint64_t next_us;
    OK(dpm_run(manager, &next_us));
    assert(!it.is_asleep && next_us == DPM_FOREVER && info_of(manager).holders == 1);

    OK(dpm_put(manager));
    OK(dpm_run(manager, &next_us));
    assert(next_us == SECS(10) && it.alarm_us == SECS(510));
    wait_until(&it, 600);
    dpm_info info = info_of(manager);
    assert(it.is_asleep && it.resumes == 1 && info.served == 2 && info.cycles == 2 && info.faults == 0);
}

static void an_unbalanced_put_changes_nothing(void) {
    board it;
    dpm_manager *manager = start_with(&it, &CAMERA, &CALLBACKS);
    OK(dpm_get(manager));
    OK(dpm_put(manager));
    clock_us = SECS(5);
    assert(dpm_put(manager) == DPM_ERROR_UNBALANCED);
    assert(it.alarm_us == SECS(10) && info_of(manager).served == 1 && info_of(manager).elapsed_us == 0);
    OK(dpm_get(manager));
    wait_until(&it, 100);
    assert(!it.is_asleep);
}

static void waiters_ride_along_or_wake_the_part_in_time(void) {
    board it;
    JOB(log, it);
    JOB(fix, it);
    dpm_manager *manager = start_asleep(&it);
    OK(dpm_get_within(manager, SECS(600), &log.waiter));
    wait_until(&it, 693);
    assert(it.is_asleep && log.calls == 0);
    wait_until(&it, 1000);
    assert(log.calls == 1 && log.status == DPM_OK && log.called_at_us == SECS(700) && it.is_asleep);

    OK(dpm_get_within(manager, SECS(600), &log.waiter));
    OK(dpm_get_within(manager, SECS(300), &fix.waiter));
    wait_until(&it, 1100);
    // They go in order of deadline, even while this caller holds the part.
    OK(dpm_get(manager));
    wait_until(&it, 1200);
    assert(fix.called_at_us == SECS(1106) && log.called_at_us == SECS(1107) && !it.is_asleep);
    OK(dpm_put(manager));
    wait_until(&it, 2000);
    assert(it.is_asleep && it.resumes == 2 && info_of(manager).served == 4 && info_of(manager).faults == 0);
}

static void a_waiter_is_cancelled_or_turned_away(void) {
    board it;
    JOB(log, it);
    JOB(fix, it);
    dpm_manager *manager = start_asleep(&it);
    OK(dpm_get_within(manager, SECS(600), &log.waiter));
    for (int place = 1; place < DPM_MAX_WAITERS; place++) OK(dpm_get_within(manager, SECS(60), &fix.waiter));
    assert(dpm_get_within(manager, SECS(1), &log.waiter) == DPM_ERROR_QUEUE_FULL);
    OK(dpm_cancel(manager, &fix.waiter));
    assert(dpm_cancel(manager, &fix.waiter) == DPM_ERROR_NOT_WAITING);
    assert(dpm_get_within(manager, 0, &(dpm_waiter){0}) == DPM_ERROR_ARGUMENT);
    wait_until(&it, 1000);
    assert(fix.calls == 0 && log.calls == 1 && log.called_at_us == SECS(700) && info_of(manager).lost == 1);
}

static void ask_again(void *context, dpm_status status) {
    job *it = context;
    serve(it, status);
    OK(dpm_get_within(it->board->manager, SECS(60), &it->waiter));
}

static void a_waiter_that_always_asks_again_does_not_trap_the_caller(void) {
    board it;
    JOB(greedy, it);
    greedy.waiter.ready = ask_again;
    OK(dpm_get_within(start_with(&it, &CAMERA, &CALLBACKS), 0, &greedy.waiter));
    uint64_t next_us;
    OK(dpm_run(it.manager, &next_us));
    assert(greedy.calls == DPM_MAX_WAITERS && next_us == 0);
}

static void a_failed_resume_reaches_every_caller(void) {
    board it;
    JOB(log, it);
    dpm_manager *manager = start_asleep(&it);
    OK(dpm_get_within(manager, SECS(600), &log.waiter));
    it.resume_error = -5;
    assert(dpm_get(manager) == DPM_ERROR_RESUME);
    dpm_info info = info_of(manager);
    assert(info.callback_error == -5 && info.fault == DPM_FAULT_WAKE_FAILED && info.holders == 0);

    // This waits out the back-off. The waiter still hears of the failure.
    it.resume_error = 0;
    OK(dpm_get(manager));
    assert(clock_us == SECS(100 + 6 + 6 + 6));
    wait_until(&it, 1000);
    assert(log.calls == 1 && log.status == DPM_ERROR_RESUME && info_of(manager).state == DPM_STATE_BUSY);
}

static void a_refused_suspend_is_tried_again(void) {
    board it;
    start_with(&it, &CAMERA, &CALLBACKS);
    it.suspend_error = -16;
    wait_until(&it, 15);
    assert(it.suspends == 1 && info_of(it.manager).fault == DPM_FAULT_SLEEP_REFUSED);
    it.suspend_error = 0;
    wait_until(&it, 100);
    assert(it.is_asleep && it.suspends == 2);
}

static void a_get_waits_out_the_minimum_time(void) {
    dpm_config config = CAMERA;
    config.device.min_time_secs[0] = 30;
    board it;
    start_with(&it, &config, &CALLBACKS);
    wait_until(&it, 20);
    OK(dpm_get(it.manager));
    assert(clock_us == SECS(14 + 30 + 6));
}

static void locks_surprises_and_snapshots_stay_reachable(void) {
    board it;
    dpm_manager *manager = start_asleep(&it);
    OK(dpm_lock_for(manager, clock_us, 0, SECS(50)));
    wait_until(&it, 159);
    assert(!it.is_asleep);
    wait_until(&it, 200);
    assert(it.is_asleep);

    it.is_asleep = false;
    OK(dpm_found_awake(manager, clock_us));
    wait_until(&it, 300);
    assert(it.is_asleep && it.suspends == 3);

    uint8_t bytes[DPM_TIMEOUT_SNAPSHOT_BYTES];
    size_t length;
    OK(dpm_save(manager, bytes, sizeof bytes, &length));
    OK(dpm_restart(manager, clock_us, bytes, length));
    OK(dpm_get(manager));
    assert(!it.is_asleep && dpm_restart(manager, clock_us, bytes, length) == DPM_ERROR_IN_USE);
    assert(dpm_resume(manager, clock_us, bytes, length) == DPM_ERROR_ATTACHED);
}

static void a_part_holds_its_rail_from_its_callbacks(void) {
    board rail, part;
    start_with(&rail, &CAMERA, &CALLBACKS);
    start_with(&part, &CAMERA, &CALLBACKS);
    OK(dpm_get(part.rail = rail.manager));
    wait_until(&part, 20);
    wait_until(&rail, 100);
    assert(part.is_asleep && rail.is_asleep);
    OK(dpm_get(part.manager));
    wait_until(&rail, 200);
    assert(!part.is_asleep && !rail.is_asleep);
}

static int resume_with_a_get(void *context) {
    assert(dpm_get(((board *)context)->manager) == DPM_ERROR_BUSY);
    return resume(context);
}

static void misuse_is_named(void) {
    board it;
    OK(dpm_init_timeout(&it.storage, &CAMERA, 0, 0, NULL));
    dpm_manager *manager = &it.storage.manager;
    assert(dpm_get(manager) == DPM_ERROR_NOT_ATTACHED && dpm_get(NULL) == DPM_ERROR_ARGUMENT);
    assert(dpm_attach(manager, &(dpm_callbacks){.suspend = suspend, .resume = resume}, &it) == DPM_ERROR_ARGUMENT);
    dpm_callbacks callbacks = {suspend, resume_with_a_get, now_us, set_alarm, .lock = lock};
    assert(dpm_attach(manager, &callbacks, &it) == DPM_ERROR_ARGUMENT);

    callbacks.lock = NULL;
    start_with(&it, &CAMERA, &callbacks);
    assert(dpm_attach(manager, &callbacks, &it) == DPM_ERROR_ATTACHED);
    assert(dpm_request(manager, 0, false) == DPM_ERROR_ATTACHED);
    wait_until(&it, 100);
    OK(dpm_get(manager));
    assert(it.resumes == 1 && info_of(manager).holders == 1);
}

static void *use_often(void *context) {
    board *it = context;
    for (int use = 0; use < 5000; use++) {
        OK(dpm_get(it->manager));
        assert(!it->is_asleep);
        OK(dpm_put(it->manager));
        lock(it), clock_us += SECS(6), unlock(it);
        OK(dpm_run(it->manager, NULL));
    }
    return NULL;
}

static void threads_share_a_manager_through_its_mutex(void) {
    static const dpm_callbacks LOCKING = {suspend, resume, now_us, NULL, delay, lock, unlock};
    board it;
    start_with(&it, &CAMERA, &LOCKING);
    pthread_t threads[4];
    for (int index = 0; index < 4; index++) pthread_create(&threads[index], NULL, use_often, &it);
    for (int index = 0; index < 4; index++) pthread_join(threads[index], NULL);
    assert(info_of(it.manager).served == 20000 && info_of(it.manager).holders == 0);
}

static void the_forecast_finds_timers_and_wakes_for_them(void) {
    static dpm_forecast storage;
    dpm_config config = CAMERA;
    config.goal.value = 100;
    board it = {.manager = &storage.manager};
    clock_us = 0;
    OK(dpm_init_forecast(&storage, &config, 0, NULL));
    OK(dpm_attach(it.manager, &CALLBACKS, &it));
    OK(dpm_found_awake(it.manager, 0));
    int gets = 0, waits = 0;
    for (uint64_t secs = 1; secs < 100000; secs++) {
        uint16_t source = secs % 300 == 0 ? 7 : secs % 470 == 5 ? 9 : 0;
        if (!source) continue;
        wait_until(&it, secs);
        gets++, waits += it.is_asleep;
        OK(dpm_get_from(it.manager, source));
        OK(dpm_put(it.manager));
    }
    assert(waits < gets / 10 && it.suspends > gets / 2);

    dpm_timer timers[DPM_MAX_TIMERS];
    size_t count;
    OK(dpm_get_timers(it.manager, timers, DPM_MAX_TIMERS, &count));
    assert(count == 2 && timers[0].source + timers[1].source == 7 + 9);
    for (size_t index = 0; index < count; index++) {
        uint64_t secs = (timers[index].period_us + DPM_SECOND / 2) / DPM_SECOND;
        assert(secs == (timers[index].source == 7 ? 300 : 470));
    }
    OK(dpm_get_timers(it.manager, timers, 1, &count));
    assert(count == 1);
}

static void random_calls_keep_the_counts(unsigned seed) {
    board it;
    JOB(log, it);
    dpm_manager *manager = start_with(&it, &CAMERA, &CALLBACKS);
    uint32_t holders = 0;
    // A part that loses power while it is held is resumed for the next caller.
    bool has_lost_power = false;
    srand(seed);
    for (int call = 0; call < 200; call++) {
        switch (rand() % 10) {
        case 0: holders += dpm_get(manager) == DPM_OK; break;
        case 1:
        case 2:
            assert(dpm_put(manager) == (holders ? DPM_OK : DPM_ERROR_UNBALANCED));
            holders -= holders > 0;
            break;
        case 3: log.waiting += dpm_get_within(manager, SECS(rand() % 90), &log.waiter) == DPM_OK; break;
        case 4:
            assert(dpm_cancel(manager, &log.waiter) == (log.waiting ? DPM_OK : DPM_ERROR_NOT_WAITING));
            log.waiting = 0;
            break;
        case 5: it.resume_error = rand() % 3 == 0, it.suspend_error = rand() % 3 == 0; break;
        case 6:
            if (rand() % 4) break;
            it.is_asleep = has_lost_power = true;
            OK(dpm_found_asleep(manager, clock_us, 0));
            break;
        default: wait_until(&it, clock_us / DPM_SECOND + rand() % 40);
        }
        has_lost_power &= it.is_asleep && holders > 0;
        assert(info_of(manager).holders == holders && (!holders || !it.is_asleep || has_lost_power));
    }
    it.resume_error = it.suspend_error = 0;
    while (holders--) OK(dpm_put(manager));
    wait_until(&it, clock_us / DPM_SECOND + 10000);
    assert(it.is_asleep && log.waiting == 0 && info_of(manager).pending == 0);
}

int main(void) {
    the_part_sleeps_only_after_the_last_put();
    an_unbalanced_put_changes_nothing();
    waiters_ride_along_or_wake_the_part_in_time();
    a_waiter_is_cancelled_or_turned_away();
    a_waiter_that_always_asks_again_does_not_trap_the_caller();
    a_failed_resume_reaches_every_caller();
    a_refused_suspend_is_tried_again();
    a_get_waits_out_the_minimum_time();
    locks_surprises_and_snapshots_stay_reachable();
    a_part_holds_its_rail_from_its_callbacks();
    misuse_is_named();
    threads_share_a_manager_through_its_mutex();
    the_forecast_finds_timers_and_wakes_for_them();
    for (unsigned seed = 1; seed <= 2000; seed++) random_calls_keep_the_counts(seed);
}
