slotwise_test(server_devices_test
  SOURCES confinement.cpp devices_test.cpp
  LIBRARIES slotwise_server_disk slotwise_local GTest::gmock
  LABELS server unit threads)
