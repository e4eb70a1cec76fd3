# What outside projects use, and the Debian package. See docs/install.md.
include(CMakePackageConfigHelpers)
set(files ${CMAKE_CURRENT_LIST_DIR}/package)

ocelot_install_targets(${PROJECT_SOURCE_DIR})

ocelot_share(${files}/OcelotConfig.cmake lib/cmake/Ocelot/OcelotConfig.cmake)
foreach(name OcelotProject.cmake WrapTests.cmake.in)
  ocelot_share(${files}/${name} lib/cmake/Ocelot/${name})
endforeach()
write_basic_package_version_file(lib/cmake/Ocelot/OcelotConfigVersion.cmake COMPATIBILITY SameMinorVersion)
ocelot_install_built(lib/cmake/Ocelot/OcelotConfigVersion.cmake)
configure_file(${files}/ocelot.pc.in lib/pkgconfig/ocelot.pc @ONLY)
ocelot_install_built(lib/pkgconfig/ocelot.pc)

# A project that builds Ocelot as a part of itself gets what find_package would give it.
if(NOT PROJECT_IS_TOP_LEVEL)
  include(${files}/OcelotProject.cmake)
  add_executable(Ocelot::launcher ALIAS ocelot)
  ocelot_add_interfaces(${PROJECT_BINARY_DIR} ocelot_library gpuocelot)
  add_dependencies(Ocelot::ocelot ocelot)
endif()

if(NOT OCELOT_INSTALL)
  return()
endif()
set(docs share/doc/ocelot)
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY docs examples DESTINATION ${docs})
install(FILES README.md LICENSE configure.ocelot.example DESTINATION ${docs})
# These are compiled in, so their notices go along.
foreach(package gemmi-dev libcli11-dev libopenblas-pthread-dev libxxhash-dev nlohmann-json3-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${docs}/notices RENAME ${package})
  endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Ocelot authors" CACHE STRING "The maintainer of the Debian package")
  set(CPACK_PACKAGE_DESCRIPTION
    "A PTX emulator and virtual CUDA device, with checkers, a debugger and a profiler.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/ocelot)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libdw1)  # It is opened, not linked.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS gdb)
  include(CPack)
endif()
