find_library(EDIT_LIBRARY edit REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(ocelot PRIVATE ${sources})
target_link_libraries(ocelot PRIVATE ${EDIT_LIBRARY})
# Optimising nlohmann-json would take a long time and gain nothing.
set_source_files_properties(adapter.cpp adapter_stream.cpp TARGET_DIRECTORY ocelot
  PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
