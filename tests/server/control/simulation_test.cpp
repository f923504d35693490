// Seeded runs. SLOTWISE_CONTROL_SEEDS is how many of each kind, from SLOTWISE_CONTROL_FIRST.
#include <gtest/gtest.h>

#include <iostream>

#include "server/control/small_cluster.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

void expect_none(std::size_t lost, const char* what) {
  if (lost > 0) throw std::logic_error(std::to_string(lost) + ' ' + what + " writes are lost");
}

class random_run : public small_cluster {
public:
  using small_cluster::small_cluster;

  /// Anything at all, many things at once. Writes may be lost.
  void chaos() {
    create(2, static_cast<std::uint32_t>(one_in(8) ? 0 : 1 + below(2)), below(3));
    late_one_in = one_in(2) ? 0 : 30 + below(300);
    for (int n = 0; n < 30; ++n) {
      if (one_in(3)) ask_for_something(true);
      pause_briefly();
      strike();
      run_for(milliseconds(below(one_in(3) ? 4000 : 500)));
    }
    heal();
    for (host& h : hosts) {
      if (h.running->service.status(now).failed) kill(h);
    }
    // A node that was told to stop may only now get round to it.
    run_for(3s);
    heal();
    act_as_operator();
    settle();
  }

  /// One node at a time fails, often in the middle of a request.
  void single_failures() {
    create(2, static_cast<std::uint32_t>(1 + below(2)), below(2));
    for (int n = 0; n < 3; ++n) {
      if (!one_in(4)) ask_for_something(false);
      pause_briefly();
      host& victim = one_in(4) && controller() != nullptr ? *controller() : any_host();
      fail_one(one_in(2) ? primary(below(sample_count)) : victim);
      run_for(milliseconds(below(7000)));
      heal();
      settle();
      expect_none(missing(confirmed), "confirmed");
      run_for(1s);
    }
  }

  /// Requests and clean restarts, with etcd slow or away now and then.
  void planned_changes() {
    create(2, 1, 2);
    link_delay = milliseconds(below(80));
    for (int n = 0; n < 8; ++n) {
      const std::string name = ask_for_something(true);
      if (one_in(3)) ask_for_something(true);
      pause_briefly();
      if (one_in(5)) cancel(name);
      if (one_in(5)) set_etcd_up(false);
      run_for(milliseconds(below(2000)));
      heal();
      settle();
      if (one_in(2)) continue;
      host& h = any_host();
      stop(h);
      run_until([&] { return !h.running; }, 3s);
      run_for(milliseconds(below(1000)));
      start(h);
      run_for(100ms);
      settle();
    }
    expect_none(missing(acknowledged), "acknowledged");
  }

private:
  host& any_host() { return hosts[below(hosts.size())]; }
  void pause_briefly() { run_for(milliseconds(below(one_in(2) ? 40 : 600))); }

  std::string any_shard() {
    const auto& all = state().shards();
    return std::next(all.begin(), static_cast<std::ptrdiff_t>(below(all.size())))->first;
  }

  std::string ask_for_something(bool may_remove) {
    switch (below(may_remove ? 9 : 5)) {
      case 0:
      case 1: return request({.kind = request_kind::failover, .shard = any_shard()});
      case 5: return request(plan(request_kind::add_shards, 1, state().settings()->replicas));
      case 6: return request({.kind = request_kind::remove_shard, .shard = any_shard()});
      case 7: return request({.kind = request_kind::remove_node, .node = any_host().id()});
      case 8: return request({.kind = request_kind::add_node, .node = any_host().id()});
      default: return request(move_of(below(sample_count), any_shard()));
    }
  }

  void fail_one(host& h) {
    switch (below(8)) {
      case 0: return wipe(h, one_in(2));
      case 1: return isolate(h);
      case 2: return end_lease(h);
      case 3:
        note("cut from etcd: " + h.info.endpoint.host);
        h.cut_from_etcd = true;
        return;
      case 4:
        note("freeze " + h.info.endpoint.host);
        if (h.running) h.running->frozen = true;
        return;
      case 5:
        kill(h);
        h.load_time = milliseconds(below(5000));
        return start(h);
      default: return kill(h);
    }
  }

  void strike() {
    host& h = any_host();
    switch (below(16)) {
      case 0: return cut(h, any_host());
      case 1: return stop(h);
      case 2: return set_etcd_up(!etcd_up);
      case 3: note("compact"); return etcd.compact();
      case 4:
        note("the watch dies on " + h.info.endpoint.host);
        if (h.running) h.running->watch_is_dead = true;
        return;
      case 5:
        note("all leases end");
        etcd.revoke_all();
        return etcd_changed();
      case 6:
        note("the store fails on " + h.info.endpoint.host);
        if (h.running && h.running->service.loaded() && one_in(3)) h.running->service.fail();
        return;
      case 7: return corner_a_primary();
      case 8:
      case 9:
      case 10: {
        const std::uint64_t lateness = late_one_in;
        heal();
        late_one_in = lateness;
        return;
      }
      default: return fail_one(h);
    }
  }

  /// The hardest case for the fence: it loses its replicas, then its lease, and is not told.
  void corner_a_primary() {
    host* h = owner(below(sample_count));
    if (h == nullptr) return;
    for (host& other : hosts) {
      if (!one_in(4)) cut(*h, other);
    }
    run_for(milliseconds(below(5000)));
    if (!one_in(4)) h->cut_from_etcd = true;
    end_lease(*h);
  }

  /// Does what only a person may: gives up a shard whose every copy is gone, and stops waiting.
  void act_as_operator() {
    if (run_until([&] { return unsettled().empty(); }, 45s)) return;
    add_spares(2);
    for (const auto& [id, each] : control::table<control::shard_record>(state().shards())) {
      const auto give_up_if_gone = [&](const std::string& node) {
        if (std::ranges::find(hosts, node, &host::id) != hosts.end()) return;
        request({.kind = request_kind::remove_node, .node = node, .force = true});
      };
      give_up_if_gone(each.primary);
      for (const control::replica_record& copy : each.replicas) give_up_if_gone(copy.id);
    }
    run_for(10s);
    for (const auto& [name, wish] : control::table<control::request_record>(state().requests())) {
      // The nodes that it was to place may have lost their disks.
      if (!wish.ended() && wish.kind == request_kind::add_shards) cancel(name);
    }
  }
};

void run_seeds(void (random_run::*story)(), std::uint64_t usual_seeds,
               std::initializer_list<const char*> reached) {
  const std::uint64_t first = test_setting("SLOTWISE_CONTROL_FIRST", 1);
  const std::uint64_t seeds = test_setting("SLOTWISE_CONTROL_SEEDS", usual_seeds);
  std::map<std::string, std::uint64_t> runs_with;
  std::cout << "seeds " << first << " to " << first + seeds - 1 << '\n';
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    random_run run(seed);
    try {
      (run.*story)();
    } catch (const std::exception& failure) {
      ADD_FAILURE() << "seed " << seed << ": " << failure.what()
                    << "\nfor its story: SLOTWISE_CONTROL_FIRST=" << seed
                    << " SLOTWISE_CONTROL_SEEDS=1";
    }
    if (seeds == 1) {
      std::cout << run.trace.view();
      for (const auto& entry : run.etcd.read().entries) {
        std::cout << entry.key << ' ' << entry.value << '\n';
      }
    }
    for (const char* text : reached) runs_with[text] += run.logged(text) ? 1 : 0;
  }
  for (const auto& [text, count] : runs_with) {
    std::cout << count << " runs with \"" << text << "\"\n";
    EXPECT_TRUE(count > 0 || seeds < usual_seeds) << "the simulation no longer reaches " << text;
  }
}

TEST(simulation, no_slot_has_two_owners_whatever_happens_and_all_heals) {
  run_seeds(&random_run::chaos, 12,
            {"is the primary in term", "called off", "was aborted", "has restarted"});
}

TEST(simulation, one_failure_loses_no_confirmed_write) {
  run_seeds(&random_run::single_failures, 12, {"is the primary in term", "moving 1 slots"});
}

TEST(simulation, planned_changes_lose_no_write) {
  run_seeds(&random_run::planned_changes, 8, {"pausing writes", "has the 1 slots", "has stopped"});
}

TEST(simulation, replays_from_its_seed) {
  const auto story = [](std::uint64_t seed) {
    random_run run(seed);
    run.single_failures();
    return run.trace.str();
  };
  const std::string first = story(1);
  EXPECT_EQ(story(1), first);
  EXPECT_NE(story(2), first);
}

enum class victim : std::uint8_t { giver, taker, controller };

/// Kills one party at the `step`th thing that happens after a request. False if it had ended by
/// then.
bool interrupt(request_kind kind, victim who, int step) {
  small_cluster c(static_cast<std::uint64_t>(step));
  c.create(2, 1);
  const bool moves = kind == request_kind::move;
  host& taker = moves ? c.primary(7) : c.replica();
  host& dies = who == victim::giver ? c.primary() : who == victim::taker ? taker : *c.controller();
  int seen = 0;
  c.on_milestone = [&] {
    if (++seen == step) c.kill(dies);
  };
  const std::string name =
      c.request(moves ? c.move_of(0, c.shard_id(7))
                      : control::request_record{.kind = kind, .shard = c.shard_id()});
  c.run_until([&] { return seen >= step || c.outcome_of(name).ended(); }, 10s);
  if (seen < step) return false;
  c.run_for(step % 2 == 0 ? 5s : 200ms);
  c.heal();
  c.settle();
  EXPECT_EQ(c.missing(c.confirmed), 0U) << c.trace.view();
  if (moves) {
    EXPECT_EQ(c.outcome_of(name).state, request_state::done) << c.trace.view();
    EXPECT_EQ(c.shard_id(0), c.shard_id(7));
  }
  return true;
}

TEST(simulation, any_party_may_die_at_any_step_of_a_move_or_a_planned_failover) {
  for (const request_kind kind : {request_kind::move, request_kind::failover}) {
    for (const victim who : {victim::giver, victim::taker, victim::controller}) {
      int step = 1;
      while (interrupt(kind, who, step)) ++step;
      EXPECT_GT(step, 6);
    }
  }
}

}  // namespace
}  // namespace slotwise::test
