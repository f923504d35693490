// How the rest of a worker learns which of its keys change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/slot.hpp>

#include "server/storage/record_format.hpp"

namespace slotwise::storage {

class partition;

enum class change_cause : std::uint8_t { write, expiry, eviction };

/// Memory holds no names, so a listener knows its keys by `id_of`.
struct key_change {
  hash_slot slot{};
  record_id id;
  /// Unknown after an expiry or an eviction, and where a copy is sent only a value's pages.
  std::optional<std::string_view> name;
  bool erased = false;
  change_cause cause = change_cause::write;
};

/// The slots `first`, `first + stride`, ... up to `last`.
struct emptied_slots {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t stride = 1;

  bool contains(hash_slot slot) const noexcept {
    const std::size_t index = to_index(slot);
    return index >= first && index <= last && (index - first) % stride == 0;
  }
};

/// Called on the partition's thread while a change is being made, so it must not use the partition,
/// except to stop listening.
class key_listener {
public:
  /// For commands and for what a copy applies alike. One commit may name a key more than once.
  virtual void key_changed(const key_change& change) = 0;

  /// By a flush, a full sync, or because they have left the shard. Some of them had keys.
  virtual void slots_emptied(const emptied_slots& slots) = 0;

protected:
  ~key_listener() = default;
};

/// Each does nothing if that is so already. A partition without listeners spends nothing on them.
void start_listening(partition& data, key_listener& listener);
void stop_listening(partition& data, key_listener& listener) noexcept;

record_id id_of(partition& data, std::string_view key) noexcept;

/// Nothing if the key is absent or has expired. Not from a listener's call.
std::optional<value_type> type_of(partition& data, hash_slot slot, record_id id, unix_ms now);

struct record_id_hash {
  std::size_t operator()(record_id id) const noexcept { return id.high; }  // It is a digest.
};

}  // namespace slotwise::storage
