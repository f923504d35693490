# The `slotwise` program. All but its command line is a library, so that tests can reach the parts.

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)

# Apart, so that slotwise-bench reads a URL and refuses a command line in the same way.
add_library(slotwise_usage STATIC usage/flag_values.cpp usage/mistake.cpp usage/url.cpp)
slotwise_target(slotwise_usage)
target_include_directories(slotwise_usage PUBLIC .)
target_link_libraries(slotwise_usage PUBLIC slotwise::client slotwise::proto)

add_library(slotwise_subcommands STATIC
  cli.cpp
  cli/answer.cpp
  cli/input.cpp
  cluster/access.cpp
  cluster/activity.cpp
  cluster/balance.cpp
  cluster/change_plan.cpp
  cluster/names.cpp
  cluster_add_node.cpp
  cluster_cancel.cpp
  cluster_create.cpp
  cluster_directory.cpp
  cluster_down.cpp
  cluster_failover.cpp
  cluster_rebalance.cpp
  cluster_remove_node.cpp
  cluster_status.cpp
  cluster_up.cpp
  drill.cpp
  drill/aftermath.cpp
  drill/async_load.cpp
  drill/blocking_load.cpp
  drill/built_in.cpp
  drill/charts.cpp
  drill/command_faults.cpp
  drill/delay_fault.cpp
  drill/drilled_cluster.cpp
  drill/fault.cpp
  drill/freeze_fault.cpp
  drill/html_report.cpp
  drill/injected_faults.cpp
  drill/injector.cpp
  drill/json_report.cpp
  drill/kill_fault.cpp
  drill/plan.cpp
  drill/precautions.cpp
  drill/reshard_fault.cpp
  drill/runner.cpp
  drill/scenario_file.cpp
  drill/schedule.cpp
  drill/scoreboard.cpp
  drill/shared_pool_load.cpp
  drill/slot_mover.cpp
  drill/tally.cpp
  drill/text_report.cpp
  drill/wording.cpp
  drill/workers.cpp
  interruption.cpp
  json_output.cpp
  route.cpp
  scrape_config.cpp
  survey/info_report.cpp
  survey/slot_stats.cpp
  terminal.cpp
  this_machine.cpp
  topology.cpp
  topology_output.cpp)
slotwise_target(slotwise_subcommands)
set_target_properties(slotwise_subcommands PROPERTIES UNITY_BUILD_BATCH_SIZE 32)
target_include_directories(slotwise_subcommands PUBLIC .)
target_link_libraries(slotwise_subcommands
  PUBLIC slotwise::client slotwise_local slotwise_usage fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE slotwise::prometheus slotwise_server_cluster OpenSSL::Crypto PkgConfig::hiredis)

# `plan`.
add_library(slotwise_sizing STATIC
  plan.cpp
  sizing/fleet.cpp
  sizing/footprint.cpp
  sizing/prices.cpp
  sizing/sample.cpp)
slotwise_target(slotwise_sizing)
target_link_libraries(slotwise_sizing PUBLIC slotwise_subcommands)

# `top` and `doctor`.
add_library(slotwise_watch STATIC
  doctor.cpp
  doctor/certificate_check.cpp
  doctor/load_checks.cpp
  doctor/shape_checks.cpp
  doctor/wording.cpp
  survey/slot_load.cpp
  survey/slow_log.cpp
  survey/survey.cpp
  top.cpp
  top/overview.cpp
  top/overview_json.cpp
  top/overview_text.cpp
  top/screen.cpp)
slotwise_target(slotwise_watch)
set_target_properties(slotwise_watch PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(slotwise_watch PUBLIC slotwise_subcommands PRIVATE OpenSSL::SSL)

# `import`, `backup` and `restore`.
add_library(slotwise_transfer STATIC
  backup.cpp
  import.cpp
  restore.cpp
  transfer/backup_format.cpp
  transfer/backup_reader.cpp
  transfer/backup_writer.cpp
  transfer/checkpoint.cpp
  transfer/database.cpp
  transfer/digest.cpp
  transfer/file_bytes.cpp
  transfer/large_values.cpp
  transfer/ledger.cpp
  transfer/live_origin.cpp
  transfer/preflight.cpp
  transfer/reader.cpp
  transfer/record.cpp
  transfer/report.cpp
  transfer/runner.cpp
  transfer/stream_reader.cpp
  transfer/value_builder.cpp
  transfer/verification.cpp
  transfer/writer.cpp)
slotwise_target(slotwise_transfer)
set_target_properties(slotwise_transfer PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(slotwise_transfer PUBLIC slotwise_subcommands PRIVATE PkgConfig::xxhash)

add_executable(slotwise
  command_line.cpp
  command_line/client_flags.cpp
  command_line/cluster_flags.cpp
  command_line/drill_flags.cpp
  command_line/plan_flags.cpp
  command_line/transfer_flags.cpp
  command_line/watch_flags.cpp
  main.cpp)
slotwise_target(slotwise)
target_link_libraries(slotwise
  PRIVATE slotwise_sizing slotwise_subcommands slotwise_transfer slotwise_watch CLI11::CLI11)
