// The decisions of a primary and of a replica whose roles come from a file.
#include "server/driver/director.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

namespace slotwise::server {
namespace {

using replication::copy_state;
using replication::duty;
using replication::history_id;
using replication::peer_standing;

/// The positions of other copies say nothing of each other: they may be of different shards.
bool continues(const peer_standing& later, const peer_standing& earlier) noexcept {
  return earlier.history != history_id::none &&
         (later.history == earlier.history || later.previous_history == earlier.history);
}

/// Why `answer` tells nothing of `peer`'s copy, or else empty.
std::string silence_of(const node_info& peer, const peer_standing& answer) {
  if (!answer.problem.empty()) return "cannot be asked (" + proto::readable(answer.problem) + ')';
  if (answer.id != peer.id) return "runs with another id than the topology file gives it";
  return answer.loaded ? "" : "is loading its store";
}

class decision {
public:
  explicit decision(const shard_situation& now) : now_(now) {
    next_.orders = {.serial = now.given.serial,
                    .shard = now.shard.id,
                    .in_term = std::max(now.given.in_term, now.own.at.in_term)};
    for (const node_description& node : now.shard.nodes) {
      if (node.id == now.self.id) continue;
      peers_.push_back(node);
      next_.orders.peers.push_back(node.id);
    }
  }

  direction as_primary() && {
    if (now_.given.what == duty::lead) {
      next_.orders.what = duty::lead;
    } else {
      next_.ask = peers_;
      if (has_heard_enough()) lead_or_borrow();
    }
    return std::move(next_);
  }

  direction as_replica() && {
    const node_info& primary = now_.shard.primary();
    const bool follows = now_.given.what == duty::follow && now_.given.source == primary;
    follows ? follow(primary, now_.given.in_term) : lend();
    if (follows && now_.linked) return std::move(next_);

    next_.ask = {primary};
    const peer_standing* const answer = answer_of(primary);
    if (answer == nullptr) return std::move(next_);
    const std::string named = "its primary " + primary.endpoint.to_string();
    if (const std::string silence = silence_of(primary, *answer); !silence.empty()) {
      next_.waiting_for = named + ' ' + silence;
    } else if (answer->what == duty::lead) {
      follow(primary, answer->ordered_term);
      warn_of_loss(primary, *answer);
    } else {
      if (answer->what == duty::follow) lend();
      next_.waiting_for = named + " does not lead yet: see its log, and that it has the same file";
    }
    return std::move(next_);
  }

private:
  const peer_standing* answer_of(const node_info& peer) const {
    const auto found = now_.answers.find(peer.id.text);
    return found == now_.answers.end() ? nullptr : &found->second;
  }

  /// Null unless it tells of the peer's copy.
  const peer_standing* copy_of(const node_info& peer) const {
    const peer_standing* const answer = answer_of(peer);
    return answer != nullptr && silence_of(peer, *answer).empty() ? answer : nullptr;
  }

  void lend() {
    next_.orders.what = duty::lend;
    next_.orders.source = {};
  }

  void follow(const node_info& source, replication::term in_term) {
    next_.orders.what = duty::follow;
    next_.orders.source = source;
    next_.orders.in_term = in_term;
  }

  void wait_for(const node_info& peer, std::string_view why) {
    if (!next_.waiting_for.empty()) next_.waiting_for += "; ";
    next_.waiting_for += fmt::format("its replica {} {}", peer.endpoint.to_string(), why);
  }

  bool has_heard_enough() {
    bool all_asked = true;
    for (const node_info& peer : peers_) {
      const peer_standing* const answer = answer_of(peer);
      if (answer == nullptr) {
        all_asked = false;
      } else if (const std::string silence = silence_of(peer, *answer); !silence.empty()) {
        if (now_.own.copy == copy_state::exact) continue;
        wait_for(peer, silence +
                           ", and may have writes that this node lacks: start it, or give them up "
                           "by taking it out of the topology file");
      } else if (answer->what == duty::lead || answer->what == duty::hold) {
        wait_for(peer, "takes itself for a primary: give both the same topology file, and SIGHUP");
      }
    }
    return all_asked && next_.waiting_for.empty();
  }

  void lead_or_borrow() {
    const node_info* furthest = nullptr;
    const peer_standing* best = is_whole(now_.own.copy) ? &now_.own : nullptr;
    replication::term highest = next_.orders.in_term;
    for (const node_info& peer : peers_) {
      const peer_standing* const theirs = copy_of(peer);
      if (theirs == nullptr) continue;
      highest = std::max({highest, theirs->ordered_term, theirs->at.in_term});
      if (!is_whole(theirs->copy) || (best != nullptr && theirs->at <= best->at)) continue;
      if (holds_other_keys(*theirs)) {
        if (theirs->has_keys) wait_for(peer, other_data);
        continue;
      }
      furthest = &peer;
      best = theirs;
    }
    if (best == nullptr) refuse_to_lead_without_data();
    if (!next_.waiting_for.empty()) return;

    if (furthest != nullptr) {
      follow(*furthest, best->at.in_term);
      return wait_for(*furthest, "has writes that this node lacks, which are being copied");
    }
    next_.orders.what = duty::lead;
    next_.orders.in_term = next_after(highest);
  }

  /// Whether borrowing from `theirs` would destroy keys that it never had.
  bool holds_other_keys(const peer_standing& theirs) const noexcept {
    return now_.own.has_keys && now_.own.copy != copy_state::filling &&
           !continues(theirs, now_.own);
  }

  /// No copy in the shard has a position.
  void refuse_to_lead_without_data() {
    if (now_.own.copy == copy_state::filling) {
      next_.waiting_for =
          "its copy is half made, and no replica has a whole one: list a node that has, or empty "
          "this node's store";
    } else if (!now_.own.has_keys) {
      for (const node_info& peer : peers_) {
        const peer_standing* const theirs = copy_of(peer);
        if (theirs != nullptr && theirs->has_keys) wait_for(peer, other_data);
      }
    }
  }

  void warn_of_loss(const node_info& primary, const peer_standing& theirs) {
    const peer_standing& own = now_.own;
    if (!own.has_keys || own.copy == copy_state::filling) return;
    if (is_whole(own.copy) && continues(theirs, own)) return;
    next_.warning = fmt::format(
        "this node has keys that it cannot trace to its primary {}: ALL ITS KEYS ARE BEING "
        "REPLACED by the primary's, since the topology file makes it a replica",
        primary.endpoint.to_string());
  }

  static constexpr std::string_view other_data =
      "has keys that it did not get from this node, and would lose them: make it the primary, or "
      "empty the store of one of the two";

  const shard_situation& now_;
  std::vector<node_info> peers_;
  direction next_;
};

}  // namespace

direction direct(const shard_situation& now) {
  return now.self.role == node_role::primary ? decision(now).as_primary()
                                             : decision(now).as_replica();
}

}  // namespace slotwise::server
