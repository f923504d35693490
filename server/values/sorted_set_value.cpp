// A packed sorted set is its elements in order: each a score, and a member after its size.
#include "server/values/sorted_set_value.hpp"

#include <algorithm>

#include "server/values/encoding.hpp"

namespace slotwise::values {

sorted_set_value::sorted_set_value(storage::transaction& data,
                                   const std::optional<storage::record>& stored)
    : data_(data) {
  if (!stored) return;
  info_ = stored->info;
  decoder in(stored->value);
  if (info_.object != storage::object_id::none) {
    paged_.emplace(data, info_.object, in);
    return;
  }
  while (!in.rest().empty()) packed_.push_back({take_score(in), in.sized()});
  if (!in.intact() || packed_.empty() || !std::ranges::is_sorted(packed_)) {
    packed_.clear();
    data.fail_as_unreadable();
  }
}

std::vector<sorted_set_value::packed_element>::const_iterator sorted_set_value::find_packed(
    std::string_view member) const noexcept {
  return std::ranges::find(packed_, member, &packed_element::second);
}

std::optional<double> sorted_set_value::score_of(std::string_view member) const {
  if (paged_) return paged_->score_of(member);
  const auto found = find_packed(member);
  if (found == packed_.end()) return std::nullopt;
  return found->first;
}

std::uint64_t sorted_set_value::count_below(double score, std::string_view member) const {
  if (paged_) return std::min(paged_->count_below(score, member).value_or(0), size());
  return std::ranges::lower_bound(packed_, packed_element(score, member)) - packed_.begin();
}

std::uint64_t sorted_set_value::count_below(std::string_view member) const {
  if (paged_) return std::min(paged_->count_below(member).value_or(0), size());
  const auto reaches = [member](const packed_element& each) { return each.second >= member; };
  return std::ranges::find_if(packed_, reaches) - packed_.begin();
}

void sorted_set_value::visit(std::uint64_t first, std::uint64_t count,
                             const scored_visitor& visitor) const {
  if (paged_) return paged_->visit(first, count, visitor);
  for (std::uint64_t rank = first; rank < size() && rank - first < count; ++rank) {
    visitor({blob(packed_[rank].second), packed_[rank].first});
  }
}

std::uint64_t sorted_set_value::scan(std::uint64_t cursor, std::uint64_t count,
                                     const scored_visitor& visitor) const {
  if (paged_) return paged_->scan(cursor, count, visitor);
  visit_all(visitor);
  return 0;
}

bool sorted_set_value::set(std::string_view member, double score) {
  changed_ = true;
  if (paged_) return paged_->set(member, score);
  const bool is_new = !erase(member);
  if (packed_.size() >= max_packed_members || member.size() > storage::max_piece_bytes) {
    move_to_pages();
    paged_->set(member, score);
  } else {
    const packed_element element(score == 0 ? 0 : score, added_.emplace_front(member));
    packed_.insert(std::ranges::lower_bound(packed_, element), element);
  }
  return is_new;
}

void sorted_set_value::fill(std::span<const std::string_view> members,
                            std::span<const double> scores) {
  changed_ = true;
  if (members.size() <= max_packed_members) {
    for (std::size_t at = 0; at < members.size(); ++at) set(members[at], scores[at]);
    return;
  }
  move_to_pages();
  paged_->fill(members, scores);
}

bool sorted_set_value::erase(std::string_view member) {
  if (paged_) {
    if (!paged_->erase(member)) return false;
  } else {
    const auto found = find_packed(member);
    if (found == packed_.end()) return false;
    packed_.erase(found);
  }
  changed_ = true;
  return true;
}

void sorted_set_value::erase_ranks(std::uint64_t first, std::uint64_t count) {
  if (count == 0) return;
  changed_ = true;
  if (!paged_) {
    const auto from = packed_.begin() + static_cast<std::ptrdiff_t>(first);
    packed_.erase(from, from + static_cast<std::ptrdiff_t>(count));
  } else if (count < size()) {
    paged_->erase_ranks(first, count);
  } else {
    paged_.reset();  // Its pages go with its object, unread.
    info_.object = storage::object_id::none;
  }
}

void sorted_set_value::move_to_pages() {
  paged_.emplace(data_);
  info_.object = paged_->object();
  for (const auto& [score, member] : std::exchange(packed_, {})) paged_->set(member, score);
}

void sorted_set_value::save(std::string_view key) {
  if (!changed_ || data_.incomplete()) return;
  if (size() == 0) {
    data_.erase(key);
    return;
  }
  std::string bytes;
  for (const auto& [score, member] : packed_) {
    append_score(bytes, score);
    append_sized(bytes, member);
  }
  if (bytes.size() > storage::max_piece_bytes) move_to_pages();
  data_.put(key, info_, paged_ ? paged_->save() : bytes);
}

}  // namespace slotwise::values
