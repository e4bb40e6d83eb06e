# Sets `result` to the Rust target that suits the C compiler and its flags.
#
# It asks the compiler. CMAKE_CROSSCOMPILING is false for a project that only names its compiler.
function(dpm_rust_target result rustc)
    # Projects name their core in either place. Only those flags are taken, since others may be
    # generator expressions, which have no value yet.
    get_directory_property(options COMPILE_OPTIONS)
    string(REGEX MATCHALL "-m(cpu|arch|abi|fpu|float-abi)=[A-Za-z0-9._+-]+|-mthumb|-m32" flags "${CMAKE_C_FLAGS};${options}")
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
    dpm_host_target(host "${rustc}" "${macros}")
    set(target "")
    if(host AND NOT CMAKE_CROSSCOMPILING)
        set(target "${host}")
    elseif(macros MATCHES "#define __linux__ ")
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
            "dpm: `${CMAKE_C_COMPILER} ${flags}` builds neither for this computer nor for a bare Cortex-M. Put -mcpu "
            "and -mfloat-abi in CMAKE_C_FLAGS, or in add_compile_options before add_subdirectory; or set "
            "DPM_RUST_TARGET to one of `rustc --print target-list`.")
    endif()
    set(${result} "${target}" PARENT_SCOPE)
endfunction()

# Sets `result` to Rust's host if a compiler with these macros builds for it, and otherwise to nothing.
function(dpm_host_target result rustc macros)
    execute_process(COMMAND "${rustc}" --print host-tuple
        OUTPUT_VARIABLE host OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    # A word of the host's name, and the macro that goes with it. One processor and one system must match.
    set(matches 0)
    foreach(pair ^x86_64-=__x86_64__ ^i686-=__i386__ ^aarch64-=__aarch64__ ^arm=__arm__ ^riscv64=__riscv
            -linux-=__linux__ -darwin=__APPLE__ -freebsd=__FreeBSD__ -windows-gnu=__MINGW32__)
        string(REPLACE "=" ";" pair "${pair}")
        list(POP_FRONT pair word macro)
        if(host MATCHES "${word}" AND macros MATCHES "#define ${macro} ")
            math(EXPR matches "${matches} + 1")
        endif()
    endforeach()
    if(NOT matches EQUAL 2)
        set(host "")
    endif()
    set(${result} "${host}" PARENT_SCOPE)
endfunction()
