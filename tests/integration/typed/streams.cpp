// The typed commands on streams and their consumer groups.
#include "integration/typed/scenario.hpp"

namespace slotwise::test {
namespace {

stream_entry entry(std::uint64_t n) { return {{n, 0}, {{"n", std::to_string(n)}}}; }

void add_entries(stage& db, std::string_view key, std::uint64_t count) {
  for (std::uint64_t n = 1; n <= count; ++n) {
    db.expect(cmd::xadd(key, {{"n", n}}, xadd_options().id({n, 0})), {n, 0});
  }
}

SLOTWISE_SCENARIO(streams_are_written_and_listed, everywhere) {
  db.expect(cmd::xadd_if_exists("s", {{"n", 0}}), nullopt);
  add_entries(db, "s", 3);
  db.expect(cmd::xrange("s"), {entry(1), entry(2), entry(3)});
  db.expect(cmd::xrange("s", stream_id(1, 0).next(), stream_id::max(), 1), {entry(2)});
  db.expect(cmd::xrev_range("s", {2, 0}), {entry(2), entry(1)});
  db.expect(cmd::xdel("s", {{1, 0}, {9, 0}}), 1);
  db.run(cmd::xset_id("s", {7, 7}));
  db.expect(cmd::xinfo_stream("s"), {2, 0, 3, {2, 0}, {7, 7}, {1, 0}});

  const stream_id id = db.run(cmd::xadd_if_exists("s", {{"f", "x"}, {"f", ""}})).value();
  EXPECT_GT(id, stream_id(7, 7));
  const stream_entry last = db.run(cmd::xrange("s", id)).at(0);
  EXPECT_EQ(last, (stream_entry{id, {{"f", "x"}, {"f", ""}}}));
  EXPECT_EQ(last.find("f"), &last.fields[0].second);
  EXPECT_EQ(last.find("x"), nullptr);
}

SLOTWISE_SCENARIO(streams_are_trimmed, everywhere) {
  add_entries(db, "s", 6);
  db.expect(cmd::xtrim("s", stream_trim::max_len(1).roughly()), 0);  // All share one node.
  db.expect(cmd::xtrim("s", stream_trim::max_len(0).roughly(5)), 0);
  db.expect(cmd::xtrim("s", stream_trim::min_id({3, 0})), 2);
  db.run(cmd::xadd("s", {{"n", 7}}, xadd_options().trim(stream_trim::max_len(2))));
  db.expect(cmd::xlen("s"), 2);
}

SLOTWISE_SCENARIO(streams_are_read_and_waited_for, everywhere) {
  add_entries(db, "{t}a", 3);
  add_entries(db, "{t}b", 1);
  db.expect(cmd::xread("{t}a", stream_id(1, 0), xread_options().count(1).block(wait_forever)),
            {{"{t}a", {entry(2)}}});
  db.expect(cmd::xread({{"{t}a", stream_id(2, 0)}, {"{t}b", stream_id()}}),
            {{"{t}a", {entry(3)}}, {"{t}b", {entry(1)}}});
  db.expect(cmd::xread("{t}a", stream_position::end(), xread_options().block(2ms)), {});
}

SLOTWISE_SCENARIO(groups_deliver_each_entry_to_one_consumer, everywhere) {
  const auto fresh = stream_position::undelivered();
  db.run(cmd::xgroup_create("s", "g", stream_position::end(), xgroup_options().make_stream()));
  db.expect(cmd::xpending("s", "g"), {});
  add_entries(db, "s", 4);
  db.expect(cmd::xread_group("s", "g", "block", fresh, xread_options().count(2)),
            {{"s", {entry(1), entry(2)}}});
  db.expect(cmd::xread_group({{"s", fresh}}, "g", "streams", xread_options().count(1).block(1h)),
            {{"s", {entry(3)}}});
  db.expect(cmd::xread_group("s", "g", "streams", fresh, xread_options().no_ack()),
            {{"s", {entry(4)}}});
  db.expect(cmd::xread_group("s", "g", "streams", fresh), {});
  db.expect(cmd::xpending("s", "g"), {3, {1, 0}, {3, 0}});

  db.run(cmd::xdel("s", stream_id(1, 0)));
  db.expect(cmd::xread_group("s", "g", "block", stream_id()), {{"s", {{{1, 0}, {}}, entry(2)}}});
  db.expect(cmd::xack("s", "g", std::vector<stream_id>{{1, 0}, {2, 0}, {4, 0}}), 2);
  db.expect(cmd::xgroup_del_consumer("s", "g", "streams"), 1);
  db.expect(cmd::xgroup_destroy("s", "g"), true);
}

SLOTWISE_SCENARIO(groups_are_described, everywhere) {
  add_entries(db, "s", 3);
  db.run(cmd::xgroup_create("s", "g", stream_id()));
  EXPECT_TRUE(mentions(db.attempt(cmd::xgroup_create("s", "g", stream_id())), "BUSYGROUP"));
  db.expect(cmd::xgroup_create_consumer("s", "g", "ada"), true);
  db.expect(cmd::xinfo_groups("s"), {{"g", 1, 0, {}, nullopt, 3}});
  db.run(cmd::xgroup_set_id("s", "g", stream_id(1, 0), xgroup_options().entries_read(1)));
  db.run(
      cmd::xread_group("s", "g", "ada", stream_position::undelivered(), xread_options().count(1)));
  db.expect(cmd::xinfo_groups("s"), {{"g", 1, 1, {2, 0}, 2, 1}});
  const consumer_info ada = db.run(cmd::xinfo_consumers("s", "g")).at(0);
  EXPECT_EQ(ada.name, "ada");
  EXPECT_EQ(ada.pending, 1);
  EXPECT_LT(ada.idle, 1h);
}

SLOTWISE_SCENARIO(idle_entries_are_claimed, everywhere) {
  add_entries(db, "s", 4);
  db.run(cmd::xgroup_create("s", "g", stream_id()));
  db.run(
      cmd::xread_group("s", "g", "ada", stream_position::undelivered(), xread_options().count(3)));
  db.expect(cmd::xclaim("s", "g", "bob", 1h, stream_id(1, 0)), {});
  const auto aged = xclaim_options().idle(2h).deliveries(7);
  db.expect(cmd::xclaim("s", "g", "bob", 0s, {{1, 0}, {2, 0}}, aged), {entry(1), entry(2)});
  db.expect(cmd::xclaim_ids("s", "g", "cy", 0s, stream_id(4, 0), xclaim_options().force()),
            {{4, 0}});

  const auto count = [&](const xpending_options& filter) {
    return db.run(cmd::xpending("s", "g", 10, filter)).size();
  };
  EXPECT_EQ(count(xpending_options().idle_for(1h)), 2U);
  EXPECT_EQ(count(xpending_options().consumer("ada")), 1U);
  EXPECT_EQ(count(xpending_options().between({2, 0}, {4, 0})), 3U);
  const pending_entry first = db.run(cmd::xpending("s", "g", 1)).at(0);
  EXPECT_EQ(first, (pending_entry{{1, 0}, "bob", first.idle, 7}));
  EXPECT_GT(first.idle, 1h);

  db.run(cmd::xdel("s", stream_id(2, 0)));
  db.expect(cmd::xauto_claim("s", "g", "cy", 1h, {}, 1), {{2, 0}, {entry(1)}, {}});
  db.expect(cmd::xauto_claim("s", "g", "cy", 1h, {2, 0}), {{}, {}, {{2, 0}}});
}

}  // namespace
}  // namespace slotwise::test
