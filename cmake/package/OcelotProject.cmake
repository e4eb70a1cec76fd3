# What a project gets from both find_package and FetchContent.
cmake_policy(VERSION 3.19...3.25)

# The libraries are targets or files.
function(ocelot_add_interfaces prefix libocelot libgpuocelot)
  foreach(name headers ocelot gpuocelot)
    add_library(Ocelot::${name} INTERFACE IMPORTED GLOBAL)
  endforeach()
  target_include_directories(Ocelot::headers INTERFACE "${prefix}/include")
  target_compile_features(Ocelot::headers INTERFACE cxx_std_20)

  target_include_directories(Ocelot::ocelot INTERFACE "${prefix}/include")
  target_link_libraries(Ocelot::ocelot INTERFACE "${libocelot}")
  # For a program that also names cuda or cublas.
  target_link_directories(Ocelot::ocelot INTERFACE "${prefix}/lib/ocelot")

  target_link_libraries(Ocelot::gpuocelot INTERFACE "${libgpuocelot}")
endfunction()

# Has CTest run every test of the project under `ocelot run`, with the arguments as its flags.
function(ocelot_run_tests)
  set_property(GLOBAL PROPERTY OCELOT_TEST_FLAGS "${ARGN}")
  get_property(is_planned GLOBAL PROPERTY OCELOT_RUNS_TESTS)
  if(NOT is_planned)
    set_property(GLOBAL PROPERTY OCELOT_RUNS_TESTS TRUE)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL ocelot_wrap_tests)
  endif()
endfunction()

function(ocelot_wrap_tests)
  get_property(flags GLOBAL PROPERTY OCELOT_TEST_FLAGS)
  list(TRANSFORM flags REPLACE "^.+$" "[==[\\0]==]")
  list(JOIN flags " " flags)
  file(READ "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WrapTests.cmake.in" script)
  string(CONFIGURE "${script}" script @ONLY)
  set(file "${CMAKE_BINARY_DIR}/OcelotWrapTests.cmake")
  file(GENERATE OUTPUT "${file}" CONTENT "${script}")

  # CTest may be started in any folder of the build.
  set(directories "${CMAKE_SOURCE_DIR}")
  while(directories)
    list(POP_FRONT directories directory)
    get_directory_property(others DIRECTORY "${directory}" TEST_INCLUDE_FILES)
    set_property(DIRECTORY "${directory}" PROPERTY TEST_INCLUDE_FILES "${file}" ${others})
    get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
    list(APPEND directories ${children})
  endwhile()
endfunction()
