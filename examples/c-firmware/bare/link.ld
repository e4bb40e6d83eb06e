/* The toolchain file says where the emulated board's flash is, and how much RAM it has. */
MEMORY {
    FLASH (rx) : ORIGIN = flash_origin, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = ram_bytes
}

ENTRY(reset)

SECTIONS {
    .text : {
        LONG(ORIGIN(RAM) + LENGTH(RAM))
        KEEP(*(.vectors))
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(4);
    } > FLASH
    .data : { data_start = .; *(.data .data.*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    data_in_flash = LOADADDR(.data);
    .bss : { bss_start = .; *(.bss .bss.*) . = ALIGN(4); bss_end = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.*) }
}
