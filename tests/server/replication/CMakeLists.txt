slotwise_test(server_replication_service_test
  SOURCES embedded_node.cpp protocol_test.cpp service_test.cpp slot_move_test.cpp
  LIBRARIES slotwise_server_replication slotwise_server_storage slotwise_server_disk slotwise_local
  LABELS server unit threads)

slotwise_test(server_clearance_test
  SOURCES clearance_test.cpp
  LIBRARIES slotwise_server_net GTest::gmock
  LABELS server unit)

add_library(slotwise_file_shard STATIC file_shard.cpp)
slotwise_target(slotwise_file_shard)
target_link_libraries(slotwise_file_shard PUBLIC slotwise_with_server)

slotwise_test(server_syncing_test
  SOURCES messages_test.cpp syncing_test.cpp
  LIBRARIES slotwise_every_type slotwise_file_shard
  LABELS server)

slotwise_test(server_roles_test
  SOURCES changing_roles_test.cpp replica_clients_test.cpp shard_transactions_test.cpp
  LIBRARIES slotwise_file_shard slotwise_client_fixtures
  LABELS server threads)
