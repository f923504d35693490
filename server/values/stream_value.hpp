// A stream: entries in the order of their ids, and the groups that consume them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/stream_groups.hpp"
#include "server/values/stream_id.hpp"
#include "server/values/stream_table.hpp"

namespace slotwise::values {

struct stream_entry {
  stream_id id;
  std::uint64_t text_count = 0;  ///< Of names and values together.
  blob packed{""};               ///< See `stream_value::texts_of`.
};

/// What a stream remembers of entries that may be gone.
struct stream_history {
  stream_id last_id;
  stream_id max_deleted_id;  ///< By `erase`. Trimming does not count.
  std::uint64_t entries_added = 0;
};

/// Lasts for one attempt, and gathers its changes until `save`. A blob lasts until the next change
/// of the entries, if it is an entry's, or else of the groups. What is not at hand seems absent,
/// and is asked for. Unlike other collections, a stream may be empty.
///
/// To build one from a dump: `append` the entries, `set_history`, fill `groups`, and `save`.
class stream_value {
public:
  static constexpr storage::value_type type = storage::value_type::stream;

  /// Consecutive entries form batches, which approximate trimming removes whole. These are the
  /// defaults of Valkey's `stream-node-max-entries` and `stream-node-max-bytes`.
  static constexpr std::uint64_t max_batch_entries = 100;
  static constexpr std::uint64_t max_batch_bytes = 4096;

  /// `stored` is a stream's record, or nothing for a key that is absent and so counts as empty.
  stream_value(storage::transaction& data, const std::optional<storage::record>& stored);
  stream_value(const stream_value&) = delete;
  stream_value& operator=(const stream_value&) = delete;

  /// Whether an entry with these names and values is within `max_text_bytes`.
  static bool fits(std::span<const std::string_view> texts) noexcept;

  bool exists() const noexcept { return exists_; }
  std::uint64_t size() const noexcept { return entries_.size(); }
  const stream_history& history() const noexcept { return history_; }
  const stream_groups& groups() const noexcept { return groups_; }
  stream_groups& groups() noexcept { return groups_; }

  std::optional<stream_entry> find(stream_id id) const;

  /// The first `count` in `range`.
  std::vector<stream_entry> first(id_range range, std::uint64_t count) const;

  /// The last `count` in `range`, the newest first.
  std::vector<stream_entry> last(id_range range, std::uint64_t count) const;

  /// 0-0 if there is no entry.
  stream_id first_id() const;
  std::uint64_t count_below(stream_id id) const;

  /// Loads an entry's names and values, in turn. They may lie in `joined`. None if they are not at
  /// hand. To ask for those of many entries in one round, `load` each `packed` first.
  std::vector<std::string_view> texts_of(const stream_entry& entry, std::string& joined) const;

  /// `id` is above the history's last, and `texts` are pairs that fit.
  void append(stream_id id, std::span<const std::string_view> texts);

  /// Says whether it was there.
  bool erase(stream_id id);

  /// How many of the first `count` entries are in batches that end among them.
  std::uint64_t in_whole_batches(std::uint64_t count) const;

  /// Removes the first `count` entries, of at most `size`.
  void trim(std::uint64_t count);

  /// Its last id is not below any entry's. This also makes an absent stream exist.
  void set_history(const stream_history& history) noexcept;

  /// Stores it under `key` if it has changed.
  void save(std::string_view key);

private:
  struct batch {
    std::uint8_t mark = 0;  // Differs from that of the batch before.
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
  };

  stream_entry entry_in(tree_cell cell) const;
  std::vector<stream_entry> entries_at(stream_table::ranks ranks) const;

  storage::key_info info_{.type = type};
  stream_pages pages_;
  stream_table entries_{pages_};
  stream_groups groups_{pages_};
  stream_history history_;
  batch newest_;
  bool exists_ = false;
  bool history_changed_ = false;
};

}  // namespace slotwise::values
