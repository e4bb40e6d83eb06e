// For the emulated Cortex-M4F, QEMU's mps2-an386.
#pragma once

#include "console.h"

#define configCPU_CLOCK_HZ 25000000
#define configTICK_RATE_HZ 1000
#define configTICK_TYPE_WIDTH_IN_BITS TICK_TYPE_WIDTH_32_BITS
#define configUSE_PREEMPTION 1
#define configUSE_TICKLESS_IDLE 1
#define configUSE_MUTEXES 1
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 128
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configCHECK_FOR_STACK_OVERFLOW 2
#define configASSERT(condition) REQUIRE(condition)
#define INCLUDE_vTaskDelay 1
#define INCLUDE_vTaskSuspend 1

#define vPortSVCHandler SVC_Handler
#define xPortPendSVHandler PendSV_Handler
#define xPortSysTickHandler SysTick_Handler

#ifdef STRESS
// The port's other paths: a heap, and a count of ticks that soon wraps.
#define configINITIAL_TICK_COUNT (0u - 3000)
#define configTOTAL_HEAP_SIZE (32 * 1024)
extern volatile unsigned task_switches;
#define traceTASK_SWITCHED_IN() (task_switches += pxCurrentTCB->uxPriority > 0)
#else
#define configSUPPORT_STATIC_ALLOCATION 1
#define configSUPPORT_DYNAMIC_ALLOCATION 0
#define configKERNEL_PROVIDED_STATIC_MEMORY 1
#endif
