// Printing, and stopping at a fault.
#pragma once

#include "semihosting.h"

void print_number(uint64_t number);
_Noreturn void fail(const char *file, int line);

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE_NAME__, __LINE__))
#define CHECK(call) REQUIRE((call) == DPM_OK)
