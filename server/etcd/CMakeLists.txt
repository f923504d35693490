find_package(CURL 7.87 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# The tools link this too.
slotwise_server_layer(etcd
  blocking_client.cpp
  client.cpp
  client_watch.cpp
  gateway.cpp
  http_loop.cpp
  location.cpp
  members.cpp)
target_link_libraries(slotwise_server_etcd
  PRIVATE CURL::libcurl nlohmann_json::nlohmann_json PkgConfig::sodium)
