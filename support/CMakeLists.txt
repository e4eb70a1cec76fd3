find_package(nlohmann_json 3.10 REQUIRED)

ocelot_layer(support)
target_link_libraries(ocelot_support PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(sarif.cpp PROPERTIES
  COMPILE_DEFINITIONS OCELOT_VERSION="${PROJECT_VERSION}")
# Optimising these templates would take a long time and gain nothing.
set_source_files_properties(kernel_names.cpp sarif.cpp PROPERTIES COMPILE_OPTIONS -O0)
