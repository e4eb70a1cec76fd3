find_package(nlohmann_json 3.10 REQUIRED)

ocelot_layer(support)
target_link_libraries(ocelot_support PRIVATE nlohmann_json::nlohmann_json)
