// Our client of etcd, against real members.
#include "needs_etcd.hpp"

#include "server/etcd/blocking_client.hpp"

namespace slotwise::test {
namespace {

using etcd::revision;
using etcd::verdict;

/// Follows a whole prefix, but only while it is asked to wait.
class follower {
public:
  follower(const std::string& urls, revision after) : link(etcd::parse_location(urls), {}) {
    const auto take = [this](const etcd::changes& news) {
      for (const etcd::event& each : news.events) {
        seen.push_back((each.deleted ? "-" : "+") + each.entry.key);
      }
    };
    link.watch("", after, {take, [this] { gap = true; }});
  }

  template <class Condition>
  bool until(const Condition& holds) {
    return eventually([&] {
      link.turn(etcd::clock::now() + 20ms);
      return holds();
    });
  }
  bool sees(std::size_t count) {
    return until([&] { return seen.size() >= count; });
  }

  etcd::client link;
  std::vector<std::string> seen;
  bool gap = false;
};

/// Puts a key whatever becomes of the members, and only once.
revision add_key(etcd::blocking_client& db, const std::string& key) {
  etcd::outcome ended;
  EXPECT_TRUE(eventually([&] {
    ended = db.commit({{etcd::missing(key)}, {etcd::put(key, "")}});
    return ended.what == verdict::succeeded || ended.what == verdict::failed;
  })) << ended.problem;
  return ended.at;
}

class one_member : public needs_etcd {
protected:
  void SetUp() override {
    needs_etcd::SetUp();
    if (IsSkipped() || HasFailure()) return;
    static const local::etcd shared;
    endpoint = shared.urls();
    prefix = std::string("/") + ::testing::UnitTest::GetInstance()->current_test_info()->name();
    db.emplace(etcd::parse_location(endpoint + prefix));
  }

  verdict commit(const etcd::transaction& change) { return db->commit(change).what; }

  std::string endpoint;
  std::string prefix;
  std::optional<etcd::blocking_client> db;
};

TEST_F(one_member, keeps_any_bytes_under_the_prefix_and_shows_no_other_keys) {
  const std::string bytes("\0\xff\"\n", 4);
  etcdctl(endpoint, {"put", prefix + "-neighbour/a", "theirs"});
  const etcd::outcome put = db->commit({{}, {etcd::put("a", "ours"), etcd::put(bytes, bytes)}});
  ASSERT_EQ(put.what, verdict::succeeded) << put.problem;

  EXPECT_EQ(etcdctl(endpoint, {"get", prefix + "/a", "--print-value-only"}), "ours\n");
  EXPECT_THAT(db->read()->entries,
              ::testing::ElementsAre(etcd::key_value{bytes, bytes, put.at, put.at},
                                     etcd::key_value{"a", "ours", put.at, put.at}));
}

TEST_F(one_member, a_transaction_runs_only_if_every_comparison_holds) {
  const revision made = add_key(*db, "k");
  const revision changed = db->commit({{}, {etcd::put("k", "v")}}).at;
  for (const auto& wrong : {etcd::missing("k"), etcd::created_at("k", changed),
                            etcd::modified_at("k", made), etcd::modified_at("other", made)}) {
    EXPECT_EQ(commit({{etcd::missing("other"), wrong}, {etcd::erase("k")}}), verdict::failed);
  }
  EXPECT_EQ(
      commit({{etcd::created_at("k", made), etcd::modified_at("k", changed)}, {etcd::erase("k")}}),
      verdict::succeeded);
  EXPECT_THAT(db->read()->entries, IsEmpty());
}

TEST_F(one_member, what_is_over_etcds_limits_is_refused_with_the_reason) {
  etcd::transaction many;
  while (many.then.size() < etcd::max_operations) {
    many.then.push_back(etcd::put(std::to_string(many.then.size()), ""));
  }
  EXPECT_EQ(commit(many), verdict::succeeded);
  many.then.push_back(etcd::put("one more", ""));
  EXPECT_THAT(db->commit(many).problem, HasSubstr("too many operations"));
  EXPECT_EQ(commit(many), verdict::refused);
  EXPECT_EQ(commit({{}, {etcd::put("k", std::string(etcd::max_request_bytes, 'x'))}}),
            verdict::refused);
}

TEST_F(one_member, a_read_of_many_pages_is_of_one_revision) {
  constexpr std::size_t count = 2 * etcd::client::keys_per_page + 1;
  for (std::size_t n = 0; n < count;) {
    etcd::transaction some;
    for (; n < count && some.then.size() < etcd::max_operations; ++n) {
      some.then.push_back(etcd::put("k" + std::to_string(n), ""));
    }
    ASSERT_EQ(commit(some), verdict::succeeded);
  }
  etcd::client reader(etcd::parse_location(endpoint + prefix), {});
  std::optional<etcd::result<etcd::snapshot>> read;
  reader.read("", [&](auto all) { read = std::move(all); });
  revision last = revision::none;
  while (!read) {
    last = db->commit({{}, {etcd::put("z", "on the last page")}}).at;
    reader.turn(etcd::clock::now() + 100ms);
  }
  const etcd::snapshot& all = **read;
  ASSERT_EQ(all.entries.size(), count + 1);
  EXPECT_EQ(all.entries.back().modified, all.at);
  EXPECT_LT(all.at, last);
}

TEST_F(one_member, a_lease_holds_its_keys_until_it_ends) {
  const etcd::lease_id lease = db->grant(60s)->id;
  ASSERT_EQ(commit({{}, {etcd::put("k", "", lease)}}), verdict::succeeded);
  EXPECT_EQ(db->keep_alive(lease)->length, 60s);
  const etcd::snapshot before = *db->read();
  EXPECT_EQ(before.entries.at(0).lease, lease);
  EXPECT_FALSE(db->wait_for_change("", before.at, 200ms));

  EXPECT_TRUE(db->revoke(lease));
  EXPECT_TRUE(db->revoke(lease));
  EXPECT_TRUE(db->wait_for_change("", before.at, 30s));
  EXPECT_THAT(db->read()->entries, IsEmpty());
  EXPECT_EQ(db->keep_alive(lease)->length, 0s);
  EXPECT_EQ(commit({{}, {etcd::put("k", "", lease)}}), verdict::refused);
}

TEST_F(one_member, a_watch_gives_what_it_missed_or_says_that_it_was_compacted) {
  const revision first = add_key(*db, "a");
  const revision second = db->commit({{}, {etcd::erase("a")}}).at;
  add_key(*db, "b");
  follower early(endpoint + prefix, first);
  ASSERT_TRUE(early.sees(2));
  EXPECT_THAT(early.seen, ::testing::ElementsAre("-a", "+b"));

  // Just at the deletion, which etcd then forgets.
  etcdctl(endpoint, {"compact", "--physical", std::to_string(static_cast<std::int64_t>(second))});
  follower late(endpoint + prefix, first);
  EXPECT_TRUE(late.until([&] { return late.gap; }));
  EXPECT_THAT(late.seen, IsEmpty());
}

TEST_F(one_member, a_watch_of_a_revision_that_etcd_has_lost_ends_in_a_gap) {
  follower ahead(endpoint + prefix, revision{1'000'000});
  EXPECT_TRUE(ahead.until([&] { return ahead.gap; }));
}

TEST_F(one_member, a_member_of_another_etcd_cluster_is_not_believed) {
  const local::etcd first;
  etcd::blocking_client other(etcd::parse_location(first.urls() + ',' + endpoint), {}, 0s);
  ASSERT_TRUE(other.read());
  first.member(0).kill();
  EXPECT_THAT(other.read().error().message, HasSubstr("another etcd cluster"));
}

class three_members : public needs_etcd {};

TEST_F(three_members, a_lease_and_a_watch_outlast_a_frozen_member_and_then_a_dead_one) {
  const local::etcd meta({.members = std::vector<local::machine>(3)});
  etcd::blocking_client db(etcd::parse_location(meta.urls()), {}, 30s);
  follower watcher(meta.urls(), add_key(db, "before"));
  const auto in_use = [&]() -> local::etcd_member& {
    std::size_t number = 0;
    while (meta.member(number).url() != watcher.link.state().endpoint) ++number;
    return meta.member(number);
  };
  const etcd::lease_id lease = db.grant(3s)->id;
  const auto kept = [&] { return db.keep_alive(lease)->length == 3s; };
  add_key(db, "a");
  ASSERT_TRUE(watcher.sees(1));

  local::etcd_member& frozen = in_use();
  ASSERT_TRUE(kept());
  frozen.freeze();
  ASSERT_TRUE(kept());
  add_key(db, "b");
  ASSERT_TRUE(watcher.until([&] { return !kept() || watcher.seen.size() == 2; }));
  frozen.thaw();

  in_use().kill();
  ASSERT_TRUE(kept());
  add_key(db, "c");
  ASSERT_TRUE(watcher.sees(3));
  EXPECT_THAT(watcher.seen, ::testing::ElementsAre("+a", "+b", "+c"));
  EXPECT_FALSE(watcher.gap);
}

TEST_F(three_members, a_member_without_a_majority_renews_nothing_and_the_watch_resumes_later) {
  const local::etcd meta({.members = std::vector<local::machine>(3)});
  const std::size_t leader = meta.leader();
  const std::string alone = meta.member(leader).url();
  etcd::blocking_client db(etcd::parse_location(alone), {}, 0s);
  follower watcher(alone, add_key(db, "before"));
  const etcd::lease_id lease = db.grant(60s)->id;
  for (const std::size_t step : {1, 2}) meta.member((leader + step) % 3).kill();

  // It takes itself for the leader for a second more, and would say yes.
  EXPECT_FALSE(db.keep_alive(lease));
  ASSERT_TRUE(watcher.until(
      [&] { return watcher.link.state().problem.find("no leader") != std::string::npos; }));
  EXPECT_FALSE(watcher.link.state().reachable);
  EXPECT_EQ(db.commit({{}, {etcd::put("never", "")}}).what, verdict::refused);

  meta.member((leader + 1) % 3).launch();
  add_key(db, "after");
  ASSERT_TRUE(watcher.sees(1));
  EXPECT_THAT(watcher.seen, ::testing::ElementsAre("+after"));
}

}  // namespace
}  // namespace slotwise::test
