slotwise_client_layer(core
  broadcast.cpp
  bulkhead.cpp
  connection.cpp
  connection_calls.cpp
  context.cpp
  copy_choice.cpp
  counters.cpp
  dispatcher.cpp
  dispatcher_endings.cpp
  dispatcher_retries.cpp
  engine.cpp
  engine_nodes.cpp
  engine_topology.cpp
  handshake.cpp
  health.cpp
  hedge_delay.cpp
  ketama_ring.cpp
  node.cpp
  node_health.cpp
  refresh_round.cpp
  refresh_schedule.cpp
  refresh_sources.cpp
  reply_stream.cpp
  retry.cpp
  retry_budget.cpp
  routing_table.cpp
  routing_table_reconcile.cpp
  slot_gates.cpp
  standalone_seeds.cpp
  timer_queue.cpp
  topology_query.cpp)
target_link_libraries(slotwise_core PUBLIC OpenSSL::Crypto)  # For ketama's MD5.

# A call passes through many small functions in several files. As one unit, they can be inlined.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set_target_properties(slotwise_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
