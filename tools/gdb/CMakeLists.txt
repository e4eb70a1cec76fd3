# The script becomes a string literal.
file(READ cuda_threads.py script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cuda_threads.py)
file(CONFIGURE OUTPUT cuda_threads.inc CONTENT "R\"script(@script@)script\"\n" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(ocelot PRIVATE ${sources})
set_source_files_properties(gdb.cpp TARGET_DIRECTORY ocelot
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
