// Who wrote which part of a copy's stream, and so whether another copy can go on from its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "server/replication/details.hpp"

namespace slotwise::replication {

/// It ends where the next begins.
struct history {
  history_id id = history_id::none;
  term in_term = term::none;
  std::uint64_t start = 0;

  auto fields() { return std::tie(id, in_term, start); }
  bool operator==(const history&) const = default;
};

/// The last few histories, oldest first. A follower's may reach beyond its own offset.
struct lineage {
  static constexpr std::size_t max_histories = 8;

  std::vector<history> histories;

  /// The histories that a copy at `offset` has entered. Only the last one's term is its own: to
  /// claim a later one would rank it above copies that have more.
  lineage up_to(std::uint64_t offset) const;
  history last() const { return histories.empty() ? history() : histories.back(); }
  history_id previous() const {
    return histories.size() < 2 ? history_id::none : histories[histories.size() - 2].id;
  }

  /// Goes on from a copy that is exact at `next.start`.
  void extend(history next);

  /// Whether the stream that this describes, which has reached `end`, begins with all of the stream
  /// that `other` describes, up to `offset`.
  bool includes(std::uint64_t end, const lineage& other, std::uint64_t offset) const;

  auto fields() { return std::tie(histories); }
  bool operator==(const lineage&) const = default;
};

}  // namespace slotwise::replication
