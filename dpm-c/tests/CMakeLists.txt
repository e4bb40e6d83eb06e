# The library's tests, on the host:
#     cmake -B build && cmake --build build && ctest --test-dir build

cmake_minimum_required(VERSION 3.20)
project(dpm-tests LANGUAGES C CXX)
add_subdirectory(.. dpm-c)
enable_testing()

set(CMAKE_C_STANDARD 11)
add_compile_options(-O1 -Wall -Wextra -Wpedantic -Werror)

foreach(source reports.c constants.c get_and_put.c from_cpp.cpp ../examples/get_and_put.c ../examples/report_and_poll.c)
    string(MAKE_C_IDENTIFIER ${source} name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE dpm::dpm)
    add_test(NAME ${source} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
set_tests_properties(../examples/get_and_put.c PROPERTIES PASS_REGULAR_EXPRESSION
    "sleeps.*wakes\nthe alarm is sent\n.*sleeps.*wakes\nthe log is sent after 6.. s")
