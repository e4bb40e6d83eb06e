# add_subdirectory(dpm-c) gives the target dpm::dpm: the header, and the library as cargo builds it for
# the C toolchain in use.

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
    dpm_rust_target(target)
endif()

set(cargo_build "${DPM_CARGO}" build)
if(target)
    message(STATUS "dpm: building for ${target}")
    execute_process(COMMAND "${DPM_RUSTC}" --print target-libdir --target "${target}"
        OUTPUT_VARIABLE core_folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    # A clone of the repository can do without rustup.
    set(cross_cargo "${CMAKE_CURRENT_SOURCE_DIR}/../scripts/cross-cargo")
    if(IS_DIRECTORY "${core_folder}")
        list(APPEND cargo_build --target "${target}")
    elseif(CMAKE_HOST_UNIX AND EXISTS "${cross_cargo}")
        set(cargo_build "${cross_cargo}" "${target}" build)
    else()
        message(FATAL_ERROR "dpm: ${target} is not installed: run `rustup target add ${target}`")
    endif()
endif()

# The repository's `firmware` profile, which a package does not carry.
foreach(setting "inherits='release'" "opt-level='s'" "lto='fat'" "codegen-units=1" "panic='abort'")
    list(APPEND cargo_build --config "profile.firmware.${setting}")
endforeach()

cmake_path(APPEND DPM_CARGO_TARGET_DIR ${target} firmware libdpm_c.a OUTPUT_VARIABLE library)
# This always runs, since only cargo knows what is out of date. Make would offer it a job server
# that it cannot reach.
add_custom_target(dpm_cargo
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS
        ${cargo_build} --profile firmware --target-dir "${DPM_CARGO_TARGET_DIR}"
    BYPRODUCTS "${library}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)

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
if(UNIX AND NOT target MATCHES "-none-")
    target_link_libraries(dpm::dpm INTERFACE m pthread ${CMAKE_DL_LIBS})
endif()
