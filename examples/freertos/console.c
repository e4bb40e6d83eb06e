#include "FreeRTOS.h"
#include "task.h"

void print_number(uint64_t number) {
    char text[21], *start = &text[sizeof text - 1];
    *start = '\0';
    do *--start = (char)('0' + number % 10);
    while (number /= 10);
    host_print(start);
}

void fail(const char *file, int line) {
    host_print(file);
    host_print(":");
    print_number((uint64_t)line);
    host_print(": failed\n");
    host_exit(false);
}

void vApplicationStackOverflowHook(TaskHandle_t task, char *name) {
    (void)task;
    host_print("stack overflow: ");
    fail(name, 0);
}
