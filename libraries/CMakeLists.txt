# All that `ocelot run` can put in the place of NVIDIA's libraries.
add_custom_target(ocelot_libraries)

add_library(ocelot_library_frame STATIC frame/entry.cpp)
target_link_libraries(ocelot_library_frame PUBLIC ocelot_options ocelot_cuda_headers)

# Makes libocelot_NAME.so from the sources of the current folder, unless the toolkit lacks HEADER.
# For each of the SONAMES, such as libcufft.so.12, the folder lists the symbols in libcufft.def, and
# lib/ocelot/ gets a filter of that name on the library.
function(ocelot_replacement name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" HEADER SONAMES)
  if(NOT EXISTS ${OCELOT_CUDA_INCLUDE}/${_HEADER})
    message(WARNING "The toolkit has no ${_HEADER}, so Ocelot's ${name} is not built.")
    return()
  endif()

  set(target ocelot_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} SHARED ${sources} ${PROJECT_SOURCE_DIR}/libraries/frame/unsupported.cpp)
  set(versions "")
  set(lists "")
  foreach(soname IN LISTS _SONAMES)
    string(REGEX MATCH "^lib(.+)\\.so\\.(.+)$" _ ${soname})
    set(stem ${CMAKE_MATCH_1})
    set(list ${CMAKE_CURRENT_SOURCE_DIR}/lib${stem}.def)
    set(map ${CMAKE_CURRENT_BINARY_DIR}/${stem}.map)
    ocelot_stand_in(${stem}_stand_in ${target} ${stem} ${CMAKE_MATCH_2} ${list} LINKER:--version-script=${map})
    add_dependencies(ocelot_libraries ocelot_${stem}_stand_in)

    # As in NVIDIA's libraries, the version of each symbol is the soname.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
    file(STRINGS ${list} symbols REGEX "^OCELOT_SYMBOL")
    list(TRANSFORM symbols REPLACE ".*\\((.+)\\)" "\\1")
    file(CONFIGURE OUTPUT ${map} CONTENT "${soname} { global: ${symbols}; };\n")
    string(APPEND versions "${soname} { global: ${symbols}; };\n")
    string(APPEND lists "#include \"libraries/${name}/lib${stem}.def\"\n")
  endforeach()
  file(CONFIGURE OUTPUT exports.map CONTENT "${versions}OCELOT_PRIVATE { local: *; };\n")
  file(CONFIGURE OUTPUT symbols.def CONTENT "${lists}")

  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  ocelot_precompile(${target} complex)
  target_link_libraries(${target} PRIVATE ocelot_library_frame ocelot_library)
  # It is never unloaded, because streams and graphs hold its work.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},--no-undefined,-Bsymbolic,--as-needed,--gc-sections,-z,nodelete)
  set_target_properties(${target} PROPERTIES
    LINK_DEPENDS ${exports} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endfunction()

# Compiles NAME.cu, which includes the header, to NAME.ptx for the source's OCELOT_EMBED_PTX.
function(ocelot_embed_ptx name source header)
  add_custom_command(OUTPUT ${name}.ptx DEPENDS ${name}.cu ${header}
    COMMAND ${OCELOT_NVCC} -ptx -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu -o ${name}.ptx)
  set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.ptx COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_BINARY_DIR})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(REMOVE_FILENAME folder)
  add_subdirectory(${folder})
endforeach()
