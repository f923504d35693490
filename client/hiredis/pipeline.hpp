// The commands that a context has appended, and their replies until they are taken.
#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <string_view>

#include <slotwise/client.hpp>
#include <slotwise/proto/key_split.hpp>

#include "owned_reply.hpp"

namespace slotwise::hiredis {

/// Commands run in rounds, each a batch with a deadline of its own, so that a long pipeline has as
/// much time for each part as a short one.
class pipeline {
public:
  using word_list = std::span<const std::string_view>;

  /// `db` must outlive it.
  pipeline(client& db, std::size_t max_bytes) : db_(db), max_bytes_(max_bytes) {}

  result<void> append(word_list words);

  /// Runs what has not run, and gives the oldest reply. What a server would have refused, or did,
  /// is an error reply; an error is for what would have broken a hiredis connection.
  result<owned_reply> take(std::optional<std::chrono::nanoseconds> timeout);

private:
  /// How the reply to one appended command will be made.
  struct promise {
    std::size_t parts = 1;  ///< How many of answers_ it takes.
    const proto::key_split* split = nullptr;
    std::string_view own_reply;  ///< If it has no parts: a status or an error, with its `+` or `-`.
    std::size_t bytes = 0;
  };

  promise plan(word_list words);
  std::optional<promise> plan_transaction(word_list words);
  void add_to_round(command<owned_reply> next);

  client& db_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::optional<batch<>> queued_;  // Since MULTI.
  std::size_t queued_bytes_ = 0;
  std::string_view spoiled_by_;  // The reply to the next EXEC, if that must not run.
  std::deque<promise> promised_;
  std::deque<batch<owned_reply>> rounds_;
  std::deque<result<owned_reply>> answers_;
};

}  // namespace slotwise::hiredis
