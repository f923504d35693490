// Reads a cluster's state from etcd, and writes requests there.
#include <slotwise/local/cluster_keys.hpp>

#include <slotwise/local/failure.hpp>

#include <algorithm>
#include <random>

namespace slotwise::local {
namespace {

/// The controller takes requests in the order of their names, so these begin with the time.
std::string new_request_name() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::to_string(now / std::chrono::milliseconds(1)) + '-' +
         std::to_string(std::random_device()());
}

}  // namespace

cluster_keys::cluster_keys(slotwise::etcd::location where, slotwise::etcd::credentials who,
                           std::chrono::milliseconds patience)
    : client_(std::move(where), std::move(who), patience) {}

control::cluster_state cluster_keys::read(const std::string& prefix) {
  const auto found = client_.read(prefix);
  if (!found) throw failure(found.error().message);
  control::cluster_state state;
  state.load(*found);
  return state;
}

control::cluster_state cluster_keys::state() { return read(""); }

control::cluster_state cluster_keys::requests() {
  return read(control::keys::of(control::keys::requests));
}

void cluster_keys::wait_for_requests(const control::cluster_state& seen,
                                     std::chrono::milliseconds limit) {
  client_.wait_for_change(control::keys::of(control::keys::requests), seen.revision(), limit);
}

// The condition makes it safe to send again a write whose fate is unknown.
bool cluster_keys::put_unless_changed(const std::string& name, slotwise::etcd::revision seen,
                                      const control::request_record& request) {
  using slotwise::etcd::verdict;
  const std::string key = control::keys::of(control::keys::requests, name);
  const slotwise::etcd::transaction change{{slotwise::etcd::modified_at(key, seen)},
                                           {slotwise::etcd::put(key, control::encode(request))}};
  slotwise::etcd::outcome ended = client_.commit(change);
  const bool in_doubt = ended.what == verdict::unknown;
  if (in_doubt) ended = client_.commit(change);
  if (ended.what == verdict::succeeded) return true;
  if (ended.what == verdict::failed) return false;
  throw failure(ended.problem +
                (in_doubt ? "; it may have the request: see `slotwise cluster status`" : ""));
}

std::string cluster_keys::submit(const control::request_record& request) {
  std::string name = new_request_name();
  put_unless_changed(name, slotwise::etcd::revision::none, request);
  return name;
}

void cluster_keys::cancel(const std::string& name) {
  while (true) {
    const control::cluster_state now = requests();
    const auto* found = find(now.requests(), name);
    if (found == nullptr || !found->readable || found->ended() || found->cancel) return;
    control::request_record cancelled = found->value();
    cancelled.cancel = true;
    if (put_unless_changed(name, found->modified, cancelled)) return;
  }
}

void cluster_keys::carry_out(const control::request_record& request,
                             std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const std::string name = submit(request);
  while (true) {
    const control::cluster_state now = requests();
    const auto* found = find(now.requests(), name);
    if (found == nullptr) throw failure("the request has gone from etcd");
    if (found->state == control::request_state::done) return;
    if (found->ended()) throw failure("the controller gave up: " + found->note);
    if (std::chrono::steady_clock::now() >= deadline) {
      throw failure("the controller did not finish in time: " + found->note);
    }
    wait_for_requests(now, std::chrono::seconds(1));
  }
}

std::vector<std::string> shards_in_order(const control::cluster_state& state) {
  std::vector<std::string> ids;
  ids.reserve(state.shards().size());
  for (const auto& [id, shard] : state.shards()) ids.push_back(id);
  std::ranges::sort(ids, {}, [&](const std::string& id) {
    const auto& shard = state.shards().at(id);
    return std::pair(shard.slots.empty() ? slot_count : to_index(shard.slots.front().first),
                     shard.created);
  });
  return ids;
}

}  // namespace slotwise::local
