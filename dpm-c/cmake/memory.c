// The library's own copying and clearing on bare metal, which no other code sees. Rust's take
// kilobytes, and the application may have none. The library moves little memory, so these are plain.

#include <stddef.h>

// Without `volatile`, a compiler may turn each loop into a call of the function that it is in.
typedef volatile unsigned char byte;
typedef volatile __UINT32_TYPE__ __attribute__((may_alias)) word;

void *memmove(void *to, const void *from, size_t count);
void *memcpy(void *to, const void *from, size_t count);
void *memset(void *to, int value, size_t count);

__attribute__((noinline)) void *memcpy(void *to, const void *from, size_t count) {
    size_t at = 0;
    if (((size_t)to | (size_t)from) % sizeof(word) == 0) {
        for (; count - at >= sizeof(word); at += sizeof(word)) {
            *(word *)(void *)((char *)to + at) = *(const word *)(const void *)((const char *)from + at);
        }
    }
    for (; at < count; at++) ((byte *)to)[at] = ((const byte *)from)[at];
    return to;
}

void *memmove(void *to, const void *from, size_t count) {
    // The memcpy above copies forwards.
    if ((size_t)to - (size_t)from >= count) return memcpy(to, from, count);
    while (count--) ((byte *)to)[count] = ((const byte *)from)[count];
    return to;
}

void *memset(void *to, int value, size_t count) {
    while (count--) ((byte *)to)[count] = (unsigned char)value;
    return to;
}

#ifdef __ARM_EABI__
// The Arm ABI has three names for each, by the alignment that the caller promises.
#define ARM_ABI(name, call, ...)                                         \
    void name(__VA_ARGS__);                                              \
    void name(__VA_ARGS__) { call; }                                     \
    void name##4(__VA_ARGS__) __attribute__((alias(#name)));             \
    void name##8(__VA_ARGS__) __attribute__((alias(#name)));

ARM_ABI(__aeabi_memcpy, memcpy(to, from, count), void *to, const void *from, size_t count)
ARM_ABI(__aeabi_memmove, memmove(to, from, count), void *to, const void *from, size_t count)
ARM_ABI(__aeabi_memset, memset(to, value, count), void *to, size_t count, int value)
ARM_ABI(__aeabi_memclr, memset(to, 0, count), void *to, size_t count)
#endif
