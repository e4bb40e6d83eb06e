// The emulator's host: its console, its files and its exit status.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void host_print(const char *text);
_Noreturn void host_exit(bool success);

// The argument that the emulator was given.
const char *host_argument(void);

// Gives a handle, or -1.
int host_open(const char *name, bool is_for_writing);
// Whether all `count` bytes were there.
bool host_read(int file, void *bytes, size_t count);
void host_write(int file, const void *bytes, size_t count);
