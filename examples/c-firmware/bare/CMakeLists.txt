# What a vendor's SDK would provide, for the emulated boards: start-up, a console and a little of libc.
# With no abort, an image links only if dpm cannot panic.

add_library(bare OBJECT startup.c semihosting.c libc/string.c)
target_include_directories(bare PUBLIC . libc)
target_link_options(bare INTERFACE -nostdlib -T${CMAKE_CURRENT_SOURCE_DIR}/link.ld
    LINKER:--fatal-warnings,--gc-sections,--defsym=flash_origin=${FLASH_ORIGIN},--defsym=ram_bytes=${RAM_BYTES})
target_link_libraries(bare INTERFACE gcc)
