slotwise_test(server_net_test
  SOURCES connection_test.cpp limits_test.cpp pipeline_test.cpp security_test.cpp
  LIBRARIES slotwise_with_server slotwise_test_certificates
  LABELS server threads)

slotwise_test(server_restart_test
  SOURCES restart_test.cpp
  LIBRARIES slotwise_with_server
  LABELS server threads)
