// Deleted slots and objects, whose space and memory are given back a little at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "server/storage/segment_pool.hpp"
#include "server/storage/slot_index.hpp"

namespace slotwise::storage {

class graveyard {
public:
  graveyard(segment_pool& pool, const segment_format& format, std::size_t worker) noexcept
      : pool_(pool), format_(format), worker_(worker) {}

  void bury(std::unique_ptr<slot_index> slot);
  void bury(std::vector<page_entry> pages);

  bool empty() const noexcept { return graves_.empty(); }

  /// Takes some thousand records off their segments' accounts.
  void reap_some();

  /// A segment may be freed only when the graves that were there as it was emptied are gone.
  std::uint64_t buried() const noexcept { return reaped_ + graves_.size(); }
  std::uint64_t reaped() const noexcept { return reaped_; }

private:
  struct grave {
    std::unique_ptr<slot_index> slot;
    std::vector<page_entry> pages;
  };

  void dig(grave added);
  std::size_t reap_from(grave& oldest);

  segment_pool& pool_;
  const segment_format& format_;
  std::size_t worker_;
  std::deque<grave> graves_;
  std::uint64_t reaped_ = 0;
};

}  // namespace slotwise::storage
