// The real controller among 2,000 scripted nodes, of which 499 primaries fail at once.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <span>

#include <slotwise/local/etcd.hpp>

#include "server/control/small_cluster.hpp"
#include "server/etcd/blocking_client.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

using control::report_record;

constexpr std::size_t crowd_shards = 500;
constexpr std::uint32_t crowd_replicas = 3;

/// Two real members, a controller and a bystander, and a crowd that only writes what nodes would.
class crowd : public small_cluster {
public:
  /// Up to `batch` of the crowd's writes share a transaction, as real nodes' never do.
  explicit crowd(std::size_t batch) : small_cluster(1), batch_(batch) {
    etcd.journal.emplace();
    writing = false;
    std::vector<node_info> nodes;
    for (std::size_t n = 0; n < crowd_shards * (crowd_replicas + 1); ++n) {
      const std::string name = "n" + std::to_string(n);
      const std::string id = server::derived_id(name);
      const control::node_record place{{name, 7000}, "", std::string("az-") + "abcd"[n % 4]};
      write(control::keys::nodes, id, place);
      write(control::keys::live, id, control::liveness_record{run});
      report(id, {.run = run, .loaded = true, .at = control::position{}});
      nodes.push_back({{id}, place.endpoint, "", place.zone});
    }
    flush(etcd::max_operations);
    add_spares(2);
    run_for(300ms);
    const std::string name =
        request({.settings{.replicas = crowd_replicas},
                 .shards = plan_shards(state(), std::move(nodes), crowd_shards, crowd_replicas)});
    while (!outcome_of(name).ended()) advance(etcd::max_operations);
    for (int n = 0; n < 5; ++n) advance(etcd::max_operations);
  }

  /// Gives the time until the last successor is named.
  milliseconds fail_primaries(std::size_t count) {
    const time_point start = now;
    for (const auto& [id, each] : state().shards()) {
      if (dead_.size() < count) dead_.insert(each.primary);
    }
    promises_end_ = now + 3s;
    const auto failing = [&] {
      return std::ranges::any_of(state().shards(), [&](const auto& entry) {
        return dead_.contains(entry.second.primary);
      });
    };
    // The latest that etcd would notice.
    after(3500ms, [&] {
      for (const std::string& id : dead_) {
        pending_.push_back(etcd::erase(control::keys::of(control::keys::live, id)));
      }
    });
    while (failing() && now - start < 60s) advance(batch_);
    return std::chrono::duration_cast<milliseconds>(now - start);
  }

  /// The replica that has the most, which is what `advance` reports of the last.
  static constexpr std::size_t best_replica = crowd_replicas - 1;

private:
  static constexpr control::run_id run{1};

  void write(std::string_view family, const std::string& id, const auto& record) {
    pending_.push_back(etcd::put(control::keys::of(family, id), control::encode(record)));
  }

  void report(const std::string& id, const report_record& next) {
    if (std::exchange(reports_[id], next) != next) write(control::keys::reports, id, next);
  }

  /// At 2,000 transactions a second.
  void flush(std::size_t batch) {
    const std::vector<etcd::operation> all = std::exchange(pending_, {});
    etcd::transaction next;
    for (const etcd::operation& op : all) {
      next.then.push_back(op);
      if (next.then.size() < batch && &op != &all.back()) continue;
      etcd.commit(std::exchange(next, {}));
      etcd_changed();
      run_for(milliseconds(++sent_ % 2));
    }
  }

  void advance(std::size_t batch) {
    for (const auto& [id, each] : state().shards()) {
      const bool led = !dead_.contains(each.primary);
      report_record said{.run = run,
                         .loaded = true,
                         .copy = control::copy_state::exact,
                         .shard = id,
                         .in_term = each.in_term};
      control::pledge_record pledge{.shard = id, .in_term = each.in_term};
      std::uint64_t offset = 0;
      for (const control::replica_record& copy : each.replicas) {
        if (dead_.contains(copy.id)) continue;
        report_record own = said;
        own.hears_primary = own.in_sync = led;
        if (each.failover != 0) {
          own.at = {each.in_term, ++offset};
          own.failover = each.failover;
          own.witnessed = true;
          own.promise_over = now >= promises_end_;
        }
        report(copy.id, own);
        pledge.bound_to.push_back(copy.id);
      }
      said.as_of = each.modified;
      if (!led) continue;
      if (reports_[each.primary].in_term != each.in_term) {
        write(control::keys::pledges, each.primary, pledge);
      }
      report(each.primary, said);
    }
    flush(batch);
    run_for(100ms);
  }

  const std::size_t batch_;
  std::vector<etcd::operation> pending_;
  std::uint64_t sent_ = 0;
  std::map<std::string, report_record> reports_;
  std::set<std::string> dead_;
  time_point promises_end_;
};

void expect_the_same_of_a_real_etcd(const model_etcd& model) {
  const local::etcd server;
  etcd::blocking_client client(etcd::parse_location(server.urls()), {}, 60s);
  std::size_t fullest = 0;
  const auto start = std::chrono::steady_clock::now();
  for (auto [body, expected] : *model.journal) {
    if (expected.what == etcd::verdict::refused) continue;
    for (etcd::operation& op : body.then) op.lease = etcd::lease_id::none;
    const etcd::outcome real = client.commit(body);
    ASSERT_EQ(real.what, expected.what) << real.problem;
    ASSERT_EQ(real.at, expected.at);
    fullest = std::max(fullest, body.when.size());
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << "replayed " << model.journal->size() << " transactions in " << taken.count()
            << " s\n";
  EXPECT_GT(fullest, etcd::max_operations - 3) << "no transaction came near the limit";

  etcd::snapshot modelled = model.read();
  for (etcd::key_value& entry : modelled.entries) entry.lease = etcd::lease_id::none;
  EXPECT_TRUE(client.read()->entries == modelled.entries);
}

TEST(scale, primaries_of_499_shards_are_replaced_within_10_seconds_and_etcd_s_limits) {
  // With 1 it is as in life, and takes longer.
  crowd c(test_setting("SLOTWISE_CONTROL_BATCH", 64));
  const auto before = c.state().shards();
  const host* decider = c.controller();
  struct cost {
    std::chrono::duration<double, std::milli> total{}, longest{};
    std::size_t calls = 0;
  };
  std::map<bool, cost> costs;
  c.on_work = [&](const host& h, std::chrono::duration<double, std::milli> spent) {
    cost& sum = costs[&h == decider];
    sum = {sum.total + spent, std::max(sum.longest, spent), sum.calls + 1};
  };
  const std::size_t earlier = c.etcd.journal->size();
  const milliseconds taken = c.fail_primaries(499);
  EXPECT_LT(taken, 10s);

  std::size_t promoted = 0;
  for (const auto& [id, shard] : c.state().shards()) {
    promoted += shard.primary == before.at(id).replicas.at(crowd::best_replica).id ? 1 : 0;
  }
  EXPECT_EQ(promoted, 499U);

  std::size_t transactions = 0;
  std::size_t most_bytes = 0;
  for (const auto& [body, outcome] : std::span(*c.etcd.journal).subspan(earlier)) {
    if (body.when.empty() || body.when[0].key != control::keys::election) continue;
    ++transactions;
    std::size_t bytes = 0;
    for (const etcd::operation& op : body.then) bytes += op.key.size() + op.value.size();
    most_bytes = std::max(most_bytes, bytes);
  }
  EXPECT_LT(transactions, promoted) << "changes are not sharing transactions";
  std::cout << "promoted after " << taken.count() << " ms, in " << transactions
            << " transactions of up to " << most_bytes << " bytes\n";
  for (const auto& [decides, sum] : costs) {
    std::cout << (decides ? "the controller: " : "another node: ") << sum.calls << " calls, "
              << sum.total.count() << " ms of CPU, the longest " << sum.longest.count() << " ms\n";
  }

  if (!local::find_etcd() && std::getenv("CI") == nullptr) GTEST_SKIP() << "etcd is not installed";
  expect_the_same_of_a_real_etcd(c.etcd);
}

}  // namespace
}  // namespace slotwise::test
