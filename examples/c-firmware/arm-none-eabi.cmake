# The toolchain file. CORE is m0, m4f or m33; the last two use hard float.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(m0_FLAGS "-mcpu=cortex-m0 -mfloat-abi=soft")
set(m4f_FLAGS "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16")
set(m33_FLAGS "-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16")
set(CMAKE_C_FLAGS_INIT "-mthumb ${${CORE}_FLAGS}")

# The emulated M33 starts in its secure state, from the secure alias of its flash.
if(CORE STREQUAL m33)
    set(FLASH_ORIGIN 0x10000000)
else()
    set(FLASH_ORIGIN 0)
endif()
if(CORE STREQUAL m4f)
    set(RAM_BYTES 256K)
else()
    set(RAM_BYTES 32K)
endif()
