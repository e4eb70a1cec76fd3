find_package(Catch2 2 REQUIRED)
find_package(Python3 3.10 REQUIRED)

add_library(ocelot_test_main STATIC main.cpp)
target_link_libraries(ocelot_test_main PUBLIC ocelot_options Catch2::Catch2)
target_compile_options(ocelot_test_main PUBLIC -O0)
target_compile_definitions(ocelot_test_main INTERFACE OCELOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# This one computes a billion results, so it is built as the handlers are.
set_source_files_properties(executive/approximate_test.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-math-errno;-fno-trapping-math")

# One Catch2 program for each layer, linked against that layer alone.
foreach(layer support ptx executive trace runtime)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(test_${layer} ${sources})
    target_link_libraries(test_${layer} PRIVATE ocelot_${layer} ocelot_test_main)
    ocelot_precompile(test_${layer} catch2/catch.hpp)
    set_target_properties(test_${layer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME unit.${layer} COMMAND test_${layer})
  endif()
endforeach()

if(TARGET ocelot_llvm)
  add_dependencies(test_executive ocelot_llvm)
endif()

# It passes wide vectors between inline functions, so their calling convention does not matter.
set_source_files_properties(executive/matrix_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)

add_executable(alter_checkpoint checkpoints/alter_checkpoint.cpp)
target_link_libraries(alter_checkpoint PRIVATE ocelot_trace)
target_compile_options(alter_checkpoint PRIVATE -O0)
set_target_properties(alter_checkpoint PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(fuzz)
include(suites.cmake)
