# add_subdirectory(dpm-c) gives two targets:
#   dpm::dpm       the header, and the library as cargo builds it for the C toolchain in use
#   dpm::freertos  the same, and the port to FreeRTOS
# Built on its own, it leaves libdpm_c.a in the build folder, for any other build system.

cmake_minimum_required(VERSION 3.20)
project(dpm LANGUAGES C)
include(cmake/RustTarget.cmake)

set(DPM_RUST_TARGET "" CACHE STRING "The Rust target. Default: the one that suits the C compiler and its flags")
set(DPM_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(DPM_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
cmake_path(GET DPM_CARGO PARENT_PATH cargo_folder)
find_program(DPM_RUSTC rustc HINTS "${cargo_folder}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)

set(target "${DPM_RUST_TARGET}")
if(NOT target)
    dpm_rust_target(target "${DPM_RUSTC}")
endif()
message(STATUS "dpm: building for ${target}")

execute_process(COMMAND "${DPM_RUSTC}" --print target-libdir --target "${target}"
    OUTPUT_VARIABLE core_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# A clone of the repository can do without rustup.
set(cross_cargo "${CMAKE_CURRENT_SOURCE_DIR}/../scripts/cross-cargo")
if(IS_DIRECTORY "${core_folder}")
    set(cargo_build "${DPM_CARGO}" build --target "${target}")
elseif(CMAKE_HOST_UNIX AND EXISTS "${cross_cargo}")
    set(cargo_build "${cross_cargo}" "${target}" build)
else()
    message(FATAL_ERROR "dpm: ${target} is not installed: run `rustup target add ${target}`")
endif()

# The repository's `firmware` profile, which a package does not carry.
foreach(setting "inherits='release'" "opt-level='s'" "lto='fat'" "codegen-units=1" "panic='abort'")
    list(APPEND cargo_build --config "profile.firmware.${setting}")
endforeach()

set(from_cargo "${DPM_CARGO_TARGET_DIR}/${target}/firmware/libdpm_c.a")
set(library "${CMAKE_CURRENT_BINARY_DIR}/libdpm_c.a")
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$")
    set(memory "")
    if(target MATCHES "-none-")
        add_library(dpm_memory OBJECT cmake/memory.c)
        target_compile_options(dpm_memory PRIVATE -Os -ffreestanding -fno-function-sections -fno-lto -fno-stack-protector)
        set(memory "$<TARGET_OBJECTS:dpm_memory>")
    endif()
    set(finish "${CMAKE_COMMAND}" "-DINPUT=${from_cargo}" "-DOUTPUT=${library}" "-DMEMORY=${memory}"
        "-DLINKER=${CMAKE_LINKER}" "-DNM=${CMAKE_NM}" "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DAR=${CMAKE_AR}"
        -P "${CMAKE_CURRENT_SOURCE_DIR}/cmake/HideSymbols.cmake")
else()
    message(WARNING "dpm: without GCC or Clang and ELF, the library also exports Rust's runtime. Link it after the C library.")
    set(finish "${CMAKE_COMMAND}" -E copy_if_different "${from_cargo}" "${library}")
endif()

# This always runs, since only cargo knows what is out of date. Make would offer it a job server
# that it cannot reach.
add_custom_target(dpm_cargo ALL
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS ${DPM_CARGO_ENVIRONMENT}
        ${cargo_build} --profile firmware --target-dir "${DPM_CARGO_TARGET_DIR}"
    COMMAND ${finish}
    BYPRODUCTS "${library}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
if(TARGET dpm_memory)
    add_dependencies(dpm_cargo dpm_memory)
endif()

add_library(dpm::dpm STATIC IMPORTED GLOBAL)
add_dependencies(dpm::dpm dpm_cargo)
set_target_properties(dpm::dpm PROPERTIES IMPORTED_LOCATION "${library}")
target_include_directories(dpm::dpm INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
# Without this, every policy would be linked.
if(APPLE)
    target_link_options(dpm::dpm INTERFACE LINKER:-dead_strip)
elseif(CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$")
    target_link_options(dpm::dpm INTERFACE LINKER:--gc-sections)
endif()
if(NOT target MATCHES "-none-")
    if(UNIX)
        target_link_libraries(dpm::dpm INTERFACE m pthread ${CMAKE_DL_LIBS})
    endif()
elseif(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Its arithmetic is the compiler's, even under -nostdlib.
    target_link_libraries(dpm::dpm INTERFACE gcc)
endif()

# The port is compiled as part of the firmware, and so with its kernel and its FreeRTOSConfig.h.
add_library(dpm::freertos INTERFACE IMPORTED GLOBAL)
target_sources(dpm::freertos INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/freertos/dpm_freertos.c")
target_include_directories(dpm::freertos INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/freertos")
target_link_libraries(dpm::freertos INTERFACE dpm::dpm "$<TARGET_NAME_IF_EXISTS:freertos_kernel>")
