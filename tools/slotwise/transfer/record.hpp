// A key on its way from one place to another, in terms that belong to no engine or encoding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/error.hpp>

namespace slotwise::program::transfer {

using word_vector = std::vector<std::string>;
using row = std::span<const std::string>;

/// What the rows of a piece are. Backups store these numbers: docs/backup.md has each one's words.
enum class part : std::uint8_t {
  string = 1,
  list_elements = 2,
  set_members = 3,
  scored_members = 4,
  hash_fields = 5,
  field_expiries = 6,
  stream_history = 7,
  stream_groups = 8,
  stream_consumers = 9,
  stream_pending = 10,
  stream_entries = 11,  ///< Follow a stream's other parts.
  payload = 12,         ///< What DUMP gave for a type that has no parts of its own.
};

/// Some rows of a value, one after the other.
struct piece {
  part what = part::string;
  word_vector words;

  /// Throws `bad_result_access` if the words are not whole rows, or the part is unknown.
  std::vector<row> rows() const;

  /// Of its words together.
  std::size_t bytes() const noexcept;
};

using piece_visitor = std::function<void(const piece&)>;

struct record {
  std::string key;
  std::string type;                ///< As TYPE says it. Empty if there is no such key.
  std::int64_t expires_at_ms = 0;  ///< In Unix time. 0: never.
  std::vector<piece> pieces;

  /// For a value that is too large to hold, in place of `pieces`: gets them one by one, and then
  /// sets `expires_at_ms`, or clears `type`. Throws `bad_result_access`.
  std::function<void(record&, const piece_visitor&)> fetch;

  std::optional<error> failure;  ///< Why it could not be read.

  bool exists() const noexcept { return !type.empty(); }
  bool is_large() const noexcept { return static_cast<bool>(fetch); }
  std::size_t bytes() const noexcept;

  void for_each_piece(const piece_visitor& visit);
};

using group_visitor = std::function<void(std::vector<record>&)>;

word_vector keys_of(const std::vector<record>& group);

/// A type that is copied by its own commands.
struct known_type {
  std::string_view name;
  std::string_view length_command;
};

std::span<const known_type> known_types() noexcept;
const known_type* find_type(std::string_view name) noexcept;

/// 0 if `word` spells none.
std::int64_t number_in(std::string_view word) noexcept;

/// The failure of a key that changed under the reader or the writer, and is worth another try.
error changed_meanwhile(std::string_view how);

}  // namespace slotwise::program::transfer
