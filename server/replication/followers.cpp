// Chooses between a partial and a full sync, and notes what each follower has confirmed.
#include "server/replication/followers.hpp"

#include <algorithm>

#include <slotwise/proto/host.hpp>

namespace slotwise::replication {

void followers::obey(const orders& next) {
  // It may have been in sync with the leader before.
  const time_point unknown_until =
      term_ == term::none ? shared_.now() + shared_.options.max_lag : time_point();
  duty_ = next.what;
  term_ = next.in_term;
  promise_ = next.promise;
  std::list<peer> kept;
  for (const node_id& id : next.peers) {
    if (const auto known = std::ranges::find(peers_, id, &peer::id); known != peers_.end()) {
      kept.splice(kept.end(), peers_, known);
    } else {
      peer& added = kept.emplace_back();
      added.id = id;
      added.maybe_in_sync_until = unknown_until;
    }
  }
  peers_.swap(kept);
}

std::string followers::objection_to(const follow_request& asked) const {
  if (std::ranges::find(peers_, asked.id, &peer::id) == peers_.end()) {
    return "it does not know the follower as a node of its shard";
  }
  if (duty_ == duty::lead && asked.in_term != term_) {
    return "it leads in term " + std::to_string(to_number(term_)) + ", not " +
           std::to_string(to_number(asked.in_term));
  }
  return is_whole(shared_.books.copy) ? "" : "it has no copy to lend";
}

void followers::admit(std::unique_ptr<peer_link> link, const follow_request& asked) {
  if (std::string why = objection_to(asked); !why.empty()) {
    return link->refuse(std::move(why), true);
  }
  const ledger& books = shared_.books;
  backlog& stream = shared_.stream;
  const bool fits = asked.copy == copy_state::exact && books.copy == copy_state::exact &&
                    books.line.includes(stream.end(), asked.line, asked.offset);
  std::shared_ptr<backlog::reader> reader = fits ? stream.open(asked.offset) : nullptr;
  const bool afresh = !reader;
  if (afresh) reader = stream.open();
  const std::uint64_t start = stream.progress_of(*reader).offset;
  link->send(
      welcome{shared_.server.self().id, duty_, term_, afresh, books.copy, books.entered(), start});

  peer& from = *std::ranges::find(peers_, asked.id, &peer::id);
  from.endpoint = proto::is_host(asked.endpoint.host) ? asked.endpoint : address();  // For INFO.
  from.applied = afresh ? 0 : from.applied;
  from.barrier = 0;
  from.flow.emplace(shared_, std::move(link), std::move(reader));
  if (afresh) from.flow->copy_first(~slot_mask());

  ++(afresh ? shared_.counts.full_served : shared_.counts.partial_served);
  std::string how = "partial sync from offset " + std::to_string(start);
  if (afresh && asked.copy == copy_state::exact) {
    ++shared_.counts.partial_refused;
    how = fits ? "full sync, since the backlog no longer has what it lacks"
               : "full sync, since its history is not part of this node's";
  } else if (afresh) {
    how = "full sync, since it has no exact copy";
  }
  shared_.options.inform(name_of(from.id, from.endpoint) + " follows: " + how);
}

void followers::receive() {
  for (peer& each : peers_) {
    if (!each.flow) continue;
    each.flow->receive();
    take_acknowledgement(each);
    drop_if_ended(each);
  }
}

void followers::take_acknowledgement(peer& from) {
  const acknowledgement& heard = from.flow->last_heard();
  if (heard.answers == 0) return;
  from.heard_at = from.flow->link().heard_at();
  if (heard.whole) from.applied = std::min(heard.applied, shared_.stream.end());
  from.maybe_in_sync_until =
      heard.in_sync ? *from.heard_at + shared_.options.max_lag : time_point();
  if (heard.promise_ms > 0 && heard.promise_ms >= promise_.count()) {
    from.promise_asked_at = time_point(time_point::duration(heard.answers));
  }
}

void followers::send(storage::unix_ms floor) {
  for (peer& each : peers_) {
    if (!each.flow) continue;
    each.flow->send(floor);
    drop_if_ended(each);
  }
}

void followers::drop_if_ended(peer& each) {
  const std::string& problem = each.flow->link().problem();
  if (problem.empty()) return;
  shared_.options.warn("lost the link to follower " + name_of(each.id, each.endpoint) + ": " +
                       problem);
  each.flow.reset();
}

bool followers::secure(std::uint64_t offset) {
  bool everywhere = true;
  for (peer& each : peers_) {
    if (shared_.events.reached(each.maybe_in_sync_until)) continue;
    if (each.flow && each.flow->last_heard().durable >= offset) continue;
    everywhere = false;
    if (!each.flow || each.barrier >= offset) continue;
    each.barrier = shared_.stream.end();
    each.flow->insert(mark::meaning::barrier, static_cast<std::int64_t>(each.barrier));
  }
  return everywhere;
}

link_details followers::link_of(const peer& each) const {
  link_details link{.lag_bytes = shared_.stream.end() - each.applied, .heard_at = each.heard_at};
  if (each.heard_at && (link.lag_bytes > 0 || !each.flow)) {
    link.lag = std::chrono::floor<std::chrono::milliseconds>(shared_.now() - *each.heard_at);
  }
  if (!each.flow) return link;
  const acknowledgement& heard = each.flow->last_heard();
  link.state = heard.whole ? link_state::streaming : link_state::full_sync;
  if (link.lag_bytes > 0) link.lag += std::chrono::milliseconds(heard.lag_ms);
  if (heard.whole) return link;
  link.copied_bytes = each.flow->copied_bytes();
  link.total_bytes = each.flow->total_bytes();
  return link;
}

void followers::describe(report& into) const {
  for (const peer& each : peers_) {
    const follower_status brief{.id = each.id,
                                .connected = each.flow.has_value(),
                                .in_sync = each.flow && each.flow->last_heard().in_sync,
                                .offset = each.applied,
                                .promise_asked_at = each.promise_asked_at};
    into.brief.followers.push_back(brief);
    into.full.followers.push_back({brief, each.endpoint, link_of(each)});
    if (each.flow && each.flow->last_heard().whole) into.confirmed.push_back(each.applied);
  }
}

}  // namespace slotwise::replication
