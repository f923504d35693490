slotwise_test(server_devices_test
  SOURCES confinement.cpp devices_test.cpp
  LIBRARIES slotwise_server_disk slotwise_local GTest::gmock
  LABELS server unit threads)

# The engine on a simulated disk. The recovery fuzzer uses it too, so it has no GoogleTest.
add_library(slotwise_simulated_store STATIC
  damaged_store.cpp
  running_store.cpp
  simulated_disk.cpp
  store_map.cpp)
slotwise_target(slotwise_simulated_store)
target_include_directories(slotwise_simulated_store PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_simulated_store PUBLIC slotwise_server_storage)

slotwise_test(server_storage_test
  SOURCES damage_test.cpp durability_test.cpp reading_test.cpp space_test.cpp
  LIBRARIES slotwise_simulated_store slotwise_local GTest::gmock
  LABELS server unit)
target_compile_definitions(server_storage_test PRIVATE
  SLOTWISE_CORPUS="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/recovery")

slotwise_test(server_crash_test
  SOURCES
    changes_test.cpp
    crash_run.cpp
    crash_test.cpp
    crash_values_test.cpp
    random_command.cpp
    store_clients.cpp
    store_model.cpp
  LIBRARIES slotwise_every_type slotwise_server_commands slotwise_simulated_store GTest::gmock
  LABELS server sim)
