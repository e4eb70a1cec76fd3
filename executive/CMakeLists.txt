ocelot_layer(executive ocelot_ptx ${CMAKE_DL_LIBS})
add_subdirectory(llvm/codegen)

# The handlers are a target of their own, because they are optimised further.
file(GLOB_RECURSE hot_sources CONFIGURE_DEPENDS
  emulated/handlers/*.cpp emulated/instructions/*.cpp texture/*.cpp)
add_library(ocelot_handlers OBJECT ${hot_sources})
target_compile_options(ocelot_handlers PRIVATE -O3)
target_link_libraries(ocelot_handlers PRIVATE ocelot_options)
ocelot_precompile(ocelot_handlers)

get_target_property(sources ocelot_executive SOURCES)
list(FILTER sources EXCLUDE REGEX "/llvm/codegen/")
list(REMOVE_ITEM sources ${hot_sources})
set_target_properties(ocelot_executive PROPERTIES SOURCES "${sources}")
target_link_libraries(ocelot_executive PRIVATE ocelot_handlers)
# Not for the handlers: GCC would forget the pragmas with which Boost silences false warnings.
target_precompile_headers(ocelot_executive PRIVATE <boost/container/small_vector.hpp>)

foreach(target ocelot_executive ocelot_handlers)
  # Kernels get exactly the arithmetic that their instructions name, in loops that vectorise.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fno-stack-protector
    -ftree-vectorize -Wno-psabi)
  # GCC 12 mistakes the copying of Boost's small_vector for an overrun.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
endforeach()

# Only the nvidia device sees the CUDA API, as a client of the real driver.
file(GLOB driver_clients CONFIGURE_DEPENDS nvidia/*.cpp)
set_source_files_properties(${driver_clients} PROPERTIES COMPILE_OPTIONS "-isystem;${OCELOT_CUDA_INCLUDE}")
