// How many entries a group has read, and how many it has yet to read. Deletions can make either
// unknown, and just when they do is as in Valkey.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "server/values/stream_value.hpp"

namespace slotwise::commands::streams {

/// Of a stream whose entries do not change while it lasts.
class progress {
public:
  explicit progress(const values::stream_value& stream)
      : history_(stream.history()), size_(stream.size()), first_(stream.first_id()) {}

  /// Moves `group` on to the next entry, which is `id`.
  void advance(values::stream_group& group, values::stream_id id) const noexcept {
    const auto read = count_holds(group) && group.last_delivered >= first_
                          ? std::optional(static_cast<std::uint64_t>(group.entries_read) + 1)
                          : added_up_to(id);
    constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
    group.entries_read =
        read ? static_cast<std::int64_t>(std::min(*read, most)) : values::stream_group::unknown;
    group.last_delivered = id;
  }

  std::optional<std::int64_t> lag(const values::stream_group& group) const noexcept {
    if (history_.entries_added == 0) return 0;
    const auto read = count_holds(group)
                          ? std::optional(static_cast<std::uint64_t>(group.entries_read))
                          : added_up_to(group.last_delivered);
    if (!read) return std::nullopt;
    return static_cast<std::int64_t>(history_.entries_added - *read);
  }

private:
  bool any_deleted() const noexcept { return history_.max_deleted_id != values::stream_id{}; }

  bool count_holds(const values::stream_group& group) const noexcept {
    const bool gaps_ahead =
        size_ > 0 && any_deleted() && history_.max_deleted_id >= group.last_delivered;
    return group.entries_read != values::stream_group::unknown && !gaps_ahead;
  }

  std::optional<std::uint64_t> added_up_to(values::stream_id id) const noexcept {
    if (id > history_.last_id) return std::nullopt;
    if (size_ == 0) return history_.entries_added;
    if (id != values::stream_id{} && id < history_.max_deleted_id) return std::nullopt;
    if (id == history_.last_id) return history_.entries_added;
    if (id > first_ || history_.max_deleted_id >= first_) return std::nullopt;
    return history_.entries_added - size_ + (id == first_ ? 1 : 0);
  }

  values::stream_history history_;
  std::uint64_t size_;
  values::stream_id first_;
};

}  // namespace slotwise::commands::streams
