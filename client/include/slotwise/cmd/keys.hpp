// Commands on keys of any type. Each is named for the server's command, and its documentation
// applies. Where one takes several keys, they must share a slot.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>
#include <slotwise/arguments.hpp>
#include <slotwise/cmd/expiry.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/time_span.hpp>

namespace slotwise {

/// What to do if the destination exists.
enum class if_exists : std::uint8_t { keep, replace };

/// The options of sort. In a cluster, a pattern needs the key's own hash tag.
class sort_options {
public:
  sort_options() noexcept;

  sort_options& descending() noexcept;
  /// Compares bytes, instead of numbers.
  sort_options& alpha() noexcept;
  sort_options& limit(std::int64_t offset, std::int64_t count) noexcept;
  sort_options& by(text_view pattern);
  /// May be repeated. If a key may be missing, ask for a vector of optional strings with `as`.
  sort_options& get(text_view pattern);

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::vector<std::string> patterns_;  // With their keywords.
  std::int64_t offset_ = 0;
  std::int64_t count_ = -1;
  bool descending_ = false;
  bool alpha_ = false;
};

class migrate_options {
public:
  migrate_options() noexcept;

  /// Leaves the keys on the source too.
  migrate_options& copy() noexcept;
  migrate_options& replace() noexcept;
  migrate_options& database(std::int64_t number) noexcept;
  migrate_options& login(text_view user, text_view password);

private:
  friend class detail::draft;
  void write(detail::draft& to, time_span patience) const;

  std::vector<std::string> login_;
  std::int64_t database_ = 0;
  bool copy_ = false;
  bool replace_ = false;
};

namespace cmd {

/// For one key, these four tell whether it existed.
command<bool> del(text_view key);
command<bool> unlink(text_view key);
command<bool> exists(text_view key);
command<bool> touch(text_view key);

/// For several, how many did. For keys of any slots, see del_each.
template <detail::key_range Keys = detail::braced_keys>
command<std::int64_t> del(Keys&& keys) {
  return detail::build<std::int64_t, "DEL">(keys);
}
template <detail::key_range Keys = detail::braced_keys>
command<std::int64_t> unlink(Keys&& keys) {
  return detail::build<std::int64_t, "UNLINK">(keys);
}
template <detail::key_range Keys = detail::braced_keys>
command<std::int64_t> exists(Keys&& keys) {
  return detail::build<std::int64_t, "EXISTS">(keys);
}
template <detail::key_range Keys = detail::braced_keys>
command<std::int64_t> touch(Keys&& keys) {
  return detail::build<std::int64_t, "TOUCH">(keys);
}

/// `string`, `hash` and so on, or `none`.
command<std::string> type(text_view key);

/// Whether the key exists and met the condition. A time that has passed deletes it.
command<bool> expire(text_view key, time_span ttl, expire_if condition = expire_if::always);
command<bool> expire_at(text_view key, system_time when, expire_if condition = expire_if::always);
/// Whether the key had an expiry to remove.
command<bool> persist(text_view key);
command<time_to_live> ttl(text_view key);
command<expiry_time> expire_time(text_view key);

command<void> rename(text_view key, text_view new_key);
/// Renames only if `new_key` is absent, and tells whether it did.
command<bool> rename_nx(text_view key, text_view new_key);
/// Whether it was copied.
command<bool> copy(text_view key, text_view new_key, if_exists rule = if_exists::keep);
/// Moves it to another database of its server, unless it exists there. Tells whether it did.
command<bool> move(text_view key, std::int64_t database);

/// The value in the server's own format, for restore.
command<std::optional<std::string>> dump(text_view key);
/// A `ttl` of zero means no expiry. With `keep`, it fails if the key exists.
command<void> restore(text_view key, text_view dumped, time_span ttl = time_span(),
                      if_exists rule = if_exists::keep);
/// Has the server hand keys to another, and give up if that is silent for `patience`. Gives `OK`,
/// or `NOKEY` if none of them exists. The server serves nobody meanwhile.
command<std::string> migrate(const key_list& keys, const address& destination, time_span patience,
                             const migrate_options& options = migrate_options());

/// Asks every primary, and holds each up for as long as it takes. On live data, scan instead.
command<std::vector<std::string>> keys(text_view pattern);
/// A key of one primary, or nothing if that one is empty.
command<std::optional<std::string>> random_key();

/// A list's, set's or sorted set's elements, in order. It is a read, which a replica can serve.
command<std::vector<std::string>> sort(text_view key, const sort_options& options = sort_options());
/// Stores them as a list, and gives its length.
command<std::int64_t> sort_store(text_view destination, text_view key,
                                 const sort_options& options = sort_options());

/// These give nothing for a missing key. The frequency needs an LFU eviction policy, and the idle
/// time another.
command<std::optional<std::string>> object_encoding(text_view key);
command<std::optional<std::int64_t>> object_freq(text_view key);
command<std::optional<std::chrono::seconds>> object_idle_time(text_view key);
command<std::optional<std::int64_t>> object_ref_count(text_view key);
/// In bytes.
command<std::optional<std::int64_t>> memory_usage(text_view key);

}  // namespace cmd
}  // namespace slotwise
