slotwise_test(server_values_test
  SOURCES list_values_test.cpp sorted_set_values_test.cpp stream_values_test.cpp values_test.cpp
  LIBRARIES slotwise_server_values slotwise_simulated_store GTest::gmock
  LABELS server unit)

slotwise_test(server_commands_test
  SOURCES
    differential_test.cpp
    dump_test.cpp
    family.cpp
    forms/bitmaps.cpp
    forms/dumps.cpp
    forms/geo.cpp
    forms/hashes.cpp
    forms/hyperloglogs.cpp
    forms/keys.cpp
    forms/lists.cpp
    forms/scripts.cpp
    forms/sets.cpp
    forms/sorted_sets.cpp
    forms/streams.cpp
    forms/strings.cpp
    keyspace_test.cpp
    random_commands.cpp
    redis_shake_test.cpp
    reply_checks.cpp
    scripts_test.cpp
    server_pair.cpp
    streams_test.cpp
    whole_value.cpp
  LIBRARIES slotwise_with_server slotwise_simulated_store slotwise::proto GTest::gmock
    slotwise_payload_invariants
  LABELS server)
target_compile_definitions(server_commands_test PRIVATE
  SLOTWISE_PAYLOADS="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus/payload")

# For the tests of crashes, replication and slot moves.
add_library(slotwise_every_type STATIC every_type.cpp)
slotwise_target(slotwise_every_type)
target_link_libraries(slotwise_every_type PUBLIC slotwise_test_support)
