# libdw is loaded when the first finding needs it, so only its headers are used here.
find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)

ocelot_layer(trace ocelot_support ${CMAKE_DL_LIBS})
target_include_directories(ocelot_trace SYSTEM PRIVATE ${LIBDW_INCLUDE_DIR})
