# Finds nvcc (OCELOT_NVCC) and its headers (the target ocelot_cuda_headers). Nothing of NVIDIA's is
# ever linked.
find_program(OCELOT_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT OCELOT_NVCC)
  message(FATAL_ERROR "nvcc was not found. Put CUDA 13's nvcc on PATH, or set -DOCELOT_NVCC=FILE.")
endif()

file(REAL_PATH ${OCELOT_NVCC} real_nvcc)
cmake_path(GET real_nvcc PARENT_PATH toolkit_bin)
find_path(OCELOT_CUDA_INCLUDE cuda_runtime_api.h REQUIRED
  HINTS ${toolkit_bin}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include ${toolkit_bin}/../include)

file(STRINGS ${OCELOT_CUDA_INCLUDE}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
if(NOT cuda_version MATCHES " 13[0-9][0-9][0-9]")
  message(FATAL_ERROR "Ocelot needs the headers of CUDA 13; ${OCELOT_CUDA_INCLUDE} has others.")
endif()

add_library(ocelot_cuda_headers INTERFACE)
target_include_directories(ocelot_cuda_headers SYSTEM INTERFACE ${OCELOT_CUDA_INCLUDE})
