// The typed commands on hashes, and the expiry of their fields.
#include "integration/typed/scenario.hpp"

#include <unordered_map>

namespace slotwise::test {
namespace {

SLOTWISE_SCENARIO(hashes_are_read_and_changed, everywhere) {
  db.expect(cmd::hget_all("h"), {});
  db.expect(cmd::hset("h", "a", "one"), true);
  db.expect(cmd::hset("h", "a", "uno"), false);
  db.expect(cmd::hset("h", {{"b", 2}, {"c", "3"}}), 2);
  db.expect(cmd::hset_nx("h", "b", "no"), false);
  db.expect(cmd::hincr_by("h", "b", 5), 7);
  db.expect(cmd::hincr_by_float("h", "c", 0.5), 3.5);
  db.expect(cmd::hget("h", "a"), "uno");
  db.expect(cmd::hget("h", "z"), nullopt);
  db.expect(cmd::hmget("h", {"z", "b"}), {nullopt, "7"});
  db.expect(cmd::hget_all("h"), {{"a", "uno"}, {"b", "7"}, {"c", "3.5"}});
  db.expect(cmd::hkeys("h"), {"a", "b", "c"});
  db.expect(cmd::hvals("h"), {"uno", "7", "3.5"});
  db.expect(cmd::hlen("h"), 3);
  db.expect(cmd::hstrlen("h", "a"), 3);
  db.expect(cmd::hexists("h", "a"), true);
  db.expect(cmd::hdel("h", "a"), 1);
  db.expect(cmd::hexists("h", "a"), false);
  db.expect(cmd::hget_all("h").as<std::unordered_map<std::string, double>>(),
            {{"b", 7}, {"c", 3.5}});
  db.expect(cmd::hdel("h", {"a", "b", "c"}), 2);
}

SLOTWISE_SCENARIO(hashes_give_random_fields, everywhere) {
  db.expect(cmd::hrand_field("h"), nullopt);
  db.run(cmd::hset("h", "a", 1));
  db.expect(cmd::hrand_field("h"), "a");
  db.expect(cmd::hrand_field("h", 2), {"a"});
  db.expect(cmd::hrand_field_with_values("h", -2), {{"a", "1"}, {"a", "1"}});
}

SLOTWISE_SCENARIO(hashes_give_up_fields, {{9, 1}, {8, 0}, true}) {
  db.run(cmd::hset("h", {{"a", 1}, {"b", 2}}));
  db.expect(cmd::hget_del("h", {"z", "a"}), {nullopt, "1"});
  db.expect(cmd::hkeys("h"), {"b"});
}

SLOTWISE_SCENARIO(fields_expire, {{9, 0}, {8, 0}}) {
  using enum field_change;
  db.run(cmd::hset("h", {{"a", 1}, {"b", 2}, {"c", 3}}));
  db.expect(cmd::hexpire("h", {"a", "z"}, 1h), {changed, no_such_field});
  db.expect(cmd::hexpire("h", {"a", "b"}, 2h, expire_if::has_none), {condition_not_met, changed});
  const auto times = db.run(cmd::httl("h", {"a", "c", "z"}));
  EXPECT_TRUE(is_about_an_hour(times.at(0)));
  EXPECT_EQ(times.at(1), time_to_live{.exists = true});
  EXPECT_EQ(times.at(2), time_to_live{.exists = false});
  db.expect(cmd::hpersist("h", {"b", "c"}), {changed, had_no_expiry});

  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  db.expect(cmd::hexpire_at("h", "b", now + 1h), {changed});
  db.expect(cmd::hexpire_time("h", {"b", "c"}), {{true, now + 1h}, {.exists = true}});
  db.expect(cmd::hexpire_at("h", "c", now - 1h), {deleted});
}

SLOTWISE_SCENARIO(fields_are_set_and_read_with_an_expiry, {{9, 0}, {8, 0}}) {
  db.expect(cmd::hset_ex("h", {{"a", 1}, {"b", 2}}, set_options().if_absent().ttl(1h)), true);
  db.expect(cmd::hset_ex("h", {{"c", 3}}, set_options().if_absent()), true);
  db.expect(cmd::hset_ex("h", {{"a", 0}, {"z", 0}}, set_options().if_present()), false);
  db.expect(cmd::hset_ex("h", {{"a", 4}}, set_options().keep_ttl()), true);
  db.expect(cmd::hget_ex("h", {"b", "z"}, expiry::never()), {"2", nullopt});
  db.expect(cmd::hget_ex("h", "c", 1h), {"3"});
  const auto times = db.run(cmd::httl("h", {"a", "b", "c"}));
  EXPECT_TRUE(is_about_an_hour(times.at(0)));
  EXPECT_EQ(times.at(1).remaining, nullopt);
  EXPECT_TRUE(is_about_an_hour(times.at(2)));
}

}  // namespace
}  // namespace slotwise::test
