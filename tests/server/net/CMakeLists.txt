slotwise_test(server_pipeline_test
  SOURCES blocking_test.cpp connection_test.cpp pipeline_test.cpp pubsub_test.cpp
          tracking_test.cpp transaction_test.cpp
  LIBRARIES slotwise_with_server
  LABELS server threads)

# These move too many bytes to run under ThreadSanitizer every time.
slotwise_test(server_limits_test
  SOURCES limits_test.cpp script_limits_test.cpp security_test.cpp
  LIBRARIES slotwise_with_server
  LABELS server)

slotwise_test(server_restart_test
  SOURCES restart_test.cpp
  LIBRARIES slotwise_with_server
  LABELS server)
