// Every call of a run: what its caller was told, beside what the servers did with it.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/reply.hpp>
#include <slotwise/result.hpp>

#include "sim/model/server.hpp"

namespace slotwise::sim {

/// What was promised for one call.
struct promise {
  std::string key;            ///< Empty if it has none.
  bool at_most_once = false;  ///< A write that is not marked idempotent.
  bool needs_primary = false;
  bool ordered = false;
  bool has_unnumbered_steps = false;  ///< Whose refusals the ledger does not see.
  duration timeout{};
};

/// Reports each broken promise to the world.
class ledger {
public:
  explicit ledger(world& surroundings) : world_(surroundings) {}

  /// The number that the next call must carry.
  std::uint64_t next_number() const noexcept { return entries_.size(); }
  /// `stalled` is the client's time_stalled(), which no deadline can be blamed for.
  void begin(promise terms, duration stalled);
  void arrive(const arrival& seen);
  void end(std::uint64_t number, const result<reply>& outcome, duration stalled);

  std::size_t unfinished() const noexcept { return unfinished_; }

  /// The checks that must wait until nothing more can arrive.
  void audit();

private:
  struct entry {
    std::uint64_t number = 0;
    promise terms;
    time_point due;  // On a clock that stands still while the client is stalled.
    std::vector<arrival> refusals;
    std::optional<arrival> first_run;
    std::uint64_t first_run_order = 0;
    std::optional<result<reply>> outcome;
  };

  void blame(const entry& call, const std::string& what);
  void check_reply(const entry& call, const reply& value);
  void audit_delivery(const entry& call);
  void audit_order(const std::vector<const entry*>& calls);
  static bool may_overtake(const entry& later, const entry& earlier);

  world& world_;
  std::deque<entry> entries_;
  std::uint64_t runs_ = 0;
  std::size_t unfinished_ = 0;
};

}  // namespace slotwise::sim
