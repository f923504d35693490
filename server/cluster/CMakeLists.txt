find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# Apart, so that the tools can write topology files without linking the server.
slotwise_server_layer(description description.cpp description_json.cpp json_document.cpp
  text_file.cpp)
target_link_libraries(slotwise_server_description
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::sodium)

slotwise_server_layer(cluster cluster_view.cpp membership.cpp)
target_link_libraries(slotwise_server_cluster PUBLIC slotwise_server_description PRIVATE fmt::fmt)
