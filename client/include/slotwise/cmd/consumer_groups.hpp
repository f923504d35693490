// Commands on the consumer groups of streams. Each is named for the server's command, and its
// documentation applies.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/streams.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/time_span.hpp>

namespace slotwise {

class xgroup_options {
public:
  xgroup_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  /// For xgroup_create: makes the stream if it is missing, instead of failing.
  xgroup_options& make_stream() noexcept;
  /// How many entries lie up to the position, so that the group's lag is known.
  xgroup_options& entries_read(std::int64_t count) noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::optional<std::int64_t> entries_read_;
  bool make_stream_ = false;
};

/// Narrows a listing of pending entries.
class xpending_options {
public:
  xpending_options() noexcept;

  /// Both ends are included.
  xpending_options& between(stream_id low, stream_id high) noexcept;
  xpending_options& idle_for(time_span at_least) noexcept;
  xpending_options& consumer(text_view name);

private:
  friend class detail::draft;
  void write(detail::draft& to, std::int64_t count) const;

  stream_id low_;
  stream_id high_ = stream_id::max();
  std::int64_t idle_milliseconds_ = 0;
  std::optional<std::string> consumer_;
};

class xclaim_options {
public:
  xclaim_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  /// What the entries' idle time becomes, in place of zero.
  xclaim_options& idle(time_span time) noexcept;
  /// What their count of deliveries becomes, in place of one more.
  xclaim_options& deliveries(std::int64_t count) noexcept;
  /// Also claims entries that are not pending.
  xclaim_options& force() noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  std::optional<std::int64_t> idle_milliseconds_;
  std::optional<std::int64_t> deliveries_;
  bool force_ = false;
};

/// An entry that was delivered, and is not yet acknowledged.
struct pending_entry {
  stream_id id;
  std::string consumer;
  std::chrono::milliseconds idle{};  ///< Since it was last delivered.
  std::int64_t deliveries = 0;

  bool operator==(const pending_entry&) const = default;
};

/// All of a group's pending entries. xinfo_consumers counts them by consumer.
struct pending_summary {
  std::int64_t count = 0;
  stream_id lowest;  ///< Both are `0-0` if there are none.
  stream_id highest;

  bool operator==(const pending_summary&) const = default;
};

struct claimed_entries {
  stream_id next;  ///< Where the next call starts; `0-0` once all were looked at.
  std::vector<stream_entry> entries;
  std::vector<stream_id> deleted;  ///< Were pending, but are no longer in the stream.

  bool operator==(const claimed_entries&) const = default;
};

struct group_info {
  std::string name;
  std::int64_t consumers = 0;
  std::int64_t pending = 0;
  stream_id last_delivered_id;
  std::optional<std::int64_t> entries_read;  ///< Absent, like `lag`, if the server cannot tell.
  std::optional<std::int64_t> lag;           ///< Entries that are still to be delivered.

  bool operator==(const group_info&) const = default;
};

struct consumer_info {
  std::string name;
  std::int64_t pending = 0;
  std::chrono::milliseconds idle{};

  bool operator==(const consumer_info&) const = default;
};

template <>
struct decoder<pending_entry> {
  static bool decode(resp::view from, pending_entry& to);
};

template <>
struct decoder<pending_summary> {
  static bool decode(resp::view from, pending_summary& to);
};

template <>
struct decoder<claimed_entries> {
  static bool decode(resp::view from, claimed_entries& to);
};

template <>
struct decoder<group_info> {
  static bool decode(resp::view from, group_info& to);
};

template <>
struct decoder<consumer_info> {
  static bool decode(resp::view from, consumer_info& to);
};

namespace cmd {

/// The group will deliver what lies after `start`. Fails with `BUSYGROUP` if it exists.
command<void> xgroup_create(text_view key, text_view group, stream_position start,
                            const xgroup_options& options = xgroup_options());
command<void> xgroup_set_id(text_view key, text_view group, stream_position start,
                            const xgroup_options& options = xgroup_options());
/// Whether the group existed.
command<bool> xgroup_destroy(text_view key, text_view group);
/// Whether the consumer is new. Reading creates one too.
command<bool> xgroup_create_consumer(text_view key, text_view group, text_view consumer);
/// Tells how many pending entries it had, which are dropped with it.
command<std::int64_t> xgroup_del_consumer(text_view key, text_view group, text_view consumer);

/// After `stream_position::undelivered()` it gives new entries, and after an id those that are
/// pending for this consumer.
command<entries_by_stream> xread_group(text_view key, text_view group, text_view consumer,
                                       stream_position after,
                                       const xread_options& options = xread_options());
command<entries_by_stream> xread_group(const stream_list& streams, text_view group,
                                       text_view consumer,
                                       const xread_options& options = xread_options());
/// How many of the entries were pending.
command<std::int64_t> xack(text_view key, text_view group, const list_of<stream_id>& ids);

command<pending_summary> xpending(text_view key, text_view group);
/// Lists up to `count` of them, the oldest first.
command<std::vector<pending_entry>> xpending(text_view key, text_view group, std::int64_t count,
                                             const xpending_options& options = xpending_options());

/// Gives `consumer` those of the pending entries that have been idle for at least `min_idle`.
command<std::vector<stream_entry>> xclaim(text_view key, text_view group, text_view consumer,
                                          time_span min_idle, const list_of<stream_id>& ids,
                                          const xclaim_options& options = xclaim_options());
/// JUSTID: the same without their fields, and without counting as a delivery.
command<std::vector<stream_id>> xclaim_ids(text_view key, text_view group, text_view consumer,
                                           time_span min_idle, const list_of<stream_id>& ids,
                                           const xclaim_options& options = xclaim_options());
/// Looks for such entries from `start` on, and claims up to `count`.
command<claimed_entries> xauto_claim(text_view key, text_view group, text_view consumer,
                                     time_span min_idle, stream_id start = stream_id(),
                                     std::int64_t count = 100);

command<std::vector<group_info>> xinfo_groups(text_view key);
command<std::vector<consumer_info>> xinfo_consumers(text_view key, text_view group);

}  // namespace cmd
}  // namespace slotwise
