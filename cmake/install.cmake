# The build folder has the layout of an installation: bin/, include/, lib/ and share/. So there is no
# list of what to install. A target whose file lies under bin/ or lib/ is installed to that place,
# and ocelot_share adds any other file.

# Puts a copy of the file at PATH, below the build folder and below the prefix.
function(ocelot_share file path)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${path} COPYONLY)
  ocelot_install_built(${path})
endfunction()

# For a file that the build writes at PATH.
function(ocelot_install_built path)
  cmake_path(GET path PARENT_PATH folder)
  if(OCELOT_INSTALL)
    install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
  endif()
endfunction()

# The program's man page is what it prints when it is given the argument.
function(ocelot_manual program argument)
  set(page share/man/man1/${program}.1)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
  add_custom_command(TARGET ${program} POST_BUILD VERBATIM BYPRODUCTS ${PROJECT_BINARY_DIR}/${page}
    COMMAND $<TARGET_FILE:${program}> ${argument} > ${PROJECT_BINARY_DIR}/${page})
  ocelot_install_built(${page})
endfunction()

function(ocelot_install_targets directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      set(property RUNTIME_OUTPUT_DIRECTORY)
    elseif(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      set(property LIBRARY_OUTPUT_DIRECTORY)
    else()
      continue()
    endif()
    get_target_property(folder ${target} ${property})
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_BINARY_DIR} OUTPUT_VARIABLE place)
    if(NOT place MATCHES "^(bin|lib)(/|$)")
      continue()
    endif()
    # The expression keeps a generator of several configurations from adding a folder for each.
    set_target_properties(${target} PROPERTIES ${property} $<1:${folder}>
      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
    if(OCELOT_INSTALL)
      install(TARGETS ${target} DESTINATION ${place})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    ocelot_install_targets(${child})
  endforeach()
endfunction()
