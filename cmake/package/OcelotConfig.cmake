# find_package(Ocelot). See share/doc/ocelot/docs/install.md.
if(CMAKE_VERSION VERSION_LESS 3.19)
  set(Ocelot_FOUND FALSE)
  set(Ocelot_NOT_FOUND_MESSAGE "Ocelot's package needs CMake 3.19 or later.")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/OcelotProject.cmake")

# Through links, because /lib may stand for /usr/lib.
get_filename_component(Ocelot_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Ocelot_PREFIX "${Ocelot_PREFIX}/../../.." ABSOLUTE)
set(Ocelot_EXECUTABLE "${Ocelot_PREFIX}/bin/ocelot")

if(NOT TARGET Ocelot::launcher)
  add_executable(Ocelot::launcher IMPORTED GLOBAL)
  set_property(TARGET Ocelot::launcher PROPERTY IMPORTED_LOCATION "${Ocelot_EXECUTABLE}")
  ocelot_add_interfaces("${Ocelot_PREFIX}"
    "${Ocelot_PREFIX}/lib/libocelot.so" "${Ocelot_PREFIX}/lib/libgpuocelot.so")
endif()
