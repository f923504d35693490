// Comparing and extending the histories of a stream.
#include "server/replication/lineage.hpp"

#include <algorithm>

namespace slotwise::replication {
namespace {

/// More than one, if `offset` is where histories meet.
std::vector<history_id> histories_at(const lineage& line, std::uint64_t offset) {
  std::vector<history_id> found;
  const std::vector<history>& all = line.histories;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const bool reaches = index + 1 == all.size() || offset <= all[index + 1].start;
    if (all[index].start <= offset && reaches) found.push_back(all[index].id);
  }
  return found;
}

}  // namespace

lineage lineage::up_to(std::uint64_t offset) const {
  lineage entered = *this;
  while (entered.histories.size() > 1 && entered.histories.back().start > offset) {
    entered.histories.pop_back();
  }
  return entered;
}

void lineage::extend(history next) {
  *this = up_to(next.start);
  // Whoever knows a history in which nothing was written also knows the one before.
  if (histories.size() > 1 && histories.back().start == next.start) histories.pop_back();
  if (histories.size() == max_histories) histories.erase(histories.begin());
  histories.push_back(next);
}

bool lineage::includes(std::uint64_t end, const lineage& other, std::uint64_t offset) const {
  const std::vector<history_id> ours = histories_at(*this, offset);
  return offset <= end &&
         std::ranges::find_first_of(ours, histories_at(other, offset)) != ours.end();
}

}  // namespace slotwise::replication
