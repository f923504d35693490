// One client of a small model cluster, for tests that tell one story in virtual time.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/client.hpp"

namespace slotwise::sim {

/// Three shards with a replica each, and a client that has been connected for a while.
class scenario {
public:
  using outcome = std::optional<result<reply>>;

  struct tally {
    std::size_t succeeded = 0;
    std::size_t failed = 0;
  };

  explicit scenario(options settings = seeded_options(), std::uint64_t seed = 1)
      : time(seed), subject(servers, std::move(settings)) {
    servers.on_arrival = [this](const arrival& seen) {
      if (seen.refusal.empty()) runs.push_back(seen.call);
    };
    subject.engine().connect(nullptr);
    time.run_for(2s);
  }

  // A violation stops all events, after which a story could pass because nothing happens in it.
  ~scenario() { EXPECT_EQ(time.violation(), ""); }

  hash_slot slot(std::size_t shard) const { return servers.first_slot_of(shard); }
  const std::string& key(std::size_t shard) const { return key_in(slot(shard)); }
  command<reply> write(std::size_t shard, std::uint64_t number = 0) const {
    return cmd::call("HINCRBY", key(shard), '#' + std::to_string(number), 1);
  }

  /// The outcome is filled in when the call ends.
  const outcome& start(command<reply> work) {
    outcome& place = outcomes_.emplace_back();
    subject.submit(std::move(work), [&place](const result<reply>& ended) { place = ended; });
    return place;
  }

  /// Starts `work` every `period` from now on.
  const tally& load(const command<reply>& work, duration period) {
    tally& count = tallies_.emplace_back();
    time.every(period, [this, work, &count] {
      subject.submit(work, [&count](const result<reply>& ended) {
        ++(ended ? count.succeeded : count.failed);
      });
      return true;
    });
    return count;
  }

  /// Whether one more of those calls succeeds within `limit`.
  bool succeeds_within(const tally& count, duration limit) {
    return time.run_until([&, before = count.succeeded] { return count.succeeded > before; },
                          limit);
  }

  world time;
  cluster servers{time, {.shards = 3, .copies = 2}};
  client subject;
  std::vector<std::uint64_t> runs;  ///< The numbers of the calls that ran, in that order.

private:
  std::deque<outcome> outcomes_;
  std::deque<tally> tallies_;
};

}  // namespace slotwise::sim
