slotwise_test(server_clients_test
  SOURCES other_clients_test.cpp own_client_test.cpp
  LIBRARIES slotwise_with_server slotwise_client_fixtures
  LABELS server clients)
target_compile_definitions(server_clients_test PRIVATE
  SLOTWISE_CLIENT_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}")
