# The parsers' invariants, and a libFuzzer program for each folder of corpus/. `tools/dev fuzz` runs
# those. Every other build replays the corpus: payload/ and recovery/ in the server's tests, and the
# rest in property_test. Add an input that found a bug to it.

# The value types and options without the rest of the client, which spares building Asio's share.
add_library(slotwise_api_alone STATIC $<TARGET_OBJECTS:slotwise_api>)
target_include_directories(slotwise_api_alone PUBLIC
  ${PROJECT_SOURCE_DIR}/client/include ${PROJECT_SOURCE_DIR}/client)
find_package(OpenSSL 3 REQUIRED)
target_link_libraries(slotwise_api_alone PUBLIC slotwise::proto PRIVATE OpenSSL::Crypto)

add_library(slotwise_invariants STATIC invariants.cpp resp_text.cpp)
slotwise_target(slotwise_invariants)
target_include_directories(slotwise_invariants PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_invariants PUBLIC slotwise_api_alone PRIVATE PkgConfig::hiredis)

add_library(slotwise_payload_invariants STATIC payload_invariants.cpp)
slotwise_target(slotwise_payload_invariants)
target_include_directories(slotwise_payload_invariants PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_payload_invariants PUBLIC slotwise_server_dump)

if(SLOTWISE_SANITIZE MATCHES fuzzer)
  add_custom_target(slotwise_fuzzers)
  foreach(parser connection_string payload recovery request resp topology)
    set(fuzzer ${parser}_fuzzer)
    add_executable(${fuzzer} fuzzer.cpp)
    slotwise_target(${fuzzer})
    set_target_properties(${fuzzer} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_compile_definitions(${fuzzer} PRIVATE SLOTWISE_CHECK=check_${parser})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${fuzzer} PRIVATE slotwise_invariants)
    add_dependencies(slotwise_fuzzers ${fuzzer})
  endforeach()
  target_link_libraries(payload_fuzzer PRIVATE slotwise_payload_invariants)
  target_link_libraries(recovery_fuzzer PRIVATE slotwise_simulated_store)
endif()
