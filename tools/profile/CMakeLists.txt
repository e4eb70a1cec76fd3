# What `ocelot profile` preloads. Like the other preloaded libraries it needs nothing but libc, and
# with an unwinder of its own its signal handler shares no lock with the program.
add_library(ocelot_preload_profiler SHARED
  preload/nvtx.cpp preload/sampler.cpp ${PROJECT_SOURCE_DIR}/trace/profiler/log.cpp)
target_link_libraries(ocelot_preload_profiler PRIVATE ocelot_options ${CMAKE_DL_LIBS})
target_compile_options(ocelot_preload_profiler PRIVATE -fno-exceptions -fno-rtti)
target_link_options(ocelot_preload_profiler PRIVATE
  -static-libgcc LINKER:--as-needed,--no-undefined,--exclude-libs=ALL,-z,now,-z,nodelete)
set_target_properties(ocelot_preload_profiler PROPERTIES
  LINKER_LANGUAGE C SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ocelot)
add_dependencies(ocelot ocelot_preload_profiler)

# The page becomes one string literal.
foreach(part page.html page.css page.js timeline.js)
  file(READ page/${part} ${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
endforeach()
string(CONFIGURE "${page.html}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(ocelot PRIVATE ${sources})
set_source_files_properties(report.cpp TARGET_DIRECTORY ocelot
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
