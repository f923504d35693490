// The bodies of records that were read lately, within a limit in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "server/storage/digest_table.hpp"

namespace slotwise::storage {

/// A record's body in memory, with what the cache needs to hold it, in one allocation.
class loaded_body {
public:
  struct release {
    void operator()(loaded_body* body) const noexcept { ::operator delete(body); }
  };
  using pointer = std::unique_ptr<loaded_body, release>;

  static pointer copy_of(record_id id, std::string_view bytes);

  std::string_view bytes() const noexcept {
    return {reinterpret_cast<const char*>(this + 1), size_};
  }

private:
  friend class record_cache;
  loaded_body() = default;

  loaded_body* newer_ = nullptr;
  loaded_body* older_ = nullptr;
  record_id id_;
  std::uint32_t size_ = 0;
  bool visited_ = false;
};

/// Evicts by SIEVE: a hit only sets a bit, and what is read just once leaves first, so that a pass
/// over cold keys does not push out the hot ones. It goes by digest, so a record stays cached when
/// the cleaner moves it; whoever writes a record must `erase` the old one.
class record_cache {
public:
  explicit record_cache(std::uint64_t limit_bytes) noexcept : limit_bytes_(limit_bytes) {}
  record_cache(const record_cache&) = delete;
  record_cache& operator=(const record_cache&) = delete;
  ~record_cache();

  /// Valid until the cache changes.
  const loaded_body* find(record_id id) noexcept;

  /// As `key_index::warm`. The last two links lead to the body, if it is there.
  void warm(record_id id, unsigned link) const noexcept;

  void insert(loaded_body::pointer body);

  /// Says whether it was there.
  bool erase(record_id id);

  /// What it holds now is of no use. It goes by and by, and until then no index leads to it.
  void discard_all() noexcept { useless_ = places_.size(); }

  /// Evicts some of what is useless or exceeds the limit. True if there is more to do.
  bool trim();

  void set_limit(std::uint64_t bytes) noexcept { limit_bytes_ = bytes; }
  std::uint64_t limit_bytes() const noexcept { return limit_bytes_; }
  std::uint64_t bytes() const noexcept { return bytes_; }

private:
  struct place {
    std::uint64_t high;
    std::uint32_t low;
    loaded_body* body;
  };

  void evict_one();

  digest_table<place> places_;
  loaded_body* newest_ = nullptr;
  loaded_body* oldest_ = nullptr;
  loaded_body* hand_ = nullptr;
  std::size_t passed_ = 0;   // Records that the hand has spared in this lap.
  std::size_t useless_ = 0;  // So many of the oldest.
  std::uint64_t bytes_ = 0;
  std::uint64_t limit_bytes_;
};

}  // namespace slotwise::storage
