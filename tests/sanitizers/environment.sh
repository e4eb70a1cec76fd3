# shellcheck shell=bash
# usage: source environment.sh address|thread REPORT_FOLDER
# What tests need when libocelot is instrumented, but the programs that load it are not.

# For LD_PRELOAD: the runtime must be there from a process's start, and must find C++'s beside it.
OCELOT_SANITIZER=$(g++ -print-file-name="lib${1:0:1}san.so"):libstdc++.so.6
OCELOT_REAL_NVCC=$(command -v nvcc)
export OCELOT_SANITIZER OCELOT_REAL_NVCC

# Tests crash and run out of memory on purpose.
common="log_path='$2/report':handle_segv=0:handle_sigbus=0:allocator_may_return_null=1"
# Python and the compilers leak.
export ASAN_OPTIONS=$common:detect_leaks=0
# Beside ASan, GCC's UBSan puts only its summary into the log.
export UBSAN_OPTIONS=$common:print_summary=1:report_error_type=1:print_stacktrace=1
UBSAN_OPTIONS+=:suppressions="'$(realpath "$(dirname "${BASH_SOURCE[0]}")")/undefined.suppressions'"
# Programs fork, and exit, while Ocelot's threads run.
export TSAN_OPTIONS=$common:die_after_fork=0:report_thread_leaks=0:atexit_sleep_ms=0
