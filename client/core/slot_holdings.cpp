// Reading CLUSTER NODES, which alone tells of migrations that are under way.
#include "core/slot_holdings.hpp"

#include <span>
#include <vector>

#include <slotwise/proto/text.hpp>

#include "api/text_pieces.hpp"

namespace slotwise::core {
namespace {

// A line is: id, ip:port@bus, flags, primary, ping, pong, epoch, link, and then the slots.
constexpr std::size_t address_field = 1;
constexpr std::size_t epoch_field = 6;
constexpr std::size_t first_slot_field = 8;

using node_line = std::vector<std::string_view>;

// Only the few lines that matter are taken apart: a large cluster has a thousand.
node_line first_line(std::string_view text, const auto& wanted) {
  for (const std::string_view line : detail::split(text, '\n')) {
    if (!wanted(line)) continue;
    if (node_line fields = detail::split(line, ' '); fields.size() >= first_slot_field)
      return fields;
  }
  return {};
}

// `mark` is [SLOT->-TARGET] or [SLOT-<-SOURCE].
bool add_migration(slot_holdings& holdings, std::string_view mark, std::string_view text) {
  const std::size_t arrow = mark.find('-');
  if (arrow == std::string_view::npos || mark.size() < arrow + 5) return false;
  const auto slot = proto::parse_number<std::size_t>(mark.substr(1, arrow - 1));
  if (!slot || *slot >= slot_count) return false;
  const std::string partner(mark.substr(arrow + 3, mark.size() - arrow - 4));
  const node_line described =
      first_line(text, [&](auto line) { return line.starts_with(partner); });
  if (mark[arrow + 1] == '<') {
    if (!described.empty()) holdings.importing.emplace(*slot, described[epoch_field]);
    return true;
  }
  holdings.exporting.emplace(*slot, partner);
  if (described.empty()) return true;
  const std::string_view endpoint = described[address_field];
  const auto where = address::parse(endpoint.substr(0, endpoint.find('@')));
  if (where && !where->host.empty()) holdings.targets.emplace(partner, *where);
  return true;
}

}  // namespace

bool add_slot_run(slot_set& slots, std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = proto::parse_number<std::size_t>(text.substr(0, dash));
  const auto last = proto::parse_number<std::size_t>(text.substr(dash + 1));  // npos + 1 is 0.
  if (!first || !last || *first > *last || *last >= slot_count) return false;
  slots |= slot_set().set() >> (slot_count - 1 - (*last - *first)) << *first;
  return true;
}

std::optional<slot_holdings> slot_holdings::parse(std::string_view cluster_nodes) {
  const node_line own =
      first_line(cluster_nodes, [](auto line) { return line.find(" myself") != line.npos; });
  if (own.empty()) return std::nullopt;
  slot_holdings holdings{.id = std::string(own[0]), .epoch = std::string(own[epoch_field])};
  for (const std::string_view word : std::span(own).subspan(first_slot_field)) {
    const bool understood = word.starts_with('[') ? add_migration(holdings, word, cluster_nodes)
                                                  : add_slot_run(holdings.owned, word);
    if (!understood) return std::nullopt;
  }
  return holdings;
}

}  // namespace slotwise::core
