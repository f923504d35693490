// A map from digests to small entries that wastes few bytes and never stops to rehash.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "server/storage/record_format.hpp"
#include "server/storage/warming.hpp"

namespace slotwise::storage {

/// Extendible hashing over sorted arrays that grow a few entries at a time, so that the table is
/// always about 95% full. Digests are uniform, which makes a place in an array easy to guess. Being
/// sorted, the table can be walked from any digest, whatever has happened to it in between.
///
/// An `Entry` has the members `high` and `low` of a `record_id`. Any change moves entries.
template <class Entry>
class digest_table {
public:
  digest_table() = default;
  digest_table(const digest_table&) = delete;
  digest_table& operator=(const digest_table&) = delete;
  ~digest_table() { clear(); }

  std::size_t size() const noexcept { return size_; }
  std::size_t memory_bytes() const noexcept {
    return leaf_bytes_ + directory_.capacity() * sizeof(void*);
  }

  Entry* find(record_id id) const noexcept {
    if (size_ == 0) return nullptr;
    leaf& node = *directory_[place_of(id.high)];
    // A guess from the average size, so that this cache miss overlaps with the one for the true
    // size.
    __builtin_prefetch(node.begin() + ((((id.high << depth_) >> 32U) * (size_ >> depth_)) >> 32U));
    Entry* const at = node.lower_bound(id);
    return at != node.end() && id_of(*at) == id ? at : nullptr;
  }

  /// Starts one of the loads that `find` makes: 0, 1 or 2. Each needs what the one before fetched.
  void warm(record_id id, unsigned link) const noexcept {
    if (size_ == 0) return;
    leaf* const* const place = &directory_[place_of(id.high)];
    if (link == 0) return warm_line(place);
    if (link == 1) return warm_line(*place);
    const Entry* const likely = (*place)->guess(id);
    for (const int line : {0, -1, 1, -2, 2}) warm_line(likely, line * cache_line_bytes);
  }

  /// Its digest must not be there.
  void insert(const Entry& added) {
    if (directory_.empty()) directory_.push_back(new_leaf(0, 0, {}));
    if (directory_[place_of(added.high)]->size >= max_leaf) split(added.high);
    leaf* node = directory_[place_of(added.high)];
    if (node->size == node->capacity) node = resize(added.high, node->size + step);
    Entry* const at = node->lower_bound(id_of(added));
    std::copy_backward(at, node->end(), node->end() + 1);
    *at = added;
    ++node->size;
    ++size_;
  }

  /// `found` is from `find`.
  void erase(Entry* found) {
    const std::uint64_t high = found->high;
    leaf& node = *directory_[place_of(high)];
    std::copy(found + 1, node.end(), found);
    --node.size;
    if (--size_ == 0) return clear();
    if (node.capacity - node.size >= 2 * step) resize(high, node.size + step);
    while (merge(high)) {
    }
  }

  /// Some entries, in order: all whose `high` is from `from` to `last`.
  struct stretch {
    std::span<Entry> entries;
    std::uint64_t last = UINT64_MAX;
  };
  stretch stretch_from(std::uint64_t from) const noexcept {
    if (size_ == 0) return {};
    leaf& node = *directory_[place_of(from)];
    return {{node.lower_bound({from, 0}), node.end()}, from | (UINT64_MAX >> node.depth)};
  }

  /// Calls `visit` for the entries from `from` on, in order, until it returns false.
  template <class Visit>
  void walk(std::uint64_t from, Visit visit) const {
    for (;;) {
      const stretch part = stretch_from(from);
      for (Entry& each : part.entries) {
        if (!visit(each)) return;
      }
      if (part.last == UINT64_MAX) return;
      from = part.last + 1;
    }
  }

  /// Frees the last array after showing it to `visit`. Nothing but `drain` may follow. False once
  /// all are gone.
  template <class Visit>
  bool drain(Visit visit) {
    if (directory_.empty()) return false;
    leaf* const node = directory_.back();
    std::for_each(node->begin(), node->end(), visit);
    directory_.resize(directory_.size() - places(*node));
    release(node);
    return true;
  }

  void clear() noexcept {
    while (drain([](const Entry&) {})) {
    }
    directory_ = std::vector<leaf*>();
    depth_ = 0;
    size_ = 0;
  }

private:
  static_assert(std::is_trivially_copyable_v<Entry>);
  static constexpr std::uint32_t max_leaf = 128;
  static constexpr std::uint32_t step = 4;

  static record_id id_of(const Entry& of) noexcept { return {of.high, of.low}; }

  // Its entries follow it, and share their first `depth` bits.
  struct alignas(Entry) leaf {
    std::uint32_t size;
    std::uint32_t capacity : 26;
    std::uint32_t depth : 6;

    Entry* begin() noexcept { return reinterpret_cast<Entry*>(this + 1); }
    Entry* end() noexcept { return begin() + size; }

    Entry* guess(record_id id) noexcept {
      return begin() + ((((id.high << depth) >> 32U) * size) >> 32U);
    }

    Entry* lower_bound(record_id id) noexcept {
      Entry* at = guess(id);
      while (at != begin() && id_of(at[-1]) >= id) --at;
      while (at != end() && id_of(*at) < id) ++at;
      return at;
    }
  };

  static std::size_t bytes_for(std::uint32_t capacity) noexcept {
    return sizeof(leaf) + capacity * sizeof(Entry);
  }
  std::size_t place_of(std::uint64_t high) const noexcept { return (high >> 1U) >> (63 - depth_); }
  std::size_t places(const leaf& node) const noexcept {
    return std::size_t{1} << (depth_ - node.depth);
  }

  leaf* reallocate(leaf* old, std::uint32_t capacity) {
    const std::size_t old_bytes = old != nullptr ? bytes_for(old->capacity) : 0;
    auto* const node = static_cast<leaf*>(std::realloc(old, bytes_for(capacity)));
    if (node == nullptr) throw std::bad_alloc();
    node->capacity = capacity & 0x3ffffffU;
    leaf_bytes_ += bytes_for(capacity) - old_bytes;
    return node;
  }

  leaf* new_leaf(unsigned depth, std::size_t room, std::span<Entry> entries) {
    const auto size = static_cast<std::uint32_t>(entries.size());
    leaf* const node =
        reallocate(nullptr, (size + static_cast<std::uint32_t>(room)) / step * step + step);
    node->size = size;
    node->depth = depth & 0x3fU;
    std::copy(entries.begin(), entries.end(), node->begin());
    return node;
  }

  void release(leaf* node) noexcept {
    leaf_bytes_ -= bytes_for(node->capacity);
    std::free(node);
  }

  // Points all the places of the leaf for `high` at `node`.
  leaf* install(std::uint64_t high, leaf* node) noexcept {
    const std::size_t count = places(*node);
    std::fill_n(directory_.data() + (place_of(high) & ~(count - 1)), count, node);
    return node;
  }

  leaf* resize(std::uint64_t high, std::uint32_t capacity) {
    return install(high, reallocate(directory_[place_of(high)], capacity));
  }

  void split(std::uint64_t high) {
    leaf* const node = directory_[place_of(high)];
    if (node->depth == depth_) {
      if (directory_.size() > size_) return;  // Only forged digests are so uneven.
      std::vector<leaf*> doubled(directory_.size() * 2);
      for (std::size_t i = 0; i < doubled.size(); ++i) doubled[i] = directory_[i / 2];
      directory_ = std::move(doubled);
      ++depth_;
    }
    const std::uint64_t bit = std::uint64_t{1} << (63U - node->depth);
    Entry* const middle = std::partition_point(
        node->begin(), node->end(), [bit](const Entry& each) { return (each.high & bit) == 0; });
    install(high & ~bit, new_leaf(node->depth + 1U, 0, {node->begin(), middle}));
    install(high | bit, new_leaf(node->depth + 1U, 0, {middle, node->end()}));
    release(node);
  }

  bool merge(std::uint64_t high) {
    const leaf& node = *directory_[place_of(high)];
    if (node.depth == 0 || node.size > max_leaf / 4) return false;
    const std::uint64_t bit = std::uint64_t{1} << (64U - node.depth);
    leaf* const lower = directory_[place_of(high & ~bit)];
    leaf* const upper = directory_[place_of(high | bit)];
    if (lower->depth != upper->depth || lower->size + upper->size > max_leaf / 2) return false;
    leaf* const both = new_leaf(lower->depth - 1U, upper->size, {lower->begin(), lower->end()});
    std::copy(upper->begin(), upper->end(), both->end());
    both->size += upper->size;
    release(lower);
    release(upper);
    install(high, both);
    return true;
  }

  std::vector<leaf*> directory_;  // By the first `depth_` bits.
  std::size_t size_ = 0;
  std::size_t leaf_bytes_ = 0;
  unsigned depth_ = 0;
};

}  // namespace slotwise::storage
