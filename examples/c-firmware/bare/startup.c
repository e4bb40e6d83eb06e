#include "semihosting.h"

extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; // CPACR: turn the FPU on
    __asm__ volatile("dsb; isb");
#endif
    for (uint32_t *from = data_in_flash, *to = data_start; to < data_end;) {
        *to++ = *from++;
    }
    for (uint32_t *to = bss_start; to < bss_end;) {
        *to++ = 0;
    }
    host_exit(main() == 0);
}

static void fault(void) {
    host_print("fault\n");
    host_exit(false);
}

#define OPTIONAL __attribute__((weak, alias("fault")))
OPTIONAL void SVC_Handler(void), PendSV_Handler(void), SysTick_Handler(void), TIMER0_Handler(void);

// By exception number, less one: the linker script puts the stack pointer before them.
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    reset, fault, fault, [10] = SVC_Handler, [13] = PendSV_Handler, SysTick_Handler, [23] = TIMER0_Handler,
};
