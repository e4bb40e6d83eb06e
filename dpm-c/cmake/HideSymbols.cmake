# A script that makes OUTPUT, which exports only dpm_*, from cargo's archive INPUT.
#
# Cargo bundles Rust's own memcpy, sqrtf and the like, and a linker would take them for the
# application's. So the library is linked into one object here, and all else in it is made local.
# MEMORY is the object of memory.c, on bare metal.

function(run)
    execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(object "${OUTPUT}.parts/dpm.o")
set(archive "${OUTPUT}.parts/libdpm_c.a")
file(REMOVE_RECURSE "${OUTPUT}.parts")
file(MAKE_DIRECTORY "${OUTPUT}.parts")

# Every Arm toolchain has the ABI's arithmetic, and one copy is enough. Under another name for the
# length of this link, a call of it stays undefined. GCC converts between float and 64 bits by way of
# double, which takes 3 KB, so those routines stay Rust's.
execute_process(COMMAND "${NM}" "${INPUT}" OUTPUT_VARIABLE symbols ERROR_QUIET)
string(REGEX MATCHALL "__aeabi_[a-z0-9]+\n" arithmetic "${symbols}")
list(TRANSFORM arithmetic STRIP)
list(REMOVE_DUPLICATES arithmetic)
list(FILTER arithmetic EXCLUDE REGEX "^__aeabi_(mem|u?l2f|f2u?lz)")
list(TRANSFORM arithmetic PREPEND "--wrap=" OUTPUT_VARIABLE wrap)
list(TRANSFORM arithmetic REPLACE ".+" "--redefine-sym=__wrap_\\0=\\0" OUTPUT_VARIABLE unwrap)

# Any one symbol brings in the whole crate.
run("${LINKER}" -r -z noexecstack --force-group-allocation ${wrap} -u dpm_get ${MEMORY} "${INPUT}" -o "${object}")

set(unwanted .llvmbc .llvmcmd)
if(MEMORY)
    # With this note in one object, GNU ld warns of each that lacks it, as the toolchain's own do.
    list(APPEND unwanted .note.GNU-stack)
endif()
list(TRANSFORM unwanted PREPEND "--remove-section=")
run("${OBJCOPY}" --wildcard "--keep-global-symbol=dpm_*" ${unwanted} "${object}")
run("${OBJCOPY}" ${unwrap} "${object}")
run("${AR}" rcsD "${archive}" "${object}")
run("${CMAKE_COMMAND}" -E copy_if_different "${archive}" "${OUTPUT}")
