find_package(GTest REQUIRED)

# slotwise_test(name SOURCES file... [LIBRARIES target...] LABELS label... [TIMEOUT seconds])
#
# Builds a GoogleTest program and registers it with ctest as one test, so that its cases can share
# the servers that they start. Select by label with `ctest -L`:
#   unit, sim, integration, tools   the kind of test
#   server                          of slotwise-server; `clients` runs real clients on it
#   chaos                           reshapes or breaks a real cluster under load
#   threads                         worth running under ThreadSanitizer
#   heavy                           too slow to run under AddressSanitizer every time
#   script                          not a compiled program
function(slotwise_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" TIMEOUT "SOURCES;LIBRARIES;LABELS")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 600)
  endif()
  add_executable(${name} ${arg_SOURCES})
  slotwise_target(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT ${arg_TIMEOUT})
endfunction()

add_subdirectory(support)
add_subdirectory(unit)
add_subdirectory(sim)
add_subdirectory(fuzz)
add_subdirectory(tools)
add_subdirectory(integration)
add_subdirectory(server)
add_subdirectory(prometheus)
add_subdirectory(package)
add_subdirectory(dev)
add_subdirectory(docs)
