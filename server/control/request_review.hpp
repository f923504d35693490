// The controller's work on operators' requests.
#pragma once

#include <map>
#include <set>
#include <string>

#include "server/control/review.hpp"
#include "server/control/slot_set.hpp"

namespace slotwise::control {

/// Takes each open request one step on. `endings` is when the others were seen to end.
void review_requests(review& r, outbox& out, sightings& endings);

/// What the requests of one review share.
struct request_index {
  /// By each range's last slot: its first, and its shard.
  std::map<hash_slot, std::pair<hash_slot, const std::string*>> owners;
  std::multimap<std::string_view, const std::string*> transfers;  ///< Shards, by request.
  std::set<std::string> leaving;                                  ///< Shards being removed.
};

/// One step of one request. It keeps nothing: all that it goes by is in etcd.
class request_review {
public:
  /// A move or a handover is tried this often, each time with twice as long a pause allowed.
  static constexpr std::uint32_t max_attempts = 4;
  static constexpr milliseconds first_pause_limit{500};

  request_review(review& r, outbox& out, const request_index& index, const std::string& name,
                 const stored<request_record>& request)
      : r_(r),
        state_(r.state),
        out_(out),
        index_(index),
        name_(name),
        old_(request),
        next_(request.value()) {}

  void step();

private:
  // Shards and nodes.
  void add_shards();
  std::string plans_problem() const;
  bool may_place(const std::string& node, bool keys_may_stay_or_go);
  bool keeps_its_keys(const std::string& node) const;
  void add_shard(const shard_plan& plan);
  void add_node();
  void remove_node();
  void replace_dead_primary(const std::string& id, const stored<shard_record>& shard);
  void remove_shard();

  // Transfers.
  void fail_over();
  void hand_over(const std::string& id, const stored<shard_record>& shard, const std::string& to);
  void move();
  void start_move(const std::string& from, const slot_set& slots, const std::string& to);
  bool clear_transfers();
  milliseconds pause_limit() const;

  /// Null, and the request fails, if there is no such shard.
  const stored<shard_record>* named_shard();

  /// Conditional on the request being unchanged, and so not cancelled.
  void submit(change made);
  /// Writes the request, if this changes it, together with `with`.
  void record(request_state state, std::string note, change with = {});
  void wait(std::string note) { record(next_.state, std::move(note)); }
  void wait_for_shard(std::string_view id) {
    wait("waiting for shard " + brief(id) + ", which is busy or down");
  }
  void fail(std::string note) { record(request_state::failed, std::move(note)); }

  review& r_;
  const cluster_state& state_;
  outbox& out_;
  const request_index& index_;
  const std::string& name_;
  const stored<request_record>& old_;
  request_record next_;
};

}  // namespace slotwise::control
