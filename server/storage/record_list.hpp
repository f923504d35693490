// A few things, or very many, in the order of their arrival and found by record id.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

#include "server/storage/bytes.hpp"
#include "server/storage/record_format.hpp"

namespace slotwise::storage {

/// An `Item` has a function `id()`. Nearly every command has one or two, and then nothing is hashed
/// or allocated.
template <class Item>
class record_list {
public:
  std::vector<Item>& items() noexcept { return items_; }

  /// The last that was added with this id.
  Item* find(record_id id) noexcept {
    if (items_.size() <= few) {
      for (std::size_t at = items_.size(); at-- > 0;) {
        if (items_[at].id() == id) return &items_[at];
      }
      return nullptr;
    }
    const auto found = places_.find(id);
    return found == places_.end() ? nullptr : &items_[found->second];
  }

  Item& add(Item item) {
    items_.push_back(std::move(item));
    if (items_.size() > few) {
      for (std::size_t at = places_.empty() ? 0 : items_.size() - 1; at < items_.size(); ++at) {
        places_[items_[at].id()] = at;
      }
    }
    return items_.back();
  }

  void clear() noexcept {
    items_.clear();
    if (places_.empty()) return;
    items_ = std::vector<Item>();
    places_ = place_map();
  }

private:
  static constexpr std::size_t few = 16;

  struct hash {
    std::size_t operator()(record_id id) const noexcept { return scramble(id.high) + id.low; }
  };
  using place_map = std::unordered_map<record_id, std::size_t, hash>;

  std::vector<Item> items_;
  place_map places_;
};

}  // namespace slotwise::storage
