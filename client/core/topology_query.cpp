// Asking a node for its map, on the same path as any call.
#include "core/topology_query.hpp"

#include <slotwise/proto/topology_reply.hpp>

namespace slotwise::core {

topology_query::topology_query(context& shared, dispatcher& path, alarm& listener, node& target,
                               question what)
    : context_(shared), path_(path), listener_(listener), target_(target), asked_(what) {
  if (what == question::replication) {
    request_.add(std::pair("INFO", "replication"));
  } else {
    request_.add(std::pair("CLUSTER", what == question::slots ? "SLOTS" : "SHARDS"));
  }
  request_.seal();
  prepare(request_, {.timeout = shared.settings.connect_timeout});
  progress.internal = true;
  shared.counters.topology_queries.add();
  target.retain();
  path.start_on(*this, target);
}

topology_query::~topology_query() {
  if (!finished_) path_.withdraw(*this);
  target_.release();
}

void topology_query::on_reply(resp::view value, const std::string& from) noexcept {
  finish();
  if (asked_ == question::replication) {
    text = value.text();
    return;
  }
  const std::string& host = target_.info().endpoint.host;
  auto parsed = asked_ == question::slots
                    ? proto::parse_cluster_slots(value, host)
                    : proto::parse_cluster_shards(value, host, context_.settings.tls.enabled);
  if (!parsed.map) {
    failure.emplace(errc::protocol_error,
                    "the slot map is malformed: " + std::string(parsed.problem), from);
  } else if (parsed.map->shards().empty()) {
    failure.emplace(errc::no_owner, "the node knows no owner for any slot: is the cluster created?",
                    from);
  } else {
    map = std::move(parsed.map);
  }
}

void topology_query::on_error(error cause) noexcept {
  finish();
  failure = std::move(cause);
}

void topology_query::finish() {
  finished_ = true;
  context_.advance_alarm(listener_, context_.now());
}

}  // namespace slotwise::core
