ocelot_replacement(curand HEADER curand.h SONAMES libcurand.so.10)
if(TARGET ocelot_curand)
  ocelot_embed_ptx(normal normal_kernels.cpp values.h)
  cmake_path(GET OCELOT_CUDA_INCLUDE PARENT_PATH toolkit)
  set_source_files_properties(sobol_tables.cpp PROPERTIES COMPILE_DEFINITIONS OCELOT_TOOLKIT="${toolkit}")
  # Results are made where their raw bits lie.
  target_compile_options(ocelot_curand PRIVATE -fno-strict-aliasing -fno-math-errno -ftree-vectorize)
  target_link_libraries(ocelot_curand PRIVATE ${CMAKE_DL_LIBS})
endif()
