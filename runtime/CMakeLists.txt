# The model is a layer like the others. The C faces exist only in libocelot.so.
file(GLOB_RECURSE model CONFIGURE_DEPENDS *.cpp)
file(GLOB faces CONFIGURE_DEPENDS cudart/*.cpp driver/*.cpp symbols.cpp)
list(REMOVE_ITEM model ${faces})

# OpenGL is found at run time, so only its headers are used here.
find_path(OCELOT_GL_INCLUDE GL/glext.h)
if(OCELOT_GL_INCLUDE)
  include_directories(SYSTEM ${OCELOT_GL_INCLUDE})
else()
  message(WARNING "OpenGL's headers were not found, so the calls that share its objects are left out.")
  list(FILTER model EXCLUDE REGEX "/runtime/opengl/[^/]*$")
  list(FILTER faces EXCLUDE REGEX "/opengl.cpp$")
endif()

add_library(ocelot_runtime STATIC ${model})
target_link_libraries(ocelot_runtime PUBLIC ocelot_trace ocelot_executive ocelot_cuda_headers)
ocelot_precompile(ocelot_runtime)

# cuGetProcAddress needs the version that brought each form of a function.
set(forms "")
foreach(header cudaTypedefs.h cudaGLTypedefs.h cudaProfilerTypedefs.h)
  if(EXISTS ${OCELOT_CUDA_INCLUDE}/${header})
    file(READ ${OCELOT_CUDA_INCLUDE}/${header} text)
    string(REGEX MATCHALL "\\* *PFN_cu[A-Za-z0-9]+_v[0-9]+\\)" found "${text}")
    list(APPEND forms ${found})
  endif()
endforeach()
list(TRANSFORM forms REPLACE ".*PFN_(.+)_v([0-9]+)." "{\"\\1\", \\2},")
list(REMOVE_DUPLICATES forms)
list(JOIN forms "\n" forms)
file(CONFIGURE OUTPUT driver_forms.def CONTENT "${forms}\n")

add_library(ocelot_library SHARED ${faces})
target_link_libraries(ocelot_library PRIVATE ocelot_runtime ${CMAKE_DL_LIBS})
ocelot_precompile(ocelot_library)
target_include_directories(ocelot_library PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(ocelot_library PROPERTIES
  OUTPUT_NAME ocelot LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# It is never unloaded, because its threads outlive the last call.
target_link_options(ocelot_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--exclude-libs=ALL,-Bsymbolic,--as-needed,--gc-sections,-O1,-z,nodelete)

# lib/ocelot/ holds libraries with NVIDIA's names that only bring in one of ours, the filtee.
function(ocelot_stand_in name filtee stem version symbols)
  add_library(ocelot_${name} SHARED ${PROJECT_SOURCE_DIR}/runtime/stand_in.c)
  target_link_libraries(ocelot_${name} PRIVATE ${filtee})
  target_include_directories(ocelot_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  cmake_path(RELATIVE_PATH symbols BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/runtime)
  target_compile_definitions(ocelot_${name} PRIVATE OCELOT_SYMBOLS="${symbols}")
  target_link_options(ocelot_${name} PRIVATE LINKER:--no-as-needed,--filter=$<TARGET_FILE_NAME:${filtee}> ${ARGN})
  set_target_properties(ocelot_${name} PROPERTIES
    OUTPUT_NAME ${stem} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ocelot
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
endfunction()
ocelot_stand_in(cudart ocelot_library cudart 13 ${CMAKE_CURRENT_SOURCE_DIR}/cudart/symbols.def
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cudart/stand_in.map)
ocelot_stand_in(cuda ocelot_library cuda 1 ${CMAKE_CURRENT_SOURCE_DIR}/driver/symbols.def)

# libcudart.so.12 passes each call on to the libcudart.so.13 that is beside it, or preloaded.
add_library(ocelot_cudart_12 SHARED cudart/stand_in_12.c)
target_include_directories(ocelot_cudart_12 PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(ocelot_cudart_12 PRIVATE ocelot_cudart)
target_link_options(ocelot_cudart_12 PRIVATE LINKER:-soname,libcudart.so.12,--no-as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cudart/stand_in_12.map)
set_target_properties(ocelot_cudart_12 PROPERTIES OUTPUT_NAME cudart SUFFIX .so.12 NO_SONAME ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ocelot
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
