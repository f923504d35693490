// A stream's consumer groups, their consumers, and the entries that await acknowledgement.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/values/blob.hpp"
#include "server/values/stream_id.hpp"
#include "server/values/stream_table.hpp"

namespace slotwise::values {

/// A copy, as the two below are: to change one, `put` it back. Its `key` and `number` say which
/// one it is, and stay as they were given.
struct stream_group {
  static constexpr std::int64_t unknown = -1;

  std::string key;
  std::uint64_t number = 0;
  stream_id last_delivered;
  std::int64_t entries_read = unknown;
};

struct stream_consumer {
  static constexpr storage::unix_ms never_active = -1;

  std::string key;
  std::uint64_t number = 0;
  storage::unix_ms seen_at = 0;
  storage::unix_ms active_at = never_active;
};

struct pending_entry {
  stream_id id;
  std::uint64_t consumer = 0;  ///< Its number.
  storage::unix_ms delivered_at = 0;
  std::uint64_t deliveries = 1;
};

/// Part of a `stream_value`. Groups and consumers come in the order of their names, and pending
/// entries in that of their ids. A name has at most `max_text_bytes`.
class stream_groups {
public:
  /// In place of a consumer's number.
  static constexpr std::uint64_t any_consumer = 0;

  explicit stream_groups(stream_pages& pages) : pages_(pages), table_(pages) {}

  std::uint64_t size() const;
  std::optional<stream_group> find(std::string_view name) const;
  std::vector<stream_group> all() const;
  blob name_of(const stream_group& group) const;

  /// `name` is new.
  stream_group add(std::string_view name, stream_id last_delivered, std::int64_t entries_read);
  void put(const stream_group& group);
  void erase(const stream_group& group);

  std::uint64_t count_consumers(const stream_group& group) const;
  std::optional<stream_consumer> find_consumer(const stream_group& group,
                                               std::string_view name) const;
  std::vector<stream_consumer> consumers(const stream_group& group) const;
  blob name_of(const stream_group& group, std::uint64_t consumer) const;

  /// `name` is new in the group.
  stream_consumer add_consumer(const stream_group& group, std::string_view name,
                               storage::unix_ms seen_at);
  void put(const stream_consumer& consumer);

  /// Also erases its pending entries, and counts them.
  std::uint64_t erase(const stream_group& group, const stream_consumer& consumer);

  std::uint64_t count_pending(const stream_group& group,
                              std::uint64_t consumer = any_consumer) const;
  std::optional<pending_entry> find_pending(const stream_group& group, stream_id id) const;

  /// The first `count` in `range`.
  std::vector<pending_entry> pending(const stream_group& group, id_range range, std::uint64_t count,
                                     std::uint64_t consumer = any_consumer) const;

  /// From the first to the last.
  id_range pending_ids(const stream_group& group) const;

  /// Adds it, or replaces the one with its id, whoever had that.
  void put(const stream_group& group, const pending_entry& entry);

  /// Says whether it was pending.
  bool erase(const stream_group& group, stream_id id);

private:
  friend class stream_value;

  void open(decoder& root);
  void save(std::string& root);

  stream_table::ranks members_of(std::uint64_t owner) const;
  std::uint64_t add_name(std::uint64_t owner, std::string_view name);
  blob find_name(std::uint64_t owner, std::uint64_t number) const;
  void erase_name(std::uint64_t owner, std::uint64_t number);
  blob name_in(std::string_view payload) const;
  stream_group group_in(tree_cell cell) const;
  stream_consumer consumer_in(tree_cell cell) const;
  pending_entry pending_in(stream_id id, std::string_view payload) const;
  stream_id id_in(std::string_view key, std::string_view prefix) const;

  stream_pages& pages_;
  stream_table table_;
  std::uint64_t last_number_ = 0;  // Of groups and consumers alike.
};

}  // namespace slotwise::values
