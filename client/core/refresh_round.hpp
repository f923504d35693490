// One refresh: asking nodes, and then seeds, until one gives a map of our cluster.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "core/refresh_sources.hpp"
#include "core/standalone_seeds.hpp"
#include "core/topology_query.hpp"

namespace slotwise::core {

/// A node that is slow to answer is not given up on; the next is asked as well, and the first good
/// answer wins. Seeds are dialled anew, so their names are resolved anew.
class refresh_round final : private alarm {
public:
  struct answer {
    topology map;
    address source;
  };
  /// Called once, from a turn. It may destroy the round.
  using completion = std::function<void(result<answer>)>;

  struct surroundings {
    context& shared;
    node_host& host;
    routing_table& table;
    dispatcher& path;
  };

  /// `patience` is how long one node gets before the next is asked too.
  refresh_round(surroundings around, source_wishes wishes, duration patience, completion done);
  ~refresh_round();

private:
  using question = topology_query::question;

  void ring() override;
  void ask(node& target, question what);
  bool ask_next();
  void try_other_addresses();
  void judge(topology_query& query);
  void judge_error(node& source, question asked, const error& failure);
  result<answer> ring_in_place_of(const topology& offered, const node& source) const;
  void accept(topology map, const node& source);
  void on_standalone(const node& source);
  void survey_seeds();
  void conclude();
  bool is_foreign(const topology& map) const;
  bool is_seed(const node& source) const;
  error summarise_failures() const;

  surroundings around_;
  completion done_;
  duration patience_;
  time_point ask_next_at_;
  std::vector<node*> sources_;  // Retained. Those before next_source_ have been asked.
  std::size_t next_source_ = 0;
  std::vector<address> seeds_;
  std::deque<std::pair<address, std::uint32_t>> seeds_to_dial_;  // With the address to start at.
  std::map<address, std::uint32_t> addresses_tried_;
  std::list<node> seed_nodes_;
  std::list<topology_query> queries_;

  std::optional<result<answer>> outcome_;
  std::optional<answer> foreign_;  // From a seed. Taken only if our own cluster is gone.
  std::vector<error> failures_;
  std::vector<replication_report> reports_;
  bool surveying_ = false;
};

}  // namespace slotwise::core
