add_library(ocelot_options INTERFACE)
target_include_directories(ocelot_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(ocelot_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${OCELOT_WERROR}>:-Werror>)
target_link_libraries(ocelot_options INTERFACE fmt::fmt Boost::headers Threads::Threads)

# Makes the static library ocelot_NAME from every source below the current folder.
# The other arguments are the libraries that it may use.
function(ocelot_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(ocelot_${name} STATIC ${sources})
  target_link_libraries(ocelot_${name} PUBLIC ocelot_options ${ARGN})
endfunction()
