// Reading CLUSTER SLOT-STATS.
#include "survey/slot_stats.hpp"

#include <string_view>

namespace slotwise::program {

command<std::vector<slot_figures>> slot_stats_question() {
  return cmd::call<std::vector<slot_figures>>("CLUSTER", "SLOT-STATS", "SLOTSRANGE", 0,
                                              slot_count - 1);
}

}  // namespace slotwise::program

bool slotwise::decoder<slotwise::program::slot_figures>::decode(resp::view from,
                                                                program::slot_figures& to) {
  if (from.size() != 2 || static_cast<std::uint64_t>(from[0].integer()) >= slot_count) return false;
  to.slot = static_cast<hash_slot>(from[0].integer());
  const resp::view figures = from[1];
  auto element = figures.begin();
  for (std::size_t left = figures.size() / 2; left > 0; --left) {
    const std::string_view name = (*element++).text();
    const auto value = static_cast<std::uint64_t>((*element++).integer());
    if (name == "key-count") to.keys = value;
    if (name == "stored-bytes" || name == "memory-bytes") to.bytes = value;
    if (name == "cpu-usec") to.cpu_usec = value;
    if (name.starts_with("network-bytes-")) to.network_bytes = to.network_bytes.value_or(0) + value;
  }
  return true;
}
