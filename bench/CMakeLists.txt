find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core)

add_executable(slotwise-bench
  allocations.cpp
  clients/client_work.cpp
  clients/contenders.cpp
  clients/data_set.cpp
  clients/floor.cpp
  clients/incidents.cpp
  clients/load_target.cpp
  clients/offered_load.cpp
  clients/proxy.cpp
  clients/soak.cpp
  clients/with_hiredis.cpp
  clients/with_slotwise.cpp
  clients/workloads.cpp
  cluster_load.cpp
  main.cpp
  meters.cpp
  placement.cpp
  report.cpp
  servers/collection_kinds.cpp
  servers/collections.cpp
  servers/footprint.cpp
  servers/load.cpp
  servers/measured_server.cpp
  servers/memory_limit.cpp
  servers/overwrites.cpp
  servers/raw_disk.cpp
  servers/restart.cpp
  servers/server_work.cpp
  servers/steady_load.cpp
  servers/throughput.cpp
  servers/ycsb.cpp)
slotwise_target(slotwise-bench)
# In larger units, with_slotwise.cpp's `value` would be shadowed by other files' locals.
set_target_properties(slotwise-bench PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
target_include_directories(slotwise-bench PRIVATE .)
target_link_libraries(slotwise-bench PRIVATE slotwise::client slotwise_local slotwise_usage
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::hiredis PkgConfig::libevent)

if(NOT SLOTWISE_SANITIZE)
  target_compile_definitions(slotwise-bench PRIVATE SLOTWISE_BENCH_COUNTS_ALLOCATIONS)
endif()
set_source_files_properties(allocations.cpp clients/with_libvalkey.cpp
  clients/with_redis_plus_plus.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Other clients are measured if they are installed. CMAKE_PREFIX_PATH says where to look.
pkg_check_modules(hiredis_tls QUIET IMPORTED_TARGET hiredis_ssl)
if(hiredis_tls_FOUND)
  target_link_libraries(slotwise-bench PRIVATE PkgConfig::hiredis_tls)
  target_compile_definitions(slotwise-bench PRIVATE SLOTWISE_BENCH_HIREDIS_TLS)
endif()

pkg_check_modules(libvalkey QUIET IMPORTED_TARGET valkey_tls valkey)
if(libvalkey_FOUND)
  target_sources(slotwise-bench PRIVATE clients/with_libvalkey.cpp)
  target_link_libraries(slotwise-bench PRIVATE PkgConfig::libvalkey)
  target_compile_definitions(slotwise-bench PRIVATE SLOTWISE_BENCH_LIBVALKEY)
endif()

pkg_check_modules(redis_plus_plus QUIET IMPORTED_TARGET redis++)
if(redis_plus_plus_FOUND)
  find_file(redis_plus_plus_async sw/redis++/async_redis++.h NO_CACHE
    HINTS ${redis_plus_plus_INCLUDE_DIRS})
  if(redis_plus_plus_async AND "hiredis_ssl" IN_LIST redis_plus_plus_LIBRARIES)
    target_sources(slotwise-bench PRIVATE clients/with_redis_plus_plus.cpp)
    target_link_libraries(slotwise-bench PRIVATE PkgConfig::redis_plus_plus)
    target_compile_definitions(slotwise-bench PRIVATE SLOTWISE_BENCH_REDIS_PLUS_PLUS)
  else()
    message(WARNING "slotwise-bench leaves out redis-plus-plus, which lacks TLS or its async interface")
  endif()
endif()
