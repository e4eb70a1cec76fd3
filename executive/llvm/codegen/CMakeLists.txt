# libocelot-llvm.so: the only code that links LLVM. Without it, every kernel is interpreted.
find_program(OCELOT_LLVM_CONFIG llvm-config-19)
find_program(OCELOT_CLANG clang++-19)
if(NOT OCELOT_LLVM OR NOT OCELOT_LLVM_CONFIG OR NOT OCELOT_CLANG)
  if(OCELOT_LLVM)
    message(WARNING "llvm-config-19 or clang++-19 was not found, so the llvm device is left out.")
  endif()
  return()
endif()
execute_process(COMMAND ${OCELOT_LLVM_CONFIG} --prefix OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(OCELOT_LLVM_INCLUDE llvm-c/LLJIT.h HINTS ${prefix}/include NO_DEFAULT_PATH)
find_library(OCELOT_LLVM_LIBRARY LLVM-19 HINTS ${prefix}/lib)
if(NOT OCELOT_LLVM_INCLUDE OR NOT OCELOT_LLVM_LIBRARY)
  message(WARNING "LLVM 19's headers or library were not found, so the llvm device is left out.")
  return()
endif()

# The thresholds have clang inline every call, and turn every branch into a selection.
set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/lane_functions.bc)
add_custom_command(OUTPUT ${bitcode} DEPENDS lane_functions.cpp DEPFILE ${bitcode}.d VERBATIM
  COMMAND ${OCELOT_CLANG} -std=c++20 -O2 -fPIC -fvisibility=hidden -march=x86-64-v3 -c -emit-llvm
    -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-vectorize -fno-slp-vectorize
    -mllvm -inline-threshold=10000
    -mllvm -phi-node-folding-threshold=1000 -mllvm -two-entry-phi-node-folding-threshold=1000
    -I ${PROJECT_SOURCE_DIR} -I ${PROJECT_SOURCE_DIR}/include -MD -MF ${bitcode}.d
    -o ${bitcode} ${CMAKE_CURRENT_SOURCE_DIR}/lane_functions.cpp)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/bitcode.cpp)
add_custom_command(OUTPUT ${embedded} DEPENDS ${bitcode} embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DINPUT=${bitcode} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/lane_functions.cpp$")
add_library(ocelot_llvm MODULE ${sources} ${embedded} ${PROJECT_SOURCE_DIR}/support/loaded_object.cpp)
target_include_directories(ocelot_llvm SYSTEM PRIVATE ${OCELOT_LLVM_INCLUDE})
target_link_libraries(ocelot_llvm PRIVATE ocelot_options ${OCELOT_LLVM_LIBRARY} ${CMAKE_DL_LIBS})
ocelot_precompile(ocelot_llvm)
target_link_options(ocelot_llvm PRIVATE LINKER:--as-needed,--no-undefined,-Bsymbolic,-z,initfirst)
set_target_properties(ocelot_llvm PROPERTIES OUTPUT_NAME ocelot-llvm)
