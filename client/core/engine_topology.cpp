// Starting refreshes, and putting their results to use.
#include <algorithm>

#include "core/engine.hpp"

namespace slotwise::core {

using namespace std::chrono_literals;

void engine::begin_refresh() {
  if (source_ == refreshes::delegated) return context_.outside.delegate_refresh();
  context_.counters.refreshes.add();
  const auto patience =
      std::min<duration>(std::chrono::duration_cast<duration>(100ms * schedule_.scale()), 1s);
  round_ = std::make_unique<refresh_round>(
      refresh_round::surroundings{context_, *this, table_, dispatcher_},
      source_wishes{doubted_source_ ? &*doubted_source_ : nullptr,
                    asked_in_vain_ && schedule_.was_requested()},
      patience, [this](result<refresh_round::answer> outcome) { end_refresh(std::move(outcome)); });
}

void engine::end_refresh(result<refresh_round::answer> outcome) {
  round_.reset();
  const bool was_second_opinion = std::exchange(doubted_source_, std::nullopt).has_value();
  refresh_report report{.map = table_.snapshot()};
  if (outcome) {
    const auto [map, doubtful] = table_.reconcile(outcome->map);
    asked_in_vain_ = schedule_.was_requested() && map == report.map;
    report.map = map;
    if (doubtful && !was_second_opinion) doubted_source_ = outcome->source;
  } else {
    report.failure = outcome.error();
    context_.log(log_level::warning, {},
                 "cannot refresh the topology: " + outcome.error().message());
  }
  apply(report);
  context_.outside.on_refreshed(report);
  if (doubted_source_ || (table_.empty() && context_.settings.lazy_connect)) schedule_.request();
}

void engine::refresh_for_follower() {
  context_.read_clock();
  schedule_.join();
}

void engine::follow(refresh_report report) {
  if (closed_) return;
  followed_ = std::move(report);
  context_.want_turn();
}

void engine::apply(const refresh_report& report) {
  const bool first = table_.empty();
  if (!report.failure || first) table_.adopt(report.map);
  if (first) warm_by_ = context_.now() + std::max<duration>(context_.stall_after, 100ms);
  connect_failure_ = connecting_.empty() ? std::nullopt : report.failure;
  schedule_.finish(table_.members().size(), report.failure);
  if (table_.snapshot()->independent()) schedule_.stop();  // Nothing can change that map.
  publish();
  dispatcher_.on_refreshed();
  subscriptions_.on_refreshed();
}

void engine::publish() {
  const auto& map = table_.snapshot();
  if (source_ == refreshes::delegated || map == published_ || *map == *published_) return;
  published_ = map;
  context_.log(log_level::info, {},
               "topology: " + std::to_string(map->shards().size()) + " shards, " +
                   std::to_string(map->node_count()) + " nodes, " +
                   std::to_string(map->covered_slots()) + " slots");
  const auto elsewhere = [](const node* each) { return each->place() == locality::cross_zone; };
  if (context_.settings.read == read_policy::zone &&
      std::ranges::all_of(table_.members(), elsewhere)) {
    context_.log(log_level::warning, {},
                 "no node is in zone " + context_.settings.zone + ", so every read crosses zones");
  }
  call_hook(context_.settings.on_topology, map);
}

}  // namespace slotwise::core
