// Dialling one node, and again after a failure, with back-off.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/replication/context.hpp"
#include "server/replication/peer_link.hpp"

namespace slotwise::replication {

class caller {
public:
  caller(context& shared, node_info peer) : shared_(shared), peer_(std::move(peer)) {}

  /// Call it on each turn for as long as a link is wanted.
  std::unique_ptr<peer_link> step();

  /// For a link that came to nothing. The next attempt waits longer, and for `at_least`.
  void back_off(std::string why, std::chrono::milliseconds at_least = {});
  void succeed() noexcept;

  bool dialling() const noexcept { return static_cast<bool>(attempt_); }
  const std::string& problem() const noexcept { return problem_; }  ///< The last.
  unsigned failures() const noexcept { return failures_; }          ///< In a row.
  std::string peer_name() const { return name_of(peer_.id, peer_.endpoint); }

private:
  struct answer {
    std::unique_ptr<channel> made;
    std::string problem;
  };

  context& shared_;
  node_info peer_;
  ticket attempt_;
  std::shared_ptr<answer> answer_;
  time_point not_before_;
  std::chrono::milliseconds delay_{0};
  unsigned failures_ = 0;
  std::string problem_;
};

}  // namespace slotwise::replication
