// Asking for a map, and deciding what each answer is worth.
#include "core/refresh_round.hpp"

#include <algorithm>
#include <set>

#include <slotwise/proto/text.hpp>
#include <slotwise/proto/topology_factory.hpp>

namespace slotwise::core {
namespace {

constexpr std::uint32_t max_addresses_per_seed = 8;

void for_each_node(const topology& map, const auto& visit) {
  for (const shard& each : map.shards()) {
    visit(each.primary);
    std::ranges::for_each(each.replicas, visit);
  }
}

// A failure that the user can put right says more than one more node being down.
bool is_telling(const error& failure) { return failure.kind() != errc::unavailable; }

}  // namespace

refresh_round::refresh_round(surroundings around, source_wishes wishes, duration patience,
                             completion done)
    : around_(around),
      done_(std::move(done)),
      patience_(patience),
      sources_(pick_sources(around.shared, around.table, wishes)),
      seeds_(pick_seeds(around.shared, around.table)) {
  for (node* source : sources_) source->retain();
  for (const address& seed : seeds_) seeds_to_dial_.emplace_back(seed, addresses_tried_[seed]++);
  around_.shared.set_alarm(*this, around_.shared.now());
}

refresh_round::~refresh_round() {
  queries_.clear();
  for (node* source : sources_) source->release();
  around_.shared.cancel_alarm(*this);
}

void refresh_round::ring() {
  context& shared = around_.shared;
  while (!outcome_) {
    const auto finished = std::ranges::find_if(queries_, &topology_query::finished);
    if (finished != queries_.end()) {
      std::list<topology_query> taken;
      taken.splice(taken.end(), queries_, finished);
      judge(taken.front());
    } else if (!surveying_ && shared.now() >= ask_next_at_ && ask_next()) {
      continue;
    } else if (queries_.empty()) {
      conclude();
    } else {
      return shared.set_alarm(
          *this, surveying_ ? never : std::max(ask_next_at_, shared.now() + patience_ / 4));
    }
  }
  auto outcome = std::move(*outcome_);
  std::exchange(done_, {})(std::move(outcome));
}

void refresh_round::ask(node& target, question what) {
  ask_next_at_ = around_.shared.now() + patience_;
  queries_.emplace_back(around_.shared, around_.path, static_cast<alarm&>(*this), target, what);
}

bool refresh_round::ask_next() {
  if (next_source_ < sources_.size()) {
    ask(*sources_[next_source_++], question::slots);
    return true;
  }
  try_other_addresses();
  if (seeds_to_dial_.empty()) return false;
  const auto [seed, rotation] = seeds_to_dial_.front();
  seeds_to_dial_.pop_front();
  ask(seed_nodes_.emplace_back(around_.shared, around_.host, seed, rotation), question::slots);
  return true;
}

// A seed's name may stand for many nodes, and the first of them may be the one that hangs.
void refresh_round::try_other_addresses() {
  for (const node& seed : seed_nodes_) {
    const auto known = std::min<std::size_t>(seed.address_count(), max_addresses_per_seed);
    std::uint32_t& tried = addresses_tried_[seed.info().endpoint];
    while (tried < known) seeds_to_dial_.emplace_back(seed.info().endpoint, tried++);
  }
}

void refresh_round::judge(topology_query& query) {
  ask_next_at_ = {};
  if (query.failure) {
    judge_error(query.target(), query.asked(), *query.failure);
  } else if (query.map) {
    accept(std::move(*query.map), query.target());
  } else if (query.target().mode() == server_mode::cluster) {
    // The standalone seed is a stray, such as an old address that has been given to something else.
    around_.shared.log(log_level::warning, {},
                       "some seeds are standalone servers: using the cluster of the others");
    ask(query.target(), question::slots);
  } else {
    reports_.push_back({query.target().info().endpoint, std::move(query.text)});
  }
}

void refresh_round::judge_error(node& source, question asked, const error& failure) {
  if (failure.kind() != errc::server_error) {
    const errc code = failure.kind() == errc::timeout || failure.kind() == errc::connection_lost
                          ? errc::unavailable
                          : failure.kind();
    failures_.emplace_back(code, failure.cause(), failure.node());
    return;
  }
  const std::string said = proto::printable(failure.cause());
  const bool passing = classify(failure.cause()).has_value();
  if (asked == question::replication && !passing) {
    outcome_ = error(errc::invalid_options,
                     "several seeds are standalone servers, and INFO cannot tell whether they "
                     "belong together (" +
                         said + "): give only one",
                     failure.node());
  } else if (asked == question::slots && source.mode() == server_mode::cluster && !passing) {
    ask(source, question::shards);
  } else if (asked == question::slots && (source.mode() == server_mode::standalone || !passing)) {
    on_standalone(source);
  } else {
    failures_.emplace_back(said.starts_with("NOPERM") ? errc::auth_failed : errc::unavailable,
                           "the node will not give its slot map: " + said, failure.node());
  }
}

// The ring is the map. A server was asked only to see that it is there and lets us in.
result<refresh_round::answer> refresh_round::ring_in_place_of(const topology& offered,
                                                              const node& source) const {
  if (offered.shards().size() > 1) {
    return error(errc::invalid_options,
                 "this is a node of a cluster, not an independent server: remove sharding=ketama",
                 source.name());
  }
  const auto& placement = around_.shared.ring;
  return answer{proto::topology_factory::independent(placement->shards(), placement),
                source.info().endpoint};
}

void refresh_round::accept(topology map, const node& source) {
  if (around_.shared.ring) {
    outcome_ = ring_in_place_of(map, source);
    return;
  }
  answer offered{std::move(map), source.info().endpoint};
  if (!is_foreign(offered.map)) {
    outcome_ = std::move(offered);
    return;
  }
  failures_.emplace_back(errc::unavailable, "this address belongs to another cluster",
                         source.name());
  around_.shared.log(log_level::warning, source.name(), failures_.back().cause());
  if (is_seed(source)) foreign_ = std::move(offered);
}

void refresh_round::on_standalone(const node& source) {
  const bool alone = std::ranges::all_of(around_.shared.settings.seeds, [&](const address& seed) {
    return seed == source.info().endpoint;
  });
  topology map = standalone_topology(source.info().endpoint);
  if (alone || around_.shared.ring || is_foreign(map)) return accept(std::move(map), source);
  survey_seeds();
}

void refresh_round::survey_seeds() {
  surveying_ = true;
  queries_.clear();
  // Closed but not destroyed: the query that is being judged still holds its node.
  for (node& asked : seed_nodes_) asked.shut_down();
  for (const address& seed : seeds_) {
    ask(seed_nodes_.emplace_back(around_.shared, around_.host, seed), question::replication);
  }
}

// Nobody is left to ask.
void refresh_round::conclude() {
  if (surveying_ && !reports_.empty()) {
    std::ranges::sort(reports_, {}, &replication_report::seed);
    auto joined = join_standalone_seeds(reports_);
    outcome_ = joined ? result<answer>(answer{std::move(*joined), {}}) : joined.error();
  } else if (surveying_ || !foreign_) {
    outcome_ = summarise_failures();
  } else if (foreign_->map.clustered() || around_.shared.settings.seeds.size() == 1) {
    outcome_ = std::move(*foreign_);
  } else {
    survey_seeds();
  }
}

// Addresses are reused, but a node's id is its own for life.
bool refresh_round::is_foreign(const topology& map) const {
  std::set<std::string_view> ours;
  for_each_node(*around_.table.snapshot(), [&](const node_info& each) {
    if (!each.id.empty()) ours.insert(each.id.text);
  });
  bool shares_a_node = false;
  for_each_node(map, [&](const node_info& each) {
    shares_a_node = shares_a_node || ours.contains(each.id.text);
  });
  return !ours.empty() && !shares_a_node;
}

bool refresh_round::is_seed(const node& source) const {
  return std::ranges::any_of(seed_nodes_, [&](const node& seed) { return &seed == &source; });
}

error refresh_round::summarise_failures() const {
  constexpr std::size_t max_named = 4;
  if (failures_.empty()) return {errc::unavailable, "no node and no seed can be reached"};
  const auto telling = std::ranges::find_if(failures_, is_telling);
  const error& first = telling != failures_.end() ? *telling : failures_.front();
  std::string cause(first.cause());
  std::set<std::string_view> named{first.node()};
  for (const error& other : failures_) {
    if (named.insert(other.node()).second && named.size() <= max_named)
      cause += "; " + other.message();
  }
  if (named.size() > max_named)
    cause += "; and " + std::to_string(named.size() - max_named) + " more";
  return {first.kind(), cause, first.node()};
}

}  // namespace slotwise::core
