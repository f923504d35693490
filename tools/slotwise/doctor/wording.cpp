// Phrases that the findings share.
#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "doctor/checks.hpp"

namespace slotwise::program::doctor {

std::string introduce(const surveyed_node& node) {
  return fmt::format("{}, {} of shard {},", node.name(),
                     node.role == node_role::primary ? "the primary" : "a replica", node.shard);
}

std::string some_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 4);
  std::string text = fmt::format("{}", fmt::join(std::span(names).first(shown), ", "));
  if (shown == names.size()) return text;
  return fmt::format("{} and {} more", text, names.size() - shown);
}

}  // namespace slotwise::program::doctor
