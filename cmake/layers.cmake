add_library(ocelot_options INTERFACE)
target_include_directories(ocelot_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(ocelot_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${OCELOT_WERROR}>:-Werror>)
target_link_libraries(ocelot_options INTERFACE fmt::fmt Boost::headers Threads::Threads)

set(OCELOT_COMMON_HEADERS algorithm array atomic bit chrono cmath condition_variable cstdint cstring deque
  functional map memory mutex optional set span string string_view thread tuple unordered_map utility
  variant vector fmt/core.h)

# Has the target's C++ sources share a precompiled header, of the common headers and the other
# arguments. That halves the build. clang-tidy reads without it, and so finds a missing include.
function(ocelot_precompile target)
  set(headers ${OCELOT_COMMON_HEADERS} ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
  cmake_language(EVAL CODE "cmake_language(DEFER CALL ocelot_skip_own_levels ${target})")
endfunction()

# A precompiled header serves one optimisation level.
function(ocelot_skip_own_levels target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    if(options MATCHES "(^|;)-O")
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

# Makes the static library ocelot_NAME from every source below the current folder.
# The other arguments are the libraries that it may use.
function(ocelot_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(ocelot_${name} STATIC ${sources})
  target_link_libraries(ocelot_${name} PUBLIC ocelot_options ${ARGN})
  ocelot_precompile(ocelot_${name})
endfunction()
