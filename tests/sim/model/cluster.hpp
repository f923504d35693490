// The model cluster: its servers, the truth about its layout, and how news of changes spreads.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>

#include "sim/model/pushes.hpp"
#include "sim/model/server.hpp"

namespace slotwise::sim {

/// A slot on its way from one shard to another, key by key.
struct migration {
  bool has_moved(std::string_view key) const { return moved.contains(key); }

  std::size_t source = 0;
  std::size_t target = 0;
  std::set<std::string, std::less<>> moved;
};

class cluster {
public:
  cluster(world& surroundings, cluster_shape shape);
  cluster(const cluster&) = delete;
  cluster& operator=(const cluster&) = delete;

  /// A name that resolves to several servers.
  static address seed() { return {"seed.test", 6379}; }
  std::size_t seed_addresses() const noexcept;
  /// Null if nothing listens there.
  server* resolve(const core::dial_request& request);

  world& surroundings() const noexcept { return *world_; }
  const layout& truth() const noexcept { return *truth_; }
  const std::shared_ptr<const layout>& published() const noexcept { return truth_; }
  std::size_t size() const noexcept { return servers_.size(); }
  server& at(std::size_t index) { return servers_.at(index); }
  std::deque<server>& servers() noexcept { return servers_; }
  server& primary_of(hash_slot slot) { return at(truth_->primary_of(slot)); }
  /// A slot that `shard` had at the start.
  hash_slot first_slot_of(std::size_t shard) const noexcept;

  /// Changes the truth. The `witnesses` know at once, and the others within `gossip_time`.
  void change(const std::function<void(layout&)>& edit, const std::vector<std::size_t>& witnesses);
  /// Makes each of `replicas` the primary of its shard.
  void promote(const std::vector<std::size_t>& replicas);
  /// Moves slots in one step.
  void reassign(slot_range slots, std::size_t shard);
  /// Ends the server's ailments. It catches up with the news within `delay`.
  void heal(server& patient, duration delay = {});
  /// Gives the server, which must be down, a new id or a new address.
  void rename(server& which);
  void readdress(server& which);

  migration* migration_of(hash_slot slot);
  std::map<hash_slot, migration> migrations;

  pushes unasked{*this};
  std::function<void(const arrival&)> on_arrival;
  duration gossip_time = 100ms;
  duration latency = 200us;    ///< The least, one way. Each packet takes up to twice as long.
  bool rough_network = false;  ///< Splits packets anywhere, and now and then delays one.
  bool zones_in_map = true;    ///< Otherwise only HELLO tells a zone.
  std::size_t window_bytes = std::size_t{1} << 20U;  ///< Unread bytes that congest a connection.
  std::uint64_t connections_made = 0;

private:
  void gossip(server& listener, duration limit);

  world* world_;
  cluster_shape shape_;
  std::shared_ptr<const layout> truth_;
  std::deque<server> servers_;
  std::map<address, std::size_t> listeners_;
  std::size_t serial_;  // For new ids and addresses.
};

}  // namespace slotwise::sim
