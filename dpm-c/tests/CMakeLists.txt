# The library's tests, on the host, under AddressSanitizer and UBSan:
#     cmake -B build && cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.20)
project(dpm-tests LANGUAGES C CXX)

# The Rust is instrumented too, which a stable compiler does only if it is told to act as a nightly one.
set(DPM_CARGO_ENVIRONMENT RUSTC_BOOTSTRAP=1 "RUSTFLAGS=-Zsanitizer=address -Cdebug-assertions")
add_subdirectory(.. dpm-c)
enable_testing()

set(CMAKE_C_STANDARD 11)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -g -Wall -Wextra -Wpedantic -Werror ${sanitizers})
add_link_options(${sanitizers} LINKER:--fatal-warnings)

foreach(source reports.c constants.c get_and_put.c boards.c life.c from_cpp.cpp
        ../examples/get_and_put.c ../examples/report_and_poll.c)
    string(MAKE_C_IDENTIFIER ${source} name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE dpm::dpm)
    add_test(NAME ${source} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
set_tests_properties(../examples/get_and_put.c PROPERTIES PASS_REGULAR_EXPRESSION
    "sleeps.*wakes\nthe alarm is sent\n.*sleeps.*wakes\nthe log is sent after 6.. s")
