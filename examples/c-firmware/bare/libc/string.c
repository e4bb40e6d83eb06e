#include <string.h>

void *memcpy(void *to, const void *from, size_t count) {
    while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}

void *memset(void *to, int value, size_t count) {
    while (count--) ((volatile char *)to)[count] = (char)value;
    return to;
}

int strcmp(const char *one, const char *other) {
    while (*one && *one == *other) one++, other++;
    return (unsigned char)*one - (unsigned char)*other;
}
