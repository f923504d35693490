// The first byte of a payload.
#pragma once

#include <cstdint>

namespace slotwise::dump {

enum class type_code : std::uint8_t {
  string = 0,
  list = 1,
  set = 2,
  sorted_set_with_text_scores = 3,
  hash = 4,
  sorted_set = 5,
  early_module = 6,
  module_value = 7,
  hash_zipmap = 9,
  list_ziplist = 10,
  set_intset = 11,
  sorted_set_ziplist = 12,
  hash_ziplist = 13,
  list_of_ziplists = 14,
  stream = 15,
  hash_listpack = 16,
  sorted_set_listpack = 17,
  list_of_listpacks = 18,
  stream_with_counters = 19,
  set_listpack = 20,
  stream_with_active_times = 21,

  // Valkey and Redis number what came later each in their own way. Only this one means the same.
  hash_with_expiry = 22,

  early_hash_listpack_with_expiry = 23,
  hash_with_relative_expiry = 24,
  hash_listpack_with_expiry = 25,
  stream_with_producers = 26,
  stream_with_releases = 27,
  array = 28,
};

}  // namespace slotwise::dump
