// Commands on keys of any type. Each is named for the server's command, and its documentation
// applies. Where one takes several keys, they must share a slot.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <slotwise/command.hpp>

namespace slotwise {

/// How long a key has left.
struct time_to_live {
  bool exists = false;
  std::optional<std::chrono::milliseconds> remaining;  ///< Absent if it is missing or permanent.

  bool operator==(const time_to_live&) const = default;
};

template <>
struct decoder<time_to_live> {
  static bool decode(resp::view from, time_to_live& to) {
    constexpr std::int64_t missing = -2;
    to.exists = from.integer() != missing;
    if (from.integer() >= 0) to.remaining = std::chrono::milliseconds(from.integer());
    return from.kind() == resp::type::integer;
  }
};

namespace cmd {

/// Whether the key existed.
inline command<bool> del(std::string_view key) { return detail::build<bool, "DEL">(key); }

/// How many of the keys existed. For keys of any slots, see del_each.
template <detail::argument_range Keys>
command<std::int64_t> del(Keys&& keys) {
  return detail::build<std::int64_t, "DEL">(keys);
}

inline command<bool> unlink(std::string_view key) { return detail::build<bool, "UNLINK">(key); }

inline command<bool> exists(std::string_view key) { return detail::build<bool, "EXISTS">(key); }

inline command<bool> touch(std::string_view key) { return detail::build<bool, "TOUCH">(key); }

/// `string`, `hash` and so on, or `none`.
inline command<std::string> type(std::string_view key) {
  return detail::build<std::string, "TYPE">(key);
}

/// Whether the key exists, and so got the expiry.
inline command<bool> expire(std::string_view key, std::chrono::milliseconds ttl) {
  return detail::build<bool, "PEXPIRE">(key, ttl.count());
}

inline command<bool> expire_at(std::string_view key, std::chrono::system_clock::time_point when) {
  const auto time = std::chrono::ceil<std::chrono::milliseconds>(when.time_since_epoch());
  return detail::build<bool, "PEXPIREAT">(key, time.count());
}

/// Whether the key had an expiry to remove.
inline command<bool> persist(std::string_view key) { return detail::build<bool, "PERSIST">(key); }

inline command<time_to_live> ttl(std::string_view key) {
  return detail::build<time_to_live, "PTTL">(key);
}

inline command<void> rename(std::string_view key, std::string_view new_key) {
  return detail::build<void, "RENAME">(key, new_key);
}

/// Renames only if `new_key` is absent, and tells whether it did.
inline command<bool> rename_nx(std::string_view key, std::string_view new_key) {
  return detail::build<bool, "RENAMENX">(key, new_key);
}

/// Copies only if `new_key` is absent, and tells whether it did.
inline command<bool> copy(std::string_view key, std::string_view new_key) {
  return detail::build<bool, "COPY">(key, new_key);
}

/// The value in the server's own format, for restore.
inline command<std::optional<std::string>> dump(std::string_view key) {
  return detail::build<std::optional<std::string>, "DUMP">(key);
}

/// Fails if the key exists. A `ttl` of zero means no expiry.
inline command<void> restore(std::string_view key, std::string_view dumped,
                             std::chrono::milliseconds ttl = {}) {
  return detail::build<void, "RESTORE">(key, ttl.count(), dumped);
}

}  // namespace cmd
}  // namespace slotwise
