slotwise_test(server_node_test
  SOURCES director_test.cpp http_test.cpp relay_test.cpp settings_test.cpp shared_state_test.cpp
          topology_test.cpp
  LIBRARIES slotwise_server_driver slotwise_server_node slotwise_test_support GTest::gmock
  LABELS server unit threads)

slotwise_test(server_operator_test
  SOURCES admin_test.cpp cluster_test.cpp messages_test.cpp metrics_test.cpp
  LIBRARIES slotwise_with_server slotwise::proto GTest::gmock
  LABELS server)

foreach(program server_node_test server_operator_test)
  target_compile_definitions(${program} PRIVATE SLOTWISE_DOCS="${PROJECT_SOURCE_DIR}/docs")
endforeach()
