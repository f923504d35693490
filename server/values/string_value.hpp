// A string: whole in its key's record, or cut into pieces of which a command touches only some.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/any_value.hpp"

namespace slotwise::values {

/// Replaces whatever `key` holds, without reading it. `bytes` has at most `max_text_bytes`.
void put_string(storage::transaction& data, std::string_view key, std::string_view bytes,
                storage::unix_ms expires_at);

/// The string as it was read. Lasts for one attempt.
class string_value {
public:
  /// `stored` is a string's record, or nothing for a key that is absent and so counts as empty.
  string_value(storage::transaction& data, const std::optional<storage::record>& stored);

  bool exists() const noexcept { return exists_; }
  std::size_t size() const noexcept { return size_; }
  storage::unix_ms expires_at() const noexcept { return info_.expires_at; }

  /// The part of `size` bytes from `offset`, which lies within this one. For reading only.
  string_value part(std::size_t offset, std::size_t size) const noexcept;

  /// Asks for all its pieces at once. False if the attempt is incomplete.
  bool load() const;

  /// After `load`.
  void append_to(std::string& out) const;

  /// Loads it, and joins its pieces in `joined` if it has any. Empty if the attempt is incomplete.
  std::string_view view(std::string& joined) const;

  /// Stores it under `key` with `bytes` at `offset`, and zeros in any gap. `bytes` ends within
  /// `max_text_bytes`.
  void put_with(std::string_view key, std::size_t offset, std::string_view bytes) const;

private:
  bool paged() const noexcept { return info_.object != storage::object_id::none; }

  storage::transaction* data_;
  storage::key_info info_;
  std::string_view whole_;  // Unless it is paged.
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
  bool exists_ = false;
};

}  // namespace slotwise::values
