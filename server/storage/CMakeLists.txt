pkg_check_modules(sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

slotwise_server_layer(storage
  admission.cpp
  bytes.cpp
  change_format.cpp
  changes.cpp
  check.cpp
  cleaner.cpp
  commit.cpp
  devices.cpp
  expiry_sweep.cpp
  fetch.cpp
  frame_scan.cpp
  graveyard.cpp
  growth.cpp
  inventory.cpp
  key_index.cpp
  key_listener.cpp
  loader.cpp
  log_writer.cpp
  note.cpp
  open_segment.cpp
  partition.cpp
  record_cache.cpp
  record_format.cpp
  record_reader.cpp
  recovery.cpp
  scan.cpp
  segment_format.cpp
  segment_io.cpp
  segment_policy.cpp
  segment_pool.cpp
  stats.cpp
  store.cpp
  superblock.cpp
  transaction.cpp
  working_set.cpp)
target_link_libraries(slotwise_server_storage
  PUBLIC Threads::Threads PRIVATE PkgConfig::sodium PkgConfig::xxhash)
