// Commands on streams. Each is named for the server's command, and its documentation applies.
// Consumer groups have a header of their own.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/cmd/popped.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/wait_time.hpp>

namespace slotwise {

/// An entry's place in its stream. The default, `0-0`, comes before every entry.
struct stream_id {
  stream_id() noexcept = default;
  stream_id(std::uint64_t time, std::uint64_t number) noexcept
      : milliseconds(time), sequence(number) {}

  /// Reads `1700000000000-3`.
  static std::optional<stream_id> parse(std::string_view text) noexcept;
  static stream_id max() noexcept { return {UINT64_MAX, UINT64_MAX}; }

  std::string to_string() const;
  /// The least id above this one, where the next page of a range starts. `max()` gives itself.
  stream_id next() const noexcept;

  std::uint64_t milliseconds = 0;
  std::uint64_t sequence = 0;

  auto operator<=>(const stream_id&) const = default;
};

struct stream_entry {
  stream_id id;
  /// In the order in which they were added. Empty for a pending entry that has been deleted.
  std::vector<std::pair<std::string, std::string>> fields;

  /// The value of the first field of that name, or null.
  const std::string* find(text_view field) const noexcept;

  bool operator==(const stream_entry&) const = default;
};

/// What a read gives, by the streams' keys. Empty if nothing came.
using entries_by_stream = std::map<std::string, std::vector<stream_entry>>;

/// Reading starts after this. An id converts to it.
class stream_position {
public:
  stream_position(stream_id after) noexcept : id_(after) {}

  /// `$`: after the entries that are there now. To miss nothing, go on from the last id read.
  static stream_position end() noexcept { return stream_position("$"); }
  /// `>`, for xread_group: after all that was given to any of the group's consumers.
  static stream_position undelivered() noexcept { return stream_position(">"); }

private:
  friend class detail::draft;
  explicit stream_position(std::string_view symbol) noexcept : symbol_(symbol) {}
  void write(detail::draft& to) const;

  stream_id id_;
  std::string_view symbol_;
};

/// Streams, which must share a slot, each with its position: any range of pairs.
using stream_list = list_of<std::pair<word, stream_position>>;

/// Which entries a stream keeps: `stream_trim::max_len(1000).roughly()`.
class stream_trim {
public:
  static stream_trim max_len(std::int64_t entries);
  static stream_trim min_id(stream_id oldest);

  /// Lets it keep some more, which is far cheaper.
  stream_trim& roughly() noexcept;
  /// The same, and removes no more than `entries` at a time.
  stream_trim& roughly(std::int64_t entries) noexcept;

private:
  friend class detail::draft;
  friend class xadd_options;
  stream_trim(std::string_view rule, std::string threshold) noexcept;
  void write(detail::draft& to) const;

  std::string_view rule_;
  std::string threshold_;
  std::optional<std::int64_t> limit_;
  bool roughly_ = false;
};

class xadd_options {
public:
  xadd_options() noexcept;

  /// In place of one that the server chooses.
  xadd_options& id(stream_id chosen);
  xadd_options& trim(const stream_trim& rule);

private:
  friend class detail::draft;
  void write(detail::draft& to) const;

  stream_trim trim_;  // Without a rule, it does nothing.
  std::string id_;
};

class xread_options {
public:
  xread_options() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  /// The most entries to give for each stream.
  xread_options& count(std::int64_t entries) noexcept;
  /// Waits for an entry on a connection of its own. `wait` is added to the call's timeout.
  xread_options& block(wait_time wait) noexcept;
  /// For xread_group: entries count as acknowledged as soon as they are sent.
  xread_options& no_ack() noexcept;

private:
  friend class detail::draft;
  void write(detail::draft& to, const stream_list& streams) const;

  std::optional<std::int64_t> count_;
  std::optional<wait_time> wait_;
  bool no_ack_ = false;
};

struct stream_info {
  std::int64_t length = 0;
  std::int64_t groups = 0;
  std::int64_t entries_added = 0;  ///< Ever.
  stream_id first_id;              ///< `0-0` if it is empty.
  stream_id last_generated_id;
  stream_id max_deleted_id;

  bool operator==(const stream_info&) const = default;
};

template <>
struct decoder<stream_id> {
  static bool decode(resp::view from, stream_id& to);
};

template <>
struct decoder<stream_entry> {
  static bool decode(resp::view from, stream_entry& to);
};

template <>
struct decoder<stream_info> {
  static bool decode(resp::view from, stream_info& to);
};

namespace cmd {

/// Adds an entry, and gives its id.
command<stream_id> xadd(text_view key, const pair_list& fields,
                        const xadd_options& options = xadd_options());
/// NOMKSTREAM: the same, but gives nothing instead of creating the stream.
command<std::optional<stream_id>> xadd_if_exists(text_view key, const pair_list& fields,
                                                 const xadd_options& options = xadd_options());

/// These tell how many entries were removed.
command<std::int64_t> xdel(text_view key, const list_of<stream_id>& ids);
command<std::int64_t> xtrim(text_view key, const stream_trim& rule);

command<std::int64_t> xlen(text_view key);
command<stream_info> xinfo_stream(text_view key);
/// Sets the id that new entries must exceed.
command<void> xset_id(text_view key, stream_id last);

/// The entries from `low` to `high`, both included: the oldest first, or with `xrev_range` the
/// newest.
command<std::vector<stream_entry>> xrange(text_view key, stream_id low = stream_id(),
                                          stream_id high = stream_id::max(),
                                          std::optional<std::int64_t> count = std::nullopt);
command<std::vector<stream_entry>> xrev_range(text_view key, stream_id high = stream_id::max(),
                                              stream_id low = stream_id(),
                                              std::optional<std::int64_t> count = std::nullopt);

command<entries_by_stream> xread(text_view key, stream_position after,
                                 const xread_options& options = xread_options());
command<entries_by_stream> xread(const stream_list& streams,
                                 const xread_options& options = xread_options());

}  // namespace cmd
}  // namespace slotwise
