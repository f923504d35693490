# What every test that starts a server needs.
add_library(slotwise_test_support STATIC raw_client.cpp test_engine.cpp)
slotwise_target(slotwise_test_support)
target_include_directories(slotwise_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_test_support PUBLIC slotwise_local GTest::gtest)

# The same for a test that runs slotwise-server: linking this has the program built first.
add_library(slotwise_with_server INTERFACE)
target_link_libraries(slotwise_with_server INTERFACE slotwise_test_support)
if(TARGET slotwise-server)
  add_dependencies(slotwise_with_server slotwise-server)
endif()

# The fixtures, fakes and checks of the client's integration tests.
add_library(slotwise_client_fixtures STATIC
  checked_load.cpp
  checks.cpp
  on_cluster.cpp
  scripted_cluster.cpp
  scripted_node.cpp
  test_client.cpp)
slotwise_target(slotwise_client_fixtures)
target_link_libraries(slotwise_client_fixtures PUBLIC slotwise_test_support slotwise::client)
