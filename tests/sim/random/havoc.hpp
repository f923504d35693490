// The faults and planned changes of a random run.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/model/client.hpp"

namespace slotwise::sim {

/// Each fault heals by itself.
class havoc {
public:
  /// Aims at the servers of `hot_slots` more often than at others.
  havoc(cluster& servers, client& subject, std::vector<hash_slot> hot_slots);

  /// Starts nothing after `end`.
  void start(time_point end);
  bool over() const noexcept;

private:
  using fault = void (havoc::*)();

  void strike();
  server& any_server();
  hash_slot any_slot();
  std::size_t any_shard();
  duration any_length();

  void afflict(server& victim, const std::string& name, const ailments& what);
  void replace_if_primary(server& victim);
  void step_migration(hash_slot slot, std::size_t step);

  void crash();
  void freeze();
  void partition();
  void lose_zone();
  void lose_replies();
  void slow_down();
  void refuse_commands();
  void refuse_connections();
  void give_partial_maps();
  void reset_connection();
  void silence_connection();
  void fail_over();
  void migrate_by_key();
  void migrate_at_once();
  void stall_client();

  cluster& cluster_;
  world& world_;
  dice& luck_;
  client& client_;
  std::vector<hash_slot> slots_;
  std::vector<fault> faults_;
  std::set<std::size_t> afflicted_;
  time_point end_;
  duration pause_{};
};

}  // namespace slotwise::sim
