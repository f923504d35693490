// The replication thread: takes orders, changes roles, greets other nodes, and reports.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>

#include "server/replication/caller.hpp"
#include "server/replication/context.hpp"

namespace slotwise::replication {

class leader;

class engine {
public:
  explicit engine(context shared);
  ~engine();

  /// The thread's body. Returns after a `stop` in the inbox.
  void run();

private:
  struct survey {
    std::atomic<storage::unix_ms> floor{INT64_MAX};
    std::atomic<bool> has_keys{false};
  };

  struct asking {
    caller dial;
    std::function<void(peer_standing)> then;
    std::unique_ptr<peer_link> link;
  };

  enum class ending : std::uint8_t { not_yet, catching_up, holding, over };

  void turn();
  void read_inbox();
  void give(orders next);
  void survey_workers();
  void follow_orders();
  void wind_down(const report& now);
  bool greet(std::unique_ptr<peer_link>& link);
  peer_standing own_standing();
  bool ask(asking& each);
  report describe();
  void plan_sleep(std::uint64_t end_before);

  context shared_;
  orders wanted_;
  bool obeyed_ = true;  // The role has seen `wanted_`.
  bool in_effect_ = true;
  std::uint64_t serial_ = 0;
  duty duty_ = duty::hold;  // In effect.
  ticket fence_;

  std::unique_ptr<role> role_;  // Null while it holds.
  leader* leader_ = nullptr;    // The role, if it is one.
  bool retiring_ = false;

  std::list<std::unique_ptr<peer_link>> greetings_;
  std::list<asking> askings_;

  bool loaded_ = false;
  bool has_keys_ = false;
  bool was_in_sync_ = false;
  std::shared_ptr<survey> survey_;
  ticket surveying_;
  time_point next_survey_;

  std::uint64_t last_end_ = 0;
  ending ending_ = ending::not_yet;
  time_point catch_up_by_;
};

}  // namespace slotwise::replication
