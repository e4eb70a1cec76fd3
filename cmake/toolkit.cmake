# Finds nvcc (OCELOT_NVCC) and its headers (the target ocelot_cuda_headers). Nothing of NVIDIA's is
# ever linked.
get_filename_component(beside_compiler "${CMAKE_CUDA_COMPILER}" DIRECTORY)
find_program(OCELOT_NVCC nvcc HINTS ${beside_compiler} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT OCELOT_NVCC)
  message(FATAL_ERROR "nvcc was not found. Put CUDA 13's nvcc on PATH, or set -DOCELOT_NVCC=FILE.")
endif()

# nvcc may be a link or a wrapper script far from its toolkit, so it is asked where its headers are.
execute_process(COMMAND ${OCELOT_NVCC} --dryrun -E -x cu /dev/null ERROR_VARIABLE steps OUTPUT_QUIET)
string(REGEX MATCH "#\\$ INCLUDES=\"-I([^\"]+)\"" _ "${steps}")
find_path(OCELOT_CUDA_INCLUDE cuda_runtime_api.h HINTS "${CMAKE_MATCH_1}")
if(NOT OCELOT_CUDA_INCLUDE)
  message(FATAL_ERROR "The headers of ${OCELOT_NVCC} were not found. Set -DOCELOT_CUDA_INCLUDE=FOLDER.")
endif()

file(STRINGS ${OCELOT_CUDA_INCLUDE}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
if(NOT cuda_version MATCHES " 13[0-9][0-9][0-9]")
  message(FATAL_ERROR "Ocelot needs the headers of CUDA 13; ${OCELOT_CUDA_INCLUDE} has others.")
endif()

add_library(ocelot_cuda_headers INTERFACE)
target_include_directories(ocelot_cuda_headers SYSTEM INTERFACE ${OCELOT_CUDA_INCLUDE})
