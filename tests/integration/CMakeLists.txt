# Each program starts its own servers, so ctest can run them side by side.

slotwise_test(local_test
  SOURCES local_test.cpp
  LIBRARIES slotwise_test_support
  LABELS integration)

slotwise_test(commands_test
  SOURCES blocking_commands_test.cpp command_table_test.cpp fan_out_test.cpp
          module_commands_test.cpp own_buffer_test.cpp routing_test.cpp
          standalone_test.cpp typed_commands_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration)

slotwise_test(adoption_test
  SOURCES hiredis_test.cpp ketama_test.cpp
  LIBRARIES slotwise_client_fixtures slotwise::hiredis
  LABELS integration)

slotwise_test(work_test
  SOURCES cancelling_test.cpp many_nodes_test.cpp scan_test.cpp script_test.cpp
          transaction_test.cpp wait_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration)

slotwise_test(typed_test
  SOURCES typed/hashes.cpp typed/keys.cpp typed/lists_and_sets.cpp typed/scenario.cpp
          typed/scenarios_test.cpp typed/sorted_sets.cpp typed/streams.cpp typed/strings.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration)

slotwise_test(clients_test
  SOURCES async_client_test.cpp blocking_client_test.cpp closing_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration threads)

slotwise_test(bulkhead_test
  SOURCES bulkhead_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration threads)

slotwise_test(reads_test
  SOURCES hedging_test.cpp read_policy_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration)

slotwise_test(slots_test
  SOURCES redirect_test.cpp refresh_test.cpp slot_map_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration heavy)

slotwise_test(connections_test
  SOURCES bad_link_test.cpp bad_reply_test.cpp connecting_test.cpp refusal_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration)

slotwise_test(silent_peer_test
  SOURCES silent_peer_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration)

slotwise_test(security_test
  SOURCES broken_pipe_test.cpp credentials_test.cpp gathering_test.cpp on_secure_cluster.cpp
          tls_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration threads)

slotwise_test(push_test
  SOURCES near_cache_test.cpp pubsub_test.cpp test_subscriber.cpp tracing_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS integration threads)

slotwise_test(chaos_test
  SOURCES chaos_test.cpp
  LIBRARIES slotwise_client_fixtures
  LABELS chaos heavy)
