slotwise_client_layer(core
  broadcast.cpp
  bulkhead.cpp
  connection.cpp
  connection_calls.cpp
  connection_state.cpp
  context.cpp
  copy_choice.cpp
  counters.cpp
  dispatcher.cpp
  dispatcher_endings.cpp
  dispatcher_retries.cpp
  element_scan.cpp
  engine.cpp
  engine_nodes.cpp
  engine_topology.cpp
  handshake.cpp
  health.cpp
  hedge_delay.cpp
  ketama_ring.cpp
  key_scan.cpp
  lease.cpp
  node.cpp
  node_dedicated.cpp
  node_health.cpp
  procedure.cpp
  refresh_round.cpp
  refresh_schedule.cpp
  refresh_sources.cpp
  reply_stream.cpp
  retry.cpp
  retry_budget.cpp
  routing_table.cpp
  routing_table_reconcile.cpp
  scan_progress.cpp
  scan_walk.cpp
  slot_gates.cpp
  slot_holdings.cpp
  standalone_seeds.cpp
  timer_queue.cpp
  topology_query.cpp
  wait_procedure.cpp
  watch_procedure.cpp)
target_link_libraries(slotwise_core PUBLIC OpenSSL::Crypto)  # For ketama's MD5.

# A call passes through many small functions in several files. As one unit, they can be inlined.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set_target_properties(slotwise_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
