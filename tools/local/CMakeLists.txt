# Real servers, clusters and faulty links on this machine, for the tools, benchmarks and tests.

find_package(OpenSSL 3 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET GLOBAL hiredis)

add_library(slotwise_local STATIC
  admin.cpp
  certificate_authority.cpp
  cluster.cpp
  cluster_changes.cpp
  cluster_keys.cpp
  cluster_on_etcd.cpp
  cluster_topology_file.cpp
  dialect.cpp
  engine.cpp
  etcd.cpp
  files.cpp
  network.cpp
  port.cpp
  process.cpp
  relay.cpp
  server.cpp
  stream.cpp
  twemproxy.cpp)
slotwise_target(slotwise_local)
target_include_directories(slotwise_local PUBLIC include)
target_link_libraries(slotwise_local
  PUBLIC slotwise::proto slotwise_server_etcd slotwise_server_schema Threads::Threads
  PRIVATE OpenSSL::SSL PkgConfig::hiredis)
