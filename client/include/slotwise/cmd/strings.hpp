// Commands on strings. Each is named for the server's command, and its documentation applies.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/command.hpp>

namespace slotwise {

/// The options of SET: `set_options().if_absent().ttl(30s)`. Of two conditions, or two kinds of
/// expiry, the later one counts.
class set_options {
public:
  set_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  set_options& if_absent() noexcept { return only("NX"); }
  set_options& if_present() noexcept { return only("XX"); }
  set_options& ttl(std::chrono::milliseconds time) { return expire("PX", time); }
  set_options& expire_at(std::chrono::system_clock::time_point when) {
    return expire("PXAT", std::chrono::ceil<std::chrono::milliseconds>(when.time_since_epoch()));
  }
  set_options& keep_ttl() { return expire("KEEPTTL", std::nullopt); }

  /// The arguments that these options add to SET.
  std::vector<std::string> words() const {
    std::vector<std::string> all;
    if (!condition_.empty()) all.emplace_back(condition_);
    if (!expiry_.empty()) all.emplace_back(expiry_);
    if (time_) all.push_back(std::to_string(time_->count()));
    return all;
  }

private:
  set_options& only(std::string_view condition) noexcept {
    condition_ = condition;
    return *this;
  }
  set_options& expire(std::string_view how, std::optional<std::chrono::milliseconds> time) {
    expiry_ = how;
    time_ = time;
    return *this;
  }

  std::string_view condition_;
  std::string_view expiry_;
  std::optional<std::chrono::milliseconds> time_;
};

namespace cmd {

inline command<std::optional<std::string>> get(std::string_view key) {
  return detail::build<std::optional<std::string>, "GET">(key);
}

inline command<void> set(std::string_view key, std::string_view value) {
  return detail::build<void, "SET">(key, value);
}

inline command<void> set(std::string_view key, std::string_view value,
                         std::chrono::milliseconds ttl) {
  return detail::build<void, "SET">(key, value, "PX", ttl.count());
}

/// Whether the value was stored.
inline command<bool> set(std::string_view key, std::string_view value, const set_options& options) {
  return detail::build<bool, "SET">(key, value, options.words());
}

/// Stores `value`, and gives the one before.
inline command<std::optional<std::string>> get_set(std::string_view key, std::string_view value) {
  return detail::build<std::optional<std::string>, "GETSET">(key, value);
}

inline command<std::optional<std::string>> get_del(std::string_view key) {
  return detail::build<std::optional<std::string>, "GETDEL">(key);
}

/// Gives the value, and lets it expire after `ttl`.
inline command<std::optional<std::string>> get_ex(std::string_view key,
                                                  std::chrono::milliseconds ttl) {
  return detail::build<std::optional<std::string>, "GETEX">(key, "PX", ttl.count());
}

/// The bytes from `first` to `last`, both included. Negative offsets count from the end.
inline command<std::string> get_range(std::string_view key, std::int64_t first, std::int64_t last) {
  return detail::build<std::string, "GETRANGE">(key, first, last);
}

/// Gives the new length.
inline command<std::int64_t> set_range(std::string_view key, std::int64_t offset,
                                       std::string_view bytes) {
  return detail::build<std::int64_t, "SETRANGE">(key, offset, bytes);
}

/// Gives the new length.
inline command<std::int64_t> append(std::string_view key, std::string_view bytes) {
  return detail::build<std::int64_t, "APPEND">(key, bytes);
}

inline command<std::int64_t> strlen(std::string_view key) {
  return detail::build<std::int64_t, "STRLEN">(key);
}

inline command<std::int64_t> incr(std::string_view key) {
  return detail::build<std::int64_t, "INCR">(key);
}

inline command<std::int64_t> incr_by(std::string_view key, std::int64_t amount) {
  return detail::build<std::int64_t, "INCRBY">(key, amount);
}

inline command<double> incr_by_float(std::string_view key, double amount) {
  return detail::build<double, "INCRBYFLOAT">(key, amount);
}

inline command<std::int64_t> decr(std::string_view key) {
  return detail::build<std::int64_t, "DECR">(key);
}

inline command<std::int64_t> decr_by(std::string_view key, std::int64_t amount) {
  return detail::build<std::int64_t, "DECRBY">(key, amount);
}

/// One atomic MGET, so the keys must share a slot. For any keys, see get_each.
template <detail::argument_range Keys>
command<std::vector<std::optional<std::string>>> mget(Keys&& keys) {
  return detail::build<std::vector<std::optional<std::string>>, "MGET">(keys);
}

/// One atomic MSET of key-value pairs, whose keys must share a slot. For any keys, see set_each.
template <detail::argument_range Pairs>
command<void> mset(Pairs&& pairs) {
  return detail::build<void, "MSET">(pairs);
}

/// The same, only if none of the keys exists. Tells whether they were stored.
template <detail::argument_range Pairs>
command<bool> mset_nx(Pairs&& pairs) {
  return detail::build<bool, "MSETNX">(pairs);
}

}  // namespace cmd
}  // namespace slotwise
