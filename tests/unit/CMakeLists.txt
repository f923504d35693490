find_package(rapidcheck REQUIRED)

slotwise_test(proto_test
  SOURCES
    proto/keys_test.cpp
    proto/resp_test.cpp
    proto/topology_test.cpp
  LIBRARIES slotwise_invariants
  LABELS unit)

slotwise_test(api_test
  SOURCES
    api/command_test.cpp
    api/connection_string_test.cpp
    api/options_test.cpp
    api/result_test.cpp
    api/signatures_test.cpp
  LIBRARIES slotwise_invariants
  LABELS unit)
target_compile_definitions(api_test PRIVATE SLOTWISE_DOCS="${PROJECT_SOURCE_DIR}/docs")

slotwise_test(property_test
  SOURCES property_test.cpp
  LIBRARIES slotwise_invariants rapidcheck
  LABELS unit)
target_compile_definitions(property_test PRIVATE
  SLOTWISE_CORPUS="${PROJECT_SOURCE_DIR}/tests/fuzz/corpus")

add_subdirectory(core)
