slotwise_test(core_test
  SOURCES
    cache_stripe_test.cpp
    conversation_test.cpp
    health_test.cpp
    queues_test.cpp
    retry_test.cpp
    scan_progress_test.cpp
  LIBRARIES slotwise_core slotwise_api
  LABELS unit)
