// Phrases that the findings share.
#include <algorithm>

#include <fmt/core.h>

#include "doctor/checks.hpp"

namespace slotwise::program::doctor {

std::string introduce(const surveyed_node& node) {
  return fmt::format("{}, {} of shard {},", node.name(),
                     node.role == node_role::primary ? "the primary" : "a replica", node.shard);
}

std::string some_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 4);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + names[i];
  return shown == names.size() ? text : fmt::format("{} and {} more", text, names.size() - shown);
}

}  // namespace slotwise::program::doctor
