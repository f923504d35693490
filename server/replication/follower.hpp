// The role of a node that copies another.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/replication/caller.hpp"
#include "server/replication/intake.hpp"

namespace slotwise::replication {

class follower final : public role {
public:
  follower(context& shared, const orders& first);
  ~follower() override;

  bool obey(const orders& next) override;
  void step() override;
  bool settled() const override { return true; }
  bool retire() override;
  void describe(report& into) const override;

private:
  void connect();
  void take(const frame& got);
  void take_welcome(const welcome& given);
  void take_heartbeat(const heartbeat& beat);
  void keep_books();
  void give_up_intake();
  void acknowledge();
  void lose_link();

  context& shared_;
  const node_info source_;
  const term term_;
  std::chrono::milliseconds promise_;

  caller caller_;
  std::string logged_problem_;
  std::chrono::seconds penalty_{0};  // Before the next full sync, after one that came to nothing.
  bool cannot_apply_ = false;

  std::unique_ptr<peer_link> link_;
  std::optional<welcome> welcome_;  // On this link.
  std::optional<time_point> heard_at_;
  heartbeat beat_;
  acknowledgement next_ack_;
  acknowledgement last_ack_;

  std::uint64_t filling_note_ = 0;  // That a full sync waits for.
  std::optional<intake> intake_;
  storage::unix_ms floor_ = storage::never;
  time_point applied_at_;
};

}  // namespace slotwise::replication
