// What a payload holds, apart from how it is encoded or stored. All texts are views.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace slotwise::dump {

using texts = std::vector<std::string_view>;

struct string_content {
  std::string_view text;

  bool operator==(const string_content&) const = default;
};

struct list_content {
  texts elements;

  bool operator==(const list_content&) const = default;
};

struct set_content {
  texts members;

  bool operator==(const set_content&) const = default;
};

struct hash_content {
  texts names_and_values;

  bool operator==(const hash_content&) const = default;
};

struct sorted_set_content {
  texts members;
  std::vector<double> scores;  ///< One for each member.

  bool operator==(const sorted_set_content&) const = default;
};

struct entry_id {
  std::uint64_t ms = 0;
  std::uint64_t sequence = 0;

  auto operator<=>(const entry_id&) const = default;
};

struct stream_content {
  struct entry {
    entry_id id;
    std::size_t text_count = 0;  ///< How many of `names_and_values` are its own.

    bool operator==(const entry&) const = default;
  };

  struct consumer {
    std::string_view name;
    std::int64_t seen_at = 0;
    std::int64_t active_at = 0;  ///< -1 for never.

    bool operator==(const consumer&) const = default;
  };

  struct delivery {
    entry_id id;
    std::int64_t delivered_at = 0;
    std::uint64_t count = 0;
    std::size_t owner = 0;  ///< A place in the group's `consumers`.

    bool operator==(const delivery&) const = default;
  };

  struct group {
    std::string_view name;
    entry_id last_delivered;
    std::int64_t entries_read = -1;  ///< -1 for unknown.
    std::vector<consumer> consumers;
    std::vector<delivery> pending;  ///< Ids ascend.

    bool operator==(const group&) const = default;
  };

  std::vector<entry> entries;  ///< Ids ascend.
  texts names_and_values;      ///< Of one entry after the other.
  entry_id last_id;
  entry_id max_deleted_id;
  std::uint64_t entries_added = 0;
  std::vector<group> groups;

  bool operator==(const stream_content&) const = default;
};

/// Only a string or a stream is ever empty. No member, field, group or consumer comes twice.
using content = std::variant<string_content, list_content, set_content, hash_content,
                             sorted_set_content, stream_content>;

/// Owns the texts of a content that lie nowhere else. Its strings never move.
using text_store = std::deque<std::string>;

}  // namespace slotwise::dump
