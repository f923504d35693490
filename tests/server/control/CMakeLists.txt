find_package(fmt REQUIRED)

add_library(slotwise_simulated_cluster STATIC model_etcd.cpp model_service.cpp process.cpp world.cpp)
slotwise_target(slotwise_simulated_cluster)
target_include_directories(slotwise_simulated_cluster PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_simulated_cluster PUBLIC slotwise_server_control fmt::fmt)

slotwise_test(server_control_simulation_test
  SOURCES simulation_test.cpp
  LIBRARIES slotwise_simulated_cluster
  LABELS server sim heavy)

slotwise_test(server_control_test
  SOURCES failover_test.cpp placement_test.cpp request_test.cpp schema_test.cpp
  LIBRARIES slotwise_simulated_cluster GTest::gmock
  LABELS server sim)

slotwise_test(server_control_scale_test
  SOURCES scale_test.cpp
  LIBRARIES slotwise_simulated_cluster slotwise_server_etcd slotwise_local
  LABELS server heavy)
