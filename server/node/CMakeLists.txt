find_package(Asio REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog REQUIRED)

slotwise_server_layer(node
  faults.cpp
  http_server.cpp
  loading_log.cpp
  log.cpp
  metrics_endpoint.cpp
  metrics_page.cpp
  node_report.cpp
  node_state.cpp
  password.cpp
  published_figures.cpp
  read_settings.cpp
  script_cache.cpp
  setting_flags.cpp
  setting_sources.cpp
  setting_table.cpp
  slow_log.cpp
  unavailability.cpp
  worker_counters.cpp)
target_link_libraries(slotwise_server_node
  PUBLIC slotwise_server_cluster slotwise_server_etcd slotwise_server_messages
         slotwise_server_replication slotwise_server_storage
  PRIVATE Asio::Asio CLI11::CLI11 fmt::fmt prometheus-cpp::core spdlog::spdlog)
# Slow to compile, and seldom changed.
set_source_files_properties(http_server.cpp setting_flags.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
