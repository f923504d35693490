// Commands on strings. Each is named for the server's command, and its documentation applies.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/expiry.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/time_span.hpp>

namespace slotwise {

/// The options of set, mset_ex and hset_ex: `set_options().if_absent().ttl(30s)`. Of two
/// conditions, or two kinds of expiry, the later one counts.
class set_options {
public:
  set_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  set_options& if_absent() noexcept { return only("NX"); }
  set_options& if_present() noexcept { return only("XX"); }
  /// Only if this is the present value. For set and get_set, from Valkey 8.1.
  set_options& if_equal(const word& value);

  set_options& ttl(time_span time) noexcept;
  set_options& expire_at(system_time when) noexcept;
  set_options& keep_ttl() noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to, std::string_view condition_prefix = {}) const;

  set_options& only(std::string_view condition) noexcept {
    condition_ = condition;
    return *this;
  }

  std::string_view condition_;
  std::string expected_;
  expiry expiry_ = expiry::never();
};

/// A run of bytes that two strings have in common.
struct common_run {
  std::int64_t first_offset = 0;  ///< Where it starts in the first string.
  std::int64_t second_offset = 0;
  std::int64_t length = 0;

  bool operator==(const common_run&) const = default;
};

template <>
struct decoder<std::vector<common_run>> {
  static bool decode(resp::view from, std::vector<common_run>& to);
};

namespace cmd {

command<std::optional<std::string>> get(text_view key);

command<void> set(text_view key, const word& value);
command<void> set(text_view key, const word& value, time_span ttl);
/// Whether the value was stored. With `if_absent`, a key that exists is a success that holds false:
/// `if (r)` does not tell that a lock was taken, and `if (r && *r)` does.
command<bool> set(text_view key, const word& value, const set_options& options);

/// Stores `value`, and gives the one before.
command<std::optional<std::string>> get_set(text_view key, const word& value);
/// Gives the value before, whether or not the options let the new one be stored.
command<std::optional<std::string>> get_set(text_view key, const word& value,
                                            const set_options& options);

command<std::optional<std::string>> get_del(text_view key);
/// Gives the value, and changes its expiry: `get_ex(key, 30min)`.
command<std::optional<std::string>> get_ex(text_view key, expiry change);
/// Deletes the key if it has this value, and tells whether it did. From Valkey 9.0.
command<bool> del_if_eq(text_view key, const word& value);

/// The bytes from `first` to `last`, both included. Negative offsets count from the end.
command<std::string> get_range(text_view key, std::int64_t first, std::int64_t last);
/// These three give the length that the string then has.
command<std::int64_t> set_range(text_view key, std::int64_t offset, const word& bytes);
command<std::int64_t> append(text_view key, const word& bytes);
command<std::int64_t> strlen(text_view key);

/// These give the new value.
command<std::int64_t> incr(text_view key);
command<std::int64_t> incr_by(text_view key, std::int64_t amount);
command<double> incr_by_float(text_view key, double amount);
command<std::int64_t> decr(text_view key);
command<std::int64_t> decr_by(text_view key, std::int64_t amount);

/// One atomic MGET, so the keys must share a slot. For any keys, see get_each.
command<std::vector<std::optional<std::string>>> mget(const key_list& keys);
/// One atomic MSET of key-value pairs, whose keys must share a slot. For any keys, see set_each.
command<void> mset(const pair_list& pairs);
/// The same, only if none of the keys exists. Tells whether they were stored.
command<bool> mset_nx(const pair_list& pairs);
/// The same with options, whose condition must hold for every key. From Valkey 9.1.
command<bool> mset_ex(const pair_list& pairs, const set_options& options);

/// The longest common subsequence of two keys' values, its length, and its runs from last to first.
command<std::string> lcs(text_view first_key, text_view second_key);
command<std::int64_t> lcs_len(text_view first_key, text_view second_key);
command<std::vector<common_run>> lcs_runs(text_view first_key, text_view second_key,
                                          std::int64_t min_length = 0);

}  // namespace cmd
}  // namespace slotwise
