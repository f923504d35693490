slotwise_test(program_parts_test
  SOURCES balance_test.cpp cli_input_test.cpp drill_parts_test.cpp scenario_file_test.cpp
    terminal_test.cpp
  LIBRARIES slotwise_subcommands
  LABELS unit)
target_compile_definitions(program_parts_test PRIVATE SLOTWISE_DOCS="${PROJECT_SOURCE_DIR}/docs")

# These run the real programs.
add_library(slotwise_test_programs STATIC programs.cpp)
slotwise_target(slotwise_test_programs)
target_compile_definitions(slotwise_test_programs PRIVATE
  SLOTWISE_BIN_DIR="$<TARGET_FILE_DIR:slotwise>")
find_package(nlohmann_json REQUIRED)
target_link_libraries(slotwise_test_programs PUBLIC
  slotwise_test_support nlohmann_json::nlohmann_json)
add_dependencies(slotwise_test_programs slotwise)

slotwise_test(program_test
  SOURCES cli_test.cpp cluster_up_test.cpp plan_test.cpp topology_test.cpp usage_test.cpp
  LIBRARIES slotwise_test_programs
  LABELS tools heavy)

slotwise_test(drill_test SOURCES drill_test.cpp LIBRARIES slotwise_test_programs LABELS tools heavy)

slotwise_test(drill_scenario_test
  SOURCES drill_scenario_test.cpp
  LIBRARIES slotwise_test_programs slotwise_with_server
  LABELS server tools heavy)

slotwise_test(server_tools_test
  SOURCES our_server_test.cpp
  LIBRARIES slotwise_test_programs slotwise_with_server
  LABELS server tools heavy)
if(TARGET slotwise-bench)
  target_sources(server_tools_test PRIVATE bench_test.cpp)
  add_dependencies(server_tools_test slotwise-bench)
endif()

slotwise_test(server_operations_test
  SOURCES cluster_operations_test.cpp reshaping_test.cpp
  LIBRARIES slotwise_test_programs slotwise_client_fixtures slotwise_with_server
  LABELS server tools heavy)
target_compile_definitions(server_operations_test PRIVATE
  SLOTWISE_COUNTING_CLIENT="${CMAKE_CURRENT_SOURCE_DIR}/counting_client.js")

slotwise_test(transfer_test
  SOURCES backup_test.cpp fleet_move_test.cpp formats_test.cpp import_test.cpp
  LIBRARIES slotwise_transfer slotwise_test_programs slotwise_with_server
  LABELS server tools heavy)
target_compile_definitions(transfer_test PRIVATE
  SLOTWISE_FORMATS="${PROJECT_SOURCE_DIR}/tests/formats")

if(TARGET slotwise_demo)
  slotwise_test(examples_test SOURCES examples_test.cpp LIBRARIES slotwise_test_programs LABELS tools heavy)
  target_compile_definitions(examples_test PRIVATE SLOTWISE_DEMO="${PROJECT_SOURCE_DIR}/tools/demo")
  add_dependencies(examples_test
    blocking coroutine rate_limiter session_store stream_consumer slotwise_demo)
endif()

slotwise_test(watch_test
  SOURCES deployment_test.cpp doctor_test.cpp monitoring_test.cpp top_test.cpp
  LIBRARIES slotwise_test_programs slotwise_client_fixtures
    slotwise_with_server
  LABELS server tools heavy)
target_compile_definitions(watch_test PRIVATE SLOTWISE_SOURCE="${PROJECT_SOURCE_DIR}")
