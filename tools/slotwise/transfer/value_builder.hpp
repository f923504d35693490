// The commands that make a value anew from its pieces.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "transfer/database.hpp"
#include "transfer/record.hpp"

namespace slotwise::program::transfer {

/// Appends commands to batches, which must be run in order. It holds a stream's groups and pending
/// entries until the end, and nothing of any other value.
class value_builder {
public:
  /// No key may be called `name` yet. Unless the value `is_large`, it was read at one instant.
  value_builder(std::string name, bool is_large) : name_(std::move(name)), is_large_(is_large) {}

  const std::string& name() const noexcept { return name_; }

  /// Throws `bad_result_access` if the piece is malformed. Both this and `finish` throw it if no
  /// commands would make the same value.
  void add(const piece& next, batch<flat_reply>& out);

  /// Gives the next of the commands that complete the value. False if that was all of them.
  bool finish(batch<flat_reply>& out);

private:
  using entry_id = std::pair<std::uint64_t, std::uint64_t>;

  void add_entries(const piece& entries, batch<flat_reply>& out);
  void add_pending(row entry);
  void stand_in_before(const entry_id* limit, batch<flat_reply>& out);
  void plan_stream_end();

  std::string name_;
  bool is_large_;

  word_vector history_;
  std::vector<word_vector> groups_;
  std::vector<word_vector> consumers_;
  std::multimap<entry_id, word_vector> pending_;
  std::string first_id_;
  entry_id last_id_{0, 0};
  std::uint64_t entry_count_ = 0;
  word_vector holes_;  // Stand-ins that came after the first real entry.
  bool has_leading_stand_ins_ = false;

  std::vector<request> ending_;
  std::size_t ended_ = 0;
};

}  // namespace slotwise::program::transfer
