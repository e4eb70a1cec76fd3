find_package(CLI11 REQUIRED)

add_subdirectory(preload)

add_library(ocelot_tools STATIC installation.cpp manual.cpp)
target_link_libraries(ocelot_tools PUBLIC ocelot_support)
target_compile_definitions(ocelot_tools PUBLIC OCELOT_VERSION="${PROJECT_VERSION}")
target_link_options(ocelot_tools PUBLIC LINKER:--as-needed)

# ocelot/ has the command line, and each command a folder of its own.
file(GLOB sources CONFIGURE_DEPENDS ocelot/*.cpp parse/*.cpp replay/*.cpp report/*.cpp run/*.cpp)
add_executable(ocelot columns.cpp ${sources})
target_link_libraries(ocelot PRIVATE ocelot_tools ocelot_trace ocelot_executive ocelot_elf_file CLI11::CLI11)
ocelot_precompile(ocelot)
add_dependencies(ocelot ocelot_preload_cuda ocelot_cudart_12 ocelot_cuda ocelot_libraries)
# Optimising CLI11 would take a long time and gain nothing.
set_source_files_properties(ocelot/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_subdirectory(debug)
add_subdirectory(gdb)
add_subdirectory(profile)

add_executable(OcelotConfig config/main.cpp config/plain_path.cpp)
target_link_libraries(OcelotConfig PRIVATE ocelot_tools)
add_dependencies(OcelotConfig ocelot_cudart ocelot_cuda ocelot_libraries)

# libgpuocelot.so is a client of libocelot.so, which lies beside it.
add_library(gpuocelot SHARED ptx_run/ptx_run.cpp)
target_link_libraries(gpuocelot PRIVATE ocelot_library ocelot_support ocelot_cuda_headers)
target_link_options(gpuocelot PRIVATE LINKER:--exclude-libs=ALL,--as-needed,-z,nodelete)
set_target_properties(gpuocelot PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
add_dependencies(ocelot gpuocelot)
if(TARGET ocelot_llvm)
  add_dependencies(ocelot ocelot_llvm)
endif()

ocelot_manual(ocelot manual)
ocelot_manual(OcelotConfig --manual)
ocelot_share(ocelot/completion/ocelot.bash share/bash-completion/completions/ocelot)
ocelot_share(ocelot/completion/ocelot.fish share/fish/vendor_completions.d/ocelot.fish)
ocelot_share(ocelot/completion/ocelot.zsh share/zsh/vendor-completions/_ocelot)

# The build folder has the layout of an installation.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
