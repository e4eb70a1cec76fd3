cmake_minimum_required(VERSION 3.25)
project(Ocelot VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs CUDA programs with no GPU, and finds their bugs")

option(OCELOT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(OCELOT_INSTALL "Let `cmake --install` install Ocelot" ${PROJECT_IS_TOP_LEVEL})
option(OCELOT_LLVM "Build the llvm device, if LLVM 19 and its clang are installed" ON)
option(OCELOT_WERROR "Treat compiler warnings as errors" OFF)
option(OCELOT_FUZZ "Build with libFuzzer and sanitizers, for scripts/fuzz; needs clang" OFF)

if(NOT PROJECT_IS_TOP_LEVEL)
  # A project that is being debugged still wants its kernels to run at full speed.
  string(APPEND CMAKE_CXX_FLAGS " -O2")
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)

include(cmake/install.cmake)
include(cmake/layers.cmake)
include(cmake/sanitizers.cmake)
include(cmake/toolkit.cmake)

# Each layer uses only those before it.
foreach(layer support ptx executive trace runtime libraries tools)
  add_subdirectory(${layer})
endforeach()
include(cmake/package.cmake)

if(OCELOT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
