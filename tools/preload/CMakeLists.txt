# The two libraries that `ocelot run` preloads. They bear NVIDIA's sonames, so the loader never
# searches for those. They are in every process of the run, so they need nothing but libc.
add_library(ocelot_elf_file OBJECT elf_file.cpp)
add_library(ocelot_preload_cudart SHARED
  compiler_libraries.cpp compiler_programs.cpp entry_points.cpp guard.cpp line_info.cpp
  jumps.cpp messages.cpp missing_libraries.cpp redirect.cpp replaced_libraries.cpp
  static_libraries.cpp ${PROJECT_SOURCE_DIR}/support/loaded_object.cpp)
add_library(ocelot_preload_cuda SHARED driver_name.c)

foreach(target ocelot_elf_file ocelot_preload_cudart)
  target_link_libraries(${target} PRIVATE ocelot_options)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti)
endforeach()

target_compile_definitions(ocelot_preload_cudart PRIVATE OCELOT_LIBRARY="libocelot.so")
target_link_libraries(ocelot_preload_cudart PRIVATE ocelot_elf_file ${CMAKE_DL_LIBS})
target_link_options(ocelot_preload_cudart PRIVATE
  LINKER:-soname,libcudart.so.13,--as-needed,--no-undefined,-Bsymbolic,-z,now
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ocelot_preload_cudart PROPERTIES
  LINKER_LANGUAGE C LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

target_link_libraries(ocelot_preload_cuda PRIVATE ocelot_preload_cudart)
target_link_options(ocelot_preload_cuda PRIVATE LINKER:-soname,libcuda.so.1,--no-as-needed)

set_target_properties(ocelot_preload_cudart ocelot_preload_cuda PROPERTIES
  NO_SONAME ON SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ocelot)
