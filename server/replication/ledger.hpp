// What a node knows of its copy, and the note that carries it across restarts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <tuple>

#include "server/replication/crew.hpp"
#include "server/replication/lineage.hpp"
#include "server/storage/store.hpp"

namespace slotwise::replication {

struct copy_note {
  static constexpr std::uint8_t present_version = 1;

  std::uint8_t version = present_version;
  copy_state copy = copy_state::empty;
  std::uint64_t offset = 0;
  lineage line;

  auto fields() { return std::tie(version, copy, offset, line); }
  bool operator==(const copy_note&) const = default;

  /// Throws `storage::store_error`.
  static copy_note read(const std::string& text);
};

/// While the process runs, the note never says `exact`.
class ledger {
public:
  /// Blocks; throws `storage::store_error`. With `inexact`, a note that says exact is not believed.
  ledger(storage::store& store, disk::queue& io, bool inexact, backlog& stream, crew& workers,
         event_loop& events);

  copy_state copy = copy_state::empty;
  lineage line;
  std::optional<std::uint64_t> applied;  ///< Set while the backlog may be ahead of the store.

  std::uint64_t offset() const noexcept { return applied.value_or(stream_.end()); }
  lineage entered() const;
  position at() const { return {entered().last().in_term, offset()}; }

  /// For a leader. Unless it `continues`, no other copy can go on from its own: that is for when
  /// the store has, or will have, writes that are not in the stream.
  void begin_history(term in_term, bool continues);

  /// Asks for a note of the present state, and gives a number for `saved`.
  std::uint64_t save() noexcept;
  bool saved(std::uint64_t request) const noexcept { return finished_ >= request; }

  /// Also saves about once a second, if something has changed.
  void step();

  void finish_writing() { writer_ = {}; }  ///< Blocks.

  /// When no thread uses the store, and all is durable. Blocks; throws `storage::store_error`.
  void close();

private:
  copy_note present() const;
  copy_note while_running() const;
  void write_elsewhere();

  storage::store& store_;
  disk::queue& io_;
  backlog& stream_;
  crew& workers_;
  event_loop& events_;

  copy_note noted_;  // Or being noted.
  std::uint64_t requested_ = 0;
  std::uint64_t begun_ = 0;
  std::uint64_t finished_ = 0;
  time_point next_look_;
  ticket syncing_;
  ticket writing_;
  std::jthread writer_;
};

}  // namespace slotwise::replication
