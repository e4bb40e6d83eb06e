// dpm under FreeRTOS: one board, with the kernel's clock, a mutex and a power task.
//
// Call dpm_freertos_start once, before or after the scheduler starts. Then start each part's manager,
// and add it to dpm_freertos_board with dpm_board_add, or to a rail with dpm_rail_add.
//
//   - A task that waits in dpm_get or dpm_get_with is blocked, and runs that part's resume itself, so
//     a slow part holds up no other. Do not delete a task while it waits.
//   - The power task runs the other transitions, and the waiters of dpm_get_within. It wakes only when
//     one is due, or when that time has changed.
//   - An interrupt may call dpm_put, dpm_finish, dpm_found_awake and dpm_found_asleep, if its priority
//     allows it to call FreeRTOS. Any other call there gives DPM_ERROR_BUSY.
//
// FreeRTOSConfig.h must set configUSE_MUTEXES to 1, and may define the two macros below.

#ifndef DPM_FREERTOS_H
#define DPM_FREERTOS_H

#include "FreeRTOS.h"
#include "task.h"

#include "dpm.h"

// The power task's stack, in words. It must also hold your suspend, resume and waiters.
#ifndef DPM_FREERTOS_STACK_WORDS
#define DPM_FREERTOS_STACK_WORDS 512
#endif

// Whether an interrupt is running. The kernel's Cortex-M ports have this function.
#ifndef DPM_FREERTOS_IN_INTERRUPT
#define DPM_FREERTOS_IN_INTERRUPT() xPortIsInsideInterrupt()
#endif

#ifdef __cplusplus
extern "C" {
#endif

extern dpm_board dpm_freertos_board;

// Starts the board, and its power task at this priority. It uses the heap only if the kernel has no
// static allocation, and may then give DPM_ERROR_NO_MEMORY. A second call gives DPM_ERROR_IN_USE.
dpm_status dpm_freertos_start(UBaseType_t priority);

// The tick count in microseconds. It does not wrap. Call it from tasks only.
uint64_t dpm_freertos_now_us(void);

#ifdef __cplusplus
}
#endif

#endif
