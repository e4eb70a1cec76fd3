# OpenBLAS is linked statically and hidden, so that it cannot meet a BLAS of the program's own.
find_library(OCELOT_OPENBLAS libopenblas.a PATH_SUFFIXES openblas-pthread)
find_path(OCELOT_OPENBLAS_INCLUDE f77blas.h PATH_SUFFIXES openblas-pthread openblas)
if(NOT OCELOT_OPENBLAS OR NOT OCELOT_OPENBLAS_INCLUDE)
  message(WARNING "OpenBLAS (libopenblas-pthread-dev) was not found, so Ocelot's cublas is not built.")
  return()
endif()

ocelot_replacement(cublas HEADER cublasLt.h SONAMES libcublas.so.13 libcublasLt.so.13)
if(NOT TARGET ocelot_cublas)
  return()
endif()

target_include_directories(ocelot_cublas SYSTEM PRIVATE ${OCELOT_OPENBLAS_INCLUDE})
target_link_libraries(ocelot_cublas PRIVATE ${OCELOT_OPENBLAS})
target_precompile_headers(ocelot_cublas PRIVATE <cublas.h>)
set_source_files_properties(${PROJECT_SOURCE_DIR}/libraries/frame/unsupported.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
# See open_blas.cpp and open_blas.ld.
target_link_options(ocelot_cublas PRIVATE LINKER:--wrap=getenv,-T,${CMAKE_CURRENT_SOURCE_DIR}/open_blas.ld)
if(OCELOT_SANITIZE)
  # A C caller may pass any number as an enumerator, and the checks must read it to refuse it.
  target_compile_options(ocelot_cublas PRIVATE -fno-sanitize=enum)
endif()
