pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

slotwise_server_layer(values
  any_value.cpp
  bitmap.cpp
  blob.cpp
  hash_value.cpp
  hyperloglog.cpp
  list_value.cpp
  page_pool.cpp
  page_tree.cpp
  page_tree_fill.cpp
  page_tree_ranks.cpp
  paged_hash.cpp
  paged_list.cpp
  paged_sorted_set.cpp
  sorted_set_value.cpp
  stream_groups.cpp
  stream_pages.cpp
  stream_table.cpp
  stream_value.cpp
  string_value.cpp
  tree_node.cpp)
target_link_libraries(slotwise_server_values
  PUBLIC slotwise_server_storage
  PRIVATE PkgConfig::sodium)
