# libdw is loaded when the first finding needs it, so only its headers are used here.
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

ocelot_layer(trace ocelot_executive ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(ocelot_trace SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
# Checkpoints hash all that a kernel touches.
set_source_files_properties(checkpoint/block_file.cpp PROPERTIES COMPILE_OPTIONS -O3)
# Its vectors pass only between inlined functions, so their calling convention does not matter.
set_source_files_properties(race_detector/access_check.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)
