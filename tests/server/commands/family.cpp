// Lists the families.
#include "server/commands/family.hpp"

namespace slotwise::test {

std::span<const family* const> all_families() {
  static const std::vector<const family*> all = {
      &string_family(), &bitmap_family(), &hyperloglog_family(), &dump_family(),
      &stream_family(), &hash_family(),   &list_family(),        &set_family(),
      &key_family(),    &script_family(), &sorted_set_family(),  &geo_family(),
  };
  return all;
}

}  // namespace slotwise::test
