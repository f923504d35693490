find_package(fmt REQUIRED)

slotwise_server_layer(commands
  arguments.cpp
  client.cpp
  client_filter.cpp
  connection.cpp
  expiry.cpp
  glob.cpp
  hashes.cpp
  key_walk.cpp
  keys.cpp
  keyspace.cpp
  lcs.cpp
  numbers.cpp
  registry.cpp
  scan_options.cpp
  string_options.cpp
  strings.cpp
)
target_link_libraries(slotwise_server_commands PUBLIC slotwise_server_values slotwise_server_node
  PRIVATE fmt::fmt)
