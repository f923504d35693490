// Begins a failover, calls it off, or ends it with a promotion.
#include "server/control/failover.hpp"

#include <tuple>

#include <fmt/core.h>

namespace slotwise::control {
namespace {

/// How many leases a failover waits for a replica that is live and does not answer.
constexpr int answer_leases = 2;
/// And for any missing copy, when even the best at hand has restarted and so may be far behind.
constexpr int restart_leases = 10;

class shard_review {
public:
  shard_review(review& r, const std::string& id, const stored<shard_record>& shard,
               shard_memory& memory)
      : r_(r),
        id_(id),
        shard_(shard),
        memory_(memory),
        lease_(r.state.lease()),
        pledge_(r.pledge_of(id, shard)) {}

  std::optional<change> next() {
    if (std::exchange(memory_.failover, shard_.failover) != shard_.failover) {
      memory_.failover_seen_at = r_.now;
      memory_.complained = false;
    }
    const bool leads = r_.state.primary_is_live(shard_) && !resigned();
    if (shard_.failover == 0) {
      const bool well = leads || is_heard();
      if (!well && anyone_could_lead()) return begin();
      return keep_up(well);
    }
    if (leads) return call_off("its primary is back");
    if (!anyone_could_lead()) return call_off("no live node has a copy");
    const std::optional<candidate> best = choose();
    if (!best || !heard_enough(*best)) {
      complain_of_the_missing();
      return std::nullopt;
    }
    return primary_is_fenced(*best) ? std::optional(promote(*best)) : std::nullopt;
  }

private:
  struct candidate {
    std::string node;
    const report_record* report;
  };

  bool resigned() const { return pledge_ != nullptr && pledge_->resigned; }

  /// The node's report, if it is of this term.
  const report_record* report_of(const std::string& node) const {
    const auto* report = r_.state.current_report(node);
    const bool current =
        report != nullptr && report->shard == id_ && report->in_term == shard_.in_term;
    return current ? report : nullptr;
  }

  /// Whether a primary without a lease is still serving on its replicas' promises, or may be: when
  /// etcd returns, the nodes do not all come back at the same moment.
  bool is_heard() {
    if (r_.is_live(shard_.primary) || resigned()) return false;
    bool heard = false;
    for (const replica_record& replica : shard_.replicas) {
      const report_record* report = report_of(replica.id);
      if (report != nullptr && report->hears_primary) {
        heard = true;
      } else if (r_.is_live(replica.id) || r_.absent_for(replica.id, lease_)) {
        return false;
      }
    }
    return heard;
  }

  bool anyone_could_lead() const {
    const auto* own = r_.state.current_report(shard_.primary);
    const bool afresh = own != nullptr && (own->run != shard_.primary_run || resigned());
    if (afresh && !own->failed && !own->stopping) return true;
    return std::ranges::any_of(shard_.replicas, [&](const replica_record& replica) {
      const auto* report = r_.state.current_report(replica.id);
      return report != nullptr && report->holds_a_copy();
    });
  }

  change write(const shard_record& next, const std::string& news, bool alarming = false) const {
    change made{.alarming = alarming};
    if (!news.empty()) made.news = fmt::format("shard {}: {}", brief(id_), news);
    made.put_shard(r_.state, id_, next);
    return made;
  }

  change begin() const {
    shard_record next = shard_.value();
    next.failover = r_.fresh_number();
    next.primary_health = node_health::failed;
    if (next.handover) next.handover->problem = "the primary failed";
    const char* why = resigned()                   ? "has resigned"
                      : r_.is_live(shard_.primary) ? "has restarted"
                                                   : "has lost its lease";
    change made = write(next, fmt::format("failing over: {} {}", brief(shard_.primary), why), true);
    made.require_same_run(r_.state, shard_.primary);
    return made;
  }

  change call_off(std::string_view why) const {
    shard_record next = shard_.value();
    next.failover = 0;
    if (r_.state.primary_is_live(shard_) && !resigned()) next.primary_health = node_health::online;
    return write(next, fmt::format("the failover is called off: {}", why));
  }

  /// The node's report, if it has come to rest for this failover.
  const report_record* answer_of(const std::string& node) const {
    const report_record* report = report_of(node);
    const bool answered = report != nullptr && report->failover == shard_.failover && report->at;
    return answered && !report->stopping ? report : nullptr;
  }

  /// The replica's answer, if it holds this shard's data. It then has followed a primary of the
  /// shard, so every primary since has known of it and has needed its promise or a lease.
  const report_record* vote_of(const replica_record& replica) const {
    const report_record* answer = answer_of(replica.id);
    if (answer == nullptr || !answer->holds_a_copy()) return nullptr;
    if (!replica.came_with) return answer;
    // A crash can move the position of what it came with, but only back, and leaves it ragged.
    const bool synced = *answer->at != *replica.came_with &&
                        (answer->copy == copy_state::exact || *replica.came_with == position{});
    return synced ? answer : nullptr;
  }

  std::optional<candidate> choose() const {
    std::vector<candidate> all;
    const report_record* own = answer_of(shard_.primary);
    if (own != nullptr && own->holds_a_copy()) all.push_back({shard_.primary, own});
    bool all_answered = true;
    for (const replica_record& replica : shard_.replicas) {
      if (const report_record* vote = vote_of(replica)) all.push_back({replica.id, vote});
      all_answered = all_answered && answer_of(replica.id) != nullptr;
    }
    if (all.empty()) {
      // An empty primary would wipe its replicas, so it leads only once none is known to have more.
      const bool empty = own != nullptr && !own->failed && own->copy == copy_state::empty;
      return empty && all_answered ? std::optional(candidate{shard_.primary, own}) : std::nullopt;
    }
    // Of equals, the choice varies with the shard, so that no one zone inherits all the primaries.
    return *std::ranges::max_element(all, {}, [&](const candidate& c) {
      return std::tuple(*c.report->at, c.report->copy, c.node == shard_.primary,
                        std::hash<std::string>{}(id_ + c.node));
    });
  }

  bool is_awaited(const std::string& node) const {
    return answer_of(node) == nullptr && !r_.state.is_superseded(node);
  }

  /// Whether to stop waiting for those that have not answered, one of which might have more.
  bool heard_enough(const candidate& best) {
    const bool complete = best.node == shard_.primary && best.report->copy == copy_state::exact &&
                          best.report->at->in_term == shard_.in_term;
    if (complete && resigned()) return true;
    const bool doubtful = !complete && !best.report->witnessed;
    const auto past = [&](int leases) {
      return r_.waited(memory_.failover_seen_at, lease_ * leases);
    };
    // A replica that its primary outlived lacks writes, so only an operator ends the wait.
    const replica_record* listed = shard_.replica(best.node);
    const bool outlived = listed != nullptr && listed->health == node_health::failed;
    const auto gives_up = [&] { return !outlived && past(restart_leases); };
    bool enough = !doubtful || !is_awaited(shard_.primary) || gives_up();
    for (const replica_record& replica : shard_.replicas) {
      if (!is_awaited(replica.id)) continue;
      if (replica.health == node_health::failed && !r_.is_live(replica.id)) continue;
      if (doubtful) {
        enough = gives_up() && enough;
      } else if (r_.is_live(replica.id)) {
        enough = past(answer_leases) && enough;
      } else {
        enough = r_.absent_for(replica.id, lease_) && enough;
      }
    }
    return enough;
  }

  void complain_of_the_missing() {
    if (memory_.complained || !r_.waited(memory_.failover_seen_at, lease_ * answer_leases)) return;
    memory_.complained = true;
    std::string missing = answer_of(shard_.primary) == nullptr ? ' ' + brief(shard_.primary) : "";
    for (const replica_record& replica : shard_.replicas) {
      if (answer_of(replica.id) == nullptr) missing += ' ' + brief(replica.id);
    }
    r_.warnings.push_back(
        fmt::format("shard {}: the failover is waiting for nodes that may have the best copy:{}. "
                    "If that lasts, start them, or give up their writes with remove-node --force",
                    brief(id_), missing));
  }

  /// Whether the process that had the term can acknowledge no more. It needs every replica ruled
  /// out, so it is enough that one no longer is.
  bool primary_is_fenced(const candidate& best) {
    if (resigned()) return true;
    bool voters = false;
    for (const replica_record& replica : shard_.replicas) {
      const report_record* vote = vote_of(replica);
      voters = voters || vote != nullptr;
      if (vote == nullptr || !vote->promise_over) continue;
      const bool bound =
          pledge_ != nullptr && std::ranges::count(pledge_->bound_to, replica.id) > 0;
      // Otherwise it may be counting on a lease that etcd ended early.
      if (bound || r_.waited(memory_.failover_seen_at, lease_)) return true;
    }
    // With nobody else to ask, a restarted node vouches for the end of its earlier process.
    return !voters && best.node == shard_.primary;
  }

  change promote(const candidate& best) const {
    shard_record next = shard_.value();
    const bool former_is_up = r_.is_live(shard_.primary) && !resigned();
    next.promote(best.node, best.report->run,
                 former_is_up ? node_health::loading : node_health::failed);
    change made =
        write(next,
              fmt::format("{} is the primary in term {}, from offset {}", brief(best.node),
                          to_number(next.in_term), best.report->at->offset),
              true);
    made.require_same_run(r_.state, shard_.primary);
    if (best.node != shard_.primary) made.require_same_run(r_.state, best.node);
    return made;
  }

  node_health health_of(const replica_record& replica) {
    if (!r_.is_live(replica.id)) {
      return r_.absent_for(replica.id, lease_) ? node_health::failed : replica.health;
    }
    const auto* any = r_.state.current_report(replica.id);
    if (any == nullptr) return replica.health;
    if (any->failed) return node_health::failed;
    const report_record* report = report_of(replica.id);
    return report != nullptr && report->in_sync ? node_health::online : node_health::loading;
  }

  bool is_abandoned(const std::string& request) const {
    const auto* found = find(r_.state.requests(), request);
    return found == nullptr || found->ended();
  }

  /// Replicas are judged only beside a working primary: `failed` then means that it outlived them.
  std::optional<change> keep_up(bool well) {
    shard_record next = shard_.value();
    if (next.move && is_abandoned(next.move->request)) next.move.reset();
    if (next.handover && is_abandoned(next.handover->request)) next.handover.reset();
    if (well) {
      next.primary_health = node_health::online;
    } else if (r_.is_live(shard_.primary) || r_.absent_for(shard_.primary, lease_)) {
      next.primary_health = node_health::failed;
    }

    std::string news;
    bool worse = false;
    for (replica_record& replica : next.replicas) {
      if (!well) break;
      const node_health health = health_of(replica);
      if (health == node_health::online && r_.is_live(replica.id)) replica.came_with.reset();
      // A link that is down for a moment, as at each new term, is no news to the whole cluster.
      if (health == node_health::loading && replica.health == node_health::online) {
        worse = true;
        if (!memory_.worse_since) memory_.worse_since = r_.now;
        if (!r_.waited(*memory_.worse_since, lease_ / 3)) continue;
      }
      if (health == node_health::failed && replica.health != health) {
        news = fmt::format("its replica {} has failed", brief(replica.id));
      }
      replica.health = health;
    }
    if (!worse) memory_.worse_since.reset();
    if (next.primary_health == node_health::failed &&
        shard_.primary_health != node_health::failed) {
      news =
          fmt::format("its primary {} is down, and no live node has a copy", brief(shard_.primary));
    }
    if (next == shard_) return std::nullopt;
    return write(next, news, true);
  }

  review& r_;
  const std::string& id_;
  const stored<shard_record>& shard_;
  shard_memory& memory_;
  const milliseconds lease_;
  const pledge_record* const pledge_;
};

}  // namespace

std::optional<change> review_shard(review& r, const std::string& id,
                                   const stored<shard_record>& shard, shard_memory& memory) {
  if (!shard.readable) return std::nullopt;
  return shard_review(r, id, shard, memory).next();
}

}  // namespace slotwise::control
