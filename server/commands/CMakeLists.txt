find_package(fmt REQUIRED)

slotwise_server_layer(commands
  arguments.cpp
  blocking.cpp
  client.cpp
  client_filter.cpp
  cluster.cpp
  collections.cpp
  command_notes.cpp
  config.cpp
  connection.cpp
  expiry.cpp
  fault.cpp
  functions.cpp
  glob.cpp
  hashes.cpp
  inert_settings.cpp
  info.cpp
  info_replication.cpp
  introspection.cpp
  key_walk.cpp
  keys.cpp
  keyspace.cpp
  lcs.cpp
  notes/hashes.cpp
  notes/keys.cpp
  notes/node.cpp
  notes/strings.cpp
  numbers.cpp
  process.cpp
  random_picks.cpp
  registry.cpp
  repl.cpp
  roles.cpp
  scan_options.cpp
  slot_stats.cpp
  slowlog.cpp
  string_options.cpp
  strings.cpp
  usage.cpp
)
target_link_libraries(slotwise_server_commands PUBLIC slotwise_server_values slotwise_server_node
  PRIVATE fmt::fmt)
