# For the emulated Cortex-M4F: cmake -B build -DFREERTOS_KERNEL=FOLDER && cmake --build build

cmake_minimum_required(VERSION 3.21)
set(CORE m4f)
set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_LIST_DIR}/../c-firmware/arm-none-eabi.cmake")
project(freertos-example LANGUAGES C)

set(CMAKE_C_STANDARD 11)
add_compile_options(-Os -ffreestanding -ffunction-sections -fdata-sections -Wall -Wextra -Werror)
add_subdirectory(../../dpm-c dpm-c)
add_subdirectory(../c-firmware/bare bare)

set(FREERTOS_KERNEL "" CACHE PATH "The folder with the kernel's tasks.c")
if(NOT EXISTS "${FREERTOS_KERNEL}/tasks.c")
    message(FATAL_ERROR "Set FREERTOS_KERNEL to the folder with the kernel's tasks.c")
endif()

find_program(DPM dpm REQUIRED)
foreach(device nrf9160 rail.toml thermometer.toml barometer.toml)
    cmake_path(GET device STEM name)
    execute_process(COMMAND "${DPM}" devices --c ${device} OUTPUT_FILE "${CMAKE_CURRENT_BINARY_DIR}/${name}.h"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
endforeach()
set_directory_properties(PROPERTIES CMAKE_CONFIGURE_DEPENDS "rail.toml;thermometer.toml;barometer.toml")

# Each image compiles the kernel, since the two configure it differently.
function(add_image name)
    set(port "${FREERTOS_KERNEL}/portable/GCC/ARM_CM4F")
    add_executable(${name}.elf ${name}.c console.c ${ARGN}
        "${FREERTOS_KERNEL}/tasks.c" "${FREERTOS_KERNEL}/queue.c" "${FREERTOS_KERNEL}/list.c" "${port}/port.c")
    target_include_directories(${name}.elf PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}" "${FREERTOS_KERNEL}/include" "${port}")
    target_link_libraries(${name}.elf PRIVATE bare dpm::freertos)
endfunction()

add_image(tracker hardware.c)
add_image(stress "${FREERTOS_KERNEL}/portable/MemMang/heap_4.c")
target_compile_definitions(stress.elf PRIVATE STRESS)
