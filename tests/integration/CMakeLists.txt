slotwise_test(local_test
  SOURCES local_test.cpp
  LIBRARIES slotwise_test_support
  LABELS integration)
