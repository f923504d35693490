// In the tree of the order, a key is a score and a member, and needs no payload. A member that is
// too long for that has only its start in the key, and all of itself in the payload. Those with one
// score and one start then share a key: they lie side by side in their true order, and are found by
// bisecting their ranks.
#include "server/values/paged_sorted_set.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

namespace slotwise::values {
namespace {

constexpr std::size_t score_bytes = 8;
constexpr std::uint64_t score_sign = std::uint64_t{1} << 63U;
constexpr std::size_t max_member_in_key = 255 - score_bytes - 1;

// What ends the key of a long member, and the keys just below and above it, which no entry has.
enum class long_mark : char { below = 0, entry = 1, above = 2 };

bool is_long_member(std::string_view member) noexcept { return member.size() > max_member_in_key; }

std::string order_key(double score, std::string_view member, long_mark mark = long_mark::entry) {
  std::string key;
  append_score(key, score);
  key.append(member.substr(0, max_member_in_key));
  if (is_long_member(member)) key.push_back(static_cast<char>(mark));
  return key;
}

}  // namespace

void append_score(std::string& out, double score) {
  const auto bits = std::bit_cast<std::uint64_t>(score);
  append_big_endian(out, score < 0 ? ~bits : bits | score_sign, score_bytes);
}

double take_score(decoder& in) noexcept {
  const std::uint64_t ordered = __builtin_bswap64(in.fixed<std::uint64_t>());
  const auto score = std::bit_cast<double>(ordered >= score_sign ? ordered - score_sign : ~ordered);
  if (!std::isnan(score)) return score;
  in.fail();
  return 0;
}

paged_sorted_set::paged_sorted_set(storage::transaction& data)
    : data_(data), scores_(data), order_(scores_.pages()) {}

// The root is that of the hash, and then the part of the other tree.
paged_sorted_set::paged_sorted_set(storage::transaction& data, storage::object_id object,
                                   decoder root)
    : data_(data),
      scores_(data, object, decoder(root.bytes(root.rest().size() - subtree::encoded_bytes))),
      order_(scores_.pages(), root) {
  if (order_.size() != scores_.size()) data.fail_as_unreadable();
}

std::string paged_sorted_set::save() {
  if (order_.size() != scores_.size()) data_.fail_as_unreadable();
  std::string root = scores_.save();
  order_.save(root);
  return root;
}

double paged_sorted_set::decode_score(const blob& value) const {
  std::string unused;
  decoder in(value.size() == score_bytes ? value.view(unused) : std::string_view());
  const double score = take_score(in);
  if (!in.finished()) data_.fail_as_unreadable();
  return score;
}

scored_member paged_sorted_set::decode(tree_cell entry) const {
  decoder key(entry.key);
  decoder payload(entry.payload);
  const double score = take_score(key);
  const blob member =
      is_long_member(key.rest()) ? blob::decode(scores_.pages(), payload) : blob(key.rest());
  if (!key.intact() || !payload.finished()) data_.fail_as_unreadable();
  return {member, score};
}

std::optional<double> paged_sorted_set::score_of(std::string_view member) const {
  const auto value = scores_.find(member);
  if (!value) return std::nullopt;
  return decode_score(*value);
}

void paged_sorted_set::visit(std::uint64_t first, std::uint64_t count,
                             const scored_visitor& visitor) const {
  order_.visit(first, count, [&](tree_cell entry) { visitor(decode(entry)); });
}

std::uint64_t paged_sorted_set::scan(std::uint64_t cursor, std::uint64_t count,
                                     const scored_visitor& visitor) const {
  return scores_.scan(cursor, count, [&](const hash_field& field) {
    visitor({field.name, decode_score(field.value)});
  });
}

std::optional<scored_member> paged_sorted_set::at(std::uint64_t rank) const {
  std::optional<scored_member> found;
  visit(rank, 1, [&](const scored_member& element) { found = element; });
  return found;
}

// The first of these ranks whose member is not below `member`.
std::optional<std::uint64_t> paged_sorted_set::bisect(std::uint64_t first, std::uint64_t end,
                                                      std::string_view member) const {
  std::string joined;
  while (first < end) {
    const std::uint64_t middle = first + (end - first) / 2;
    const auto probe = at(middle);
    if (!probe || !probe->member.load()) return std::nullopt;
    if (probe->member.view(joined) < member) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

std::optional<paged_sorted_set::place_in_run> paged_sorted_set::place_of_long(
    double score, std::string_view member) const {
  const auto first = order_.rank_of(order_key(score, member, long_mark::below));
  const auto end = order_.rank_of(order_key(score, member, long_mark::above));
  const auto rank = first && end ? bisect(*first, *end, member) : std::nullopt;
  if (!rank) return std::nullopt;
  return place_in_run{*first, *rank, *end};
}

std::optional<std::uint64_t> paged_sorted_set::count_below(double score,
                                                           std::string_view member) const {
  if (!is_long_member(member)) return order_.rank_of(order_key(score, member));
  const auto place = place_of_long(score, member);
  if (!place) return std::nullopt;
  return place->rank;
}

std::optional<std::uint64_t> paged_sorted_set::count_below(std::string_view member) const {
  const auto lowest = at(0);
  const auto highest = at(size() - 1);
  if (!lowest || !highest) return std::nullopt;
  if (lowest->score == highest->score) return count_below(lowest->score, member);
  return bisect(0, size(), member);
}

void paged_sorted_set::enter(double score, std::string_view member) {
  const std::string key = order_key(score, member);
  if (!is_long_member(member)) return order_.put({key, {}});

  const auto place = place_of_long(score, member);
  if (!place) return;
  std::string payload;
  blob::encode(scores_.pages(), member, payload);
  if (place->first == place->end) return order_.put({key, payload});
  // Only a leaf that holds this key is sure to be a right one for it. So a new last member takes
  // the cell of the old one, which goes in anew before it.
  std::uint64_t rank = place->rank;
  if (rank == place->end) {
    std::string displaced;
    order_.visit(--rank, 1, [&](tree_cell entry) { displaced = entry.payload; });
    order_.replace_at(rank, {key, std::exchange(payload, std::move(displaced))});
  }
  const tree_cell entry{key, payload};
  order_.insert_at(rank, {&entry, 1});
}

void paged_sorted_set::leave(double score, std::string_view member) {
  if (!is_long_member(member)) return order_.erase(order_key(score, member));
  const auto place = place_of_long(score, member);
  const auto found = place && place->rank < place->end ? at(place->rank) : std::nullopt;
  if (!found) return;
  found->member.release(scores_.pages());
  order_.erase_ranks(place->rank, 1);
}

bool paged_sorted_set::set(std::string_view member, double score) {
  const auto old = score_of(member);
  if (old) leave(*old, member);
  enter(score, member);
  std::string value;
  append_score(value, score);
  return scores_.set(member, value);
}

void paged_sorted_set::fill(std::span<const std::string_view> members,
                            std::span<const double> scores) {
  std::string payload;
  scores_.fill(members.size(), [&](std::size_t index) {
    payload.clear();
    append_score(payload, scores[index]);
    return std::pair(members[index], std::string_view(payload));
  });

  std::vector<std::pair<double, std::string_view>> sorted(members.size());
  for (std::size_t at = 0; at < sorted.size(); ++at) sorted[at] = {scores[at], members[at]};
  std::ranges::sort(sorted);
  std::string key;
  order_.fill(sorted.size(), [&](std::uint64_t rank) {
    const auto [score, member] = sorted[rank];
    key = order_key(score, member);
    payload.clear();
    if (is_long_member(member)) blob::encode(scores_.pages(), member, payload);
    return tree_cell{key, payload};
  });
}

bool paged_sorted_set::erase(std::string_view member) {
  const auto old = score_of(member);
  if (!old) return false;
  leave(*old, member);
  return scores_.erase(member);
}

void paged_sorted_set::erase_ranks(std::uint64_t first, std::uint64_t count) {
  std::vector<scored_member> leaving;
  visit(first, count, [&](const scored_member& element) {
    element.member.load();
    leaving.push_back(element);
  });
  if (data_.incomplete()) return;
  // Once a page is missed no long member can be read, so all are read first.
  std::vector<std::string> members(leaving.size());
  for (std::size_t i = 0; i < leaving.size(); ++i) leaving[i].member.append_to(members[i]);
  for (const std::string& member : members) scores_.erase(member);
  for (const scored_member& element : leaving) element.member.release(scores_.pages());
  order_.erase_ranks(first, count);
}

}  // namespace slotwise::values
