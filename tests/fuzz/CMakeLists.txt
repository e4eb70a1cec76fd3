# With OCELOT_FUZZ these are libFuzzer programs. Otherwise they are only compiled, to stay fit.
if(NOT OCELOT_FUZZ)
  file(GLOB sources CONFIGURE_DEPENDS fuzz_*.cpp)
  add_library(fuzz_targets OBJECT ${sources})
  target_link_libraries(fuzz_targets PRIVATE ocelot_options)
  target_compile_options(fuzz_targets PRIVATE -O0)
  target_compile_definitions(fuzz_targets PRIVATE OCELOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  return()
endif()

# Instrumenting is slow, so each program has only its reader's sources, and support/ without the reports.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB sources CONFIGURE_DEPENDS ${root}/support/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(finding_list|process_findings|report|sarif).cpp$")
add_library(fuzz_support STATIC ${sources})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_support PUBLIC -O0 -gline-tables-only ${sanitizers})
target_link_options(fuzz_support PUBLIC ${sanitizers})
target_link_libraries(fuzz_support PUBLIC ocelot_options ${ZSTD_LIBRARY} ${LZ4_LIBRARY} ${CMAKE_DL_LIBS})
# The search for a misspelt key's nearest one would take all the time.
set_source_files_properties(${root}/support/configuration_file.cpp ${root}/support/text.cpp
  PROPERTIES COMPILE_OPTIONS -O1)

# The arguments are patterns of sources, without their extension.
function(ocelot_fuzzer name)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/\\0.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(fuzz_${name} fuzz_${name}.cpp ${sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_compile_definitions(fuzz_${name} PRIVATE OCELOT_SOURCE_DIR="${root}")
endfunction()

set(reader block_file checkpoint_* comparison elements encoding)
list(TRANSFORM reader PREPEND trace/checkpoint/)
ocelot_fuzzer(checkpoint ${reader})
ocelot_fuzzer(elf tools/preload/elf_file)
ocelot_fuzzer(metrics tools/columns tools/report/* trace/metrics/tables)
ocelot_fuzzer(settings support/configuration_file)
ocelot_fuzzer(fatbin ptx/fatbin ptx/container/*)
set(parser ptx/function ptx/instruction ptx/module ptx/type ptx/syntax/*)
ocelot_fuzzer(ptx ${parser} ptx/printer)
ocelot_fuzzer(dwarf ${parser} ptx/branches ptx/container/bytes ptx/debug/*)
ocelot_fuzzer(adapter tools/debug/adapter_stream)
set(evaluator arithmetic expression formatting tokens types value)
list(TRANSFORM evaluator PREPEND trace/debugger/)
ocelot_fuzzer(expression ${evaluator} ptx/debug/types)
# No kernel is stopped, so the code of frames is never called, and it would bring in the emulator.
target_link_options(fuzz_expression PRIVATE -no-pie LINKER:--unresolved-symbols=ignore-in-object-files)
