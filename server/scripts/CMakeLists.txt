find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.1 lua5.1-cjson lua5.1-bitop)

slotwise_server_layer(scripts
  conversion.cpp
  eval.cpp
  guesses.cpp
  interpreter.cpp
  json_guards.cpp
  library_guards.cpp
  read_only.cpp
  script_command.cpp
  script_run.cpp
  server_api.cpp
  source.cpp
  table_guards.cpp)
target_link_libraries(slotwise_server_scripts PUBLIC slotwise_server_commands
  PRIVATE OpenSSL::Crypto PkgConfig::lua)

# Scripts call commands, and the registry of commands lists EVAL.
target_link_libraries(slotwise_server_commands PRIVATE slotwise_server_scripts)
