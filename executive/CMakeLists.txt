ocelot_layer(executive ocelot_ptx ${CMAKE_DL_LIBS})

get_target_property(sources ocelot_executive SOURCES)
list(FILTER sources EXCLUDE REGEX "/llvm/codegen/")
set_target_properties(ocelot_executive PROPERTIES SOURCES "${sources}")
add_subdirectory(llvm/codegen)

# Kernels get exactly the arithmetic that their instructions name, in loops that vectorise.
target_compile_options(ocelot_executive PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fno-stack-protector
  -ftree-vectorize -Wno-psabi)
# GCC 12 mistakes the copying of Boost's small_vector for an overrun.
target_compile_options(ocelot_executive PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)

file(GLOB_RECURSE hot_sources CONFIGURE_DEPENDS
  emulated/handlers/*.cpp emulated/instructions/*.cpp texture/*.cpp)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O3)

# Only the nvidia device sees the CUDA API, as a client of the real driver.
file(GLOB driver_clients CONFIGURE_DEPENDS nvidia/*.cpp)
set_source_files_properties(${driver_clients} PROPERTIES COMPILE_OPTIONS "-isystem;${OCELOT_CUDA_INCLUDE}")
