# The simulator links the core's objects, and so has no socket, thread or real clock to reach for.
add_library(slotwise_simulator STATIC
  model/client.cpp
  model/cluster.cpp
  model/heap.cpp
  model/layout.cpp
  model/pushes.cpp
  model/server.cpp
  model/server_sessions.cpp
  model/wire.cpp
  model/world.cpp
  random/havoc.cpp
  random/ledger.cpp
  random/run.cpp
  random/workload.cpp
  scale/fleet.cpp
  scale/footprint.cpp)
slotwise_target(slotwise_simulator)
target_include_directories(slotwise_simulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_simulator PUBLIC slotwise_core slotwise_api)

add_executable(slotwise-sim main.cpp scale/cpu_cost.cpp scale/report.cpp)
slotwise_target(slotwise-sim)
target_link_libraries(slotwise-sim PRIVATE slotwise_simulator)

slotwise_test(sim_random_test SOURCES random_test.cpp LIBRARIES slotwise_simulator LABELS sim)
slotwise_test(sim_scale_test SOURCES scale_test.cpp LIBRARIES slotwise_simulator LABELS sim heavy)
slotwise_test(sim_scenario_test
  SOURCES migration_test.cpp push_test.cpp recovery_test.cpp
  LIBRARIES slotwise_simulator
  LABELS sim)
