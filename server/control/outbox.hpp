// Packs the controller's changes into transactions.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/control/turn.hpp"

namespace slotwise::control {

/// One decision, to be made whole or not at all.
struct change {
  etcd::transaction body;
  std::string news;  ///< For the log, once it is made.
  bool alarming = false;

  /// Conditional on the key being as `old` shows it, which may be null.
  template <class Record>
  void put(std::string key, const stored<Record>* old, const Record& next) {
    body.when.push_back(etcd::modified_at(key, revision_of(old)));
    body.then.push_back(etcd::put(std::move(key), encode(next)));
  }

  void put_shard(const cluster_state& state, const std::string& id, const shard_record& next) {
    put(keys::of(keys::shards, id), find(state.shards(), id), next);
  }

  void put_standing(const cluster_state& state, const std::string& node, standing is) {
    put(keys::of(keys::standings, node), find(state.standings(), node), standing_record{is});
  }

  void require_same_run(const cluster_state& state, const std::string& node) {
    body.when.push_back(state.same_run(node));
  }
};

/// A key is busy from when a change to it is taken until the state shows the result, so that
/// nothing is decided twice. Nothing is retried: whoever decided looks again.
class outbox {
public:
  static constexpr std::size_t max_in_flight = 16;
  static constexpr std::size_t max_batch_bytes = 256 * 1024;

  bool is_busy(const std::string& key) const { return busy_.contains(key); }

  /// False, and it is dropped, if it involves a key that is busy.
  bool take(change next);

  void on_outcome(transaction_id id, const etcd::outcome& outcome);

  /// Gives the keys that are no longer busy.
  std::vector<std::string> settle(const turn& t);

  /// Each transaction is conditional on the election that the state shows.
  void send(const turn& t);

private:
  struct batch {
    std::vector<change> changes;
    time_point sent_at;
    std::optional<etcd::outcome> outcome;
  };

  std::set<std::string> busy_;
  std::deque<change> waiting_;  ///< Bounded by the number of keys.
  std::map<transaction_id, batch> in_flight_;
  time_point next_send_ = time_point::min();
  std::string last_refusal_;
};

}  // namespace slotwise::control
