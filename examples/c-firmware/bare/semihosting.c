#include "semihosting.h"

enum { SYS_OPEN = 1, SYS_WRITE0 = 4, SYS_WRITE = 5, SYS_READ = 6, SYS_GET_CMDLINE = 0x15, SYS_EXIT = 0x18 };
enum { MODE_READ = 1, MODE_WRITE = 5, EXIT_GOOD = 0x20026, EXIT_BAD = 0x20023 };

static uintptr_t call(uintptr_t operation, const void *argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void host_print(const char *text) {
    call(SYS_WRITE0, text);
}

void host_exit(bool success) {
    for (;;) call(SYS_EXIT, (const void *)(success ? EXIT_GOOD : EXIT_BAD));
}

const char *host_argument(void) {
    static char argument[32];
    call(SYS_GET_CMDLINE, (uintptr_t[]){(uintptr_t)argument, sizeof argument});
    return argument;
}

int host_open(const char *name, bool is_for_writing) {
    size_t length = 0;
    while (name[length]) length++;
    return (int)call(SYS_OPEN, (uintptr_t[]){(uintptr_t)name, is_for_writing ? MODE_WRITE : MODE_READ, length});
}

bool host_read(int file, void *bytes, size_t count) {
    return call(SYS_READ, (uintptr_t[]){(uintptr_t)file, (uintptr_t)bytes, count}) == 0;
}

void host_write(int file, const void *bytes, size_t count) {
    call(SYS_WRITE, (uintptr_t[]){(uintptr_t)file, (uintptr_t)bytes, count});
}
