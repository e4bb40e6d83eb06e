# Sets `result` to the Rust target that suits the C compiler and its flags, or to nothing for the host.
function(dpm_rust_target result)
    set(${result} "" PARENT_SCOPE)
    if(NOT CMAKE_CROSSCOMPILING)
        return()
    endif()

    # Projects name their core in either place. Only those flags are taken, since others may be
    # generator expressions, which have no value yet.
    get_directory_property(options COMPILE_OPTIONS)
    string(REGEX MATCHALL "-m(cpu|arch|abi|fpu|float-abi)=[A-Za-z0-9._+-]+|-mthumb" flags "${CMAKE_C_FLAGS};${options}")
    if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES "Clang")
        list(APPEND flags "--target=${CMAKE_C_COMPILER_TARGET}")
    endif()
    set(empty "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
    file(TOUCH "${empty}")
    execute_process(COMMAND "${CMAKE_C_COMPILER}" ${flags} -dM -E "${empty}" OUTPUT_VARIABLE macros)

    set(float "")
    if(macros MATCHES "#define __ARM_PCS_VFP ")
        set(float hf)
    endif()
    set(target "")
    if(macros MATCHES "#define __linux__ ")
        # There the C library matters too, and no macro names it.
    elseif(macros MATCHES "#define __ARM_ARCH_6S?M__ ")
        set(target thumbv6m-none-eabi)
    elseif(macros MATCHES "#define __ARM_ARCH_7M__ ")
        set(target thumbv7m-none-eabi)
    elseif(macros MATCHES "#define __ARM_ARCH_7EM__ ")
        set(target thumbv7em-none-eabi${float})
    elseif(macros MATCHES "#define __ARM_ARCH_8M_BASE__ ")
        set(target thumbv8m.base-none-eabi)
    elseif(macros MATCHES "#define __ARM_ARCH_8(_1)?M_MAIN__ ")
        set(target thumbv8m.main-none-eabi${float})
    endif()

    if(NOT target)
        list(JOIN flags " " flags)
        message(FATAL_ERROR
            "dpm: `${CMAKE_C_COMPILER} ${flags}` does not build for a bare Cortex-M. Put -mcpu and -mfloat-abi in "
            "CMAKE_C_FLAGS, or in add_compile_options before add_subdirectory; or set DPM_RUST_TARGET to one of "
            "`rustc --print target-list`.")
    endif()
    set(${result} "${target}" PARENT_SCOPE)
endfunction()
