# cmake -B build -DCORE=m4f --toolchain arm-none-eabi.cmake && cmake --build build

cmake_minimum_required(VERSION 3.21)
project(c-firmware LANGUAGES C)
add_subdirectory(../../dpm-c dpm-c)

set(CMAKE_C_STANDARD 11)
add_compile_options(-Os -ffreestanding -ffunction-sections -Wall -Wextra -Wpedantic -Werror)
add_subdirectory(bare)
add_library(board OBJECT board.c)
target_link_libraries(board PRIVATE bare)

function(add_image name source)
    add_executable(${name}.elf ${source})
    target_compile_definitions(${name}.elf PRIVATE ${ARGN})
    target_link_libraries(${name}.elf PRIVATE bare board dpm::dpm)
endfunction()

add_image(forgetful forgetful.c)
add_image(baseline measured.c)
add_image(timeout measured.c TIMEOUT)
add_image(adaptive-timeout measured.c ADAPTIVE_TIMEOUT)
add_image(shadow-q measured.c SHADOW_Q)
add_image(shadow-q-forecast measured.c FORECAST)
add_image(oltp measured.c OLTP)
add_image(managed-baseline managed.c BASELINE)
add_image(managed-timeout managed.c)
add_image(managed-shadow-q managed.c SHADOW_Q)
