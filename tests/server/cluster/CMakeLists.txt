slotwise_test(server_etcd_test
  SOURCES etcd_access_test.cpp etcd_client_test.cpp
  LIBRARIES slotwise_server_etcd slotwise_test_support GTest::gmock
  LABELS server)

add_library(slotwise_etcd_cluster STATIC etcd_cluster.cpp history.cpp)
slotwise_target(slotwise_etcd_cluster)
target_link_libraries(slotwise_etcd_cluster PUBLIC
  slotwise_client_fixtures slotwise_server_etcd slotwise_server_schema slotwise_with_server
  GTest::gmock)

slotwise_test(server_failover_test
  SOURCES failover_test.cpp fencing_test.cpp
  LIBRARIES slotwise_etcd_cluster slotwise_every_type
  LABELS server)
# It is long, and would otherwise start last and finish alone.
set_tests_properties(server_failover_test PROPERTIES COST 100)

slotwise_test(server_steadiness_test
  SOURCES steadiness_test.cpp
  LIBRARIES slotwise_etcd_cluster
  LABELS server threads heavy)
# It saturates the machine.
set_tests_properties(server_steadiness_test PROPERTIES RUN_SERIAL ON)
