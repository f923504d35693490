// The typed commands on lists and sets.
#include "integration/typed/scenario.hpp"

namespace slotwise::test {
namespace {

SLOTWISE_SCENARIO(lists_are_read_and_changed, everywhere) {
  db.expect(cmd::lpush_x("l", "a"), 0);
  db.expect(cmd::rpush("l", {"c", "d"}), 2);
  db.expect(cmd::lpush("l", "b"), 3);
  db.expect(cmd::lpush_x("l", "a"), 4);
  db.expect(cmd::rpush_x("l", {"a", "a"}), 6);
  db.expect(cmd::linsert_before("l", "c", 1), 7);
  db.expect(cmd::linsert_after("l", "c", 2), 8);
  db.expect(cmd::linsert_after("l", "z", 3), -1);
  db.expect(cmd::lrange("l", 0, -1), {"a", "b", "1", "c", "2", "d", "a", "a"});
  db.expect(cmd::lpos("l", "a"), 0);
  db.expect(cmd::lpos("l", "a", lpos_options().rank(-2)), 6);
  db.expect(cmd::lpos("l", "z"), nullopt);
  db.expect(cmd::lpos("l", "a", 0, lpos_options().max_len(7)), {0, 6});
  db.expect(cmd::lrem("l", -2, "a"), 2);
  db.run(cmd::lset("l", -1, "e"));
  db.expect(cmd::lindex("l", -1), "e");
  db.expect(cmd::lindex("l", 99), nullopt);
  db.run(cmd::ltrim("l", 1, -2));
  db.expect(cmd::llen("l"), 4);
}

SLOTWISE_SCENARIO(lists_are_popped, everywhere) {
  using enum list_end;
  db.expect(cmd::lpop("{t}l"), nullopt);
  db.expect(cmd::lpop("{t}l", 2), {});
  db.expect(cmd::lmpop("{t}l", left), nullopt);
  db.run(cmd::rpush("{t}l", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}));
  db.expect(cmd::lpop("{t}l"), "1");
  db.expect(cmd::rpop("{t}l"), "10");
  db.expect(cmd::lpop("{t}l", 2), {"2", "3"});
  db.expect(cmd::rpop("{t}l", 2).as<std::vector<int>>(), {9, 8});
  db.expect(cmd::lmpop({"{t}none", "{t}l"}, right, 2), popped<strings>{"{t}l", {"7", "6"}});
  db.expect(cmd::lmove("{t}l", "{t}l", left, right), "4");
  db.expect(cmd::lrange("{t}l", 0, -1), {"5", "4"});
}

SLOTWISE_SCENARIO(lists_are_waited_for, everywhere) {
  using enum list_end;
  db.expect(cmd::blpop("{t}l", 2ms), nullopt);
  db.run(cmd::rpush("{t}l", {1, 2, 3, 4, 5, 6}));
  db.expect(cmd::blpop({"{t}none", "{t}l"}, 1h), popped<std::string>{"{t}l", "1"});
  db.expect(cmd::brpop("{t}l", wait_forever), popped<std::string>{"{t}l", "6"});
  db.expect(cmd::blmpop({"{t}none", "{t}l"}, left, 1500ms, 2), popped<strings>{"{t}l", {"2", "3"}});
  db.expect(cmd::blmove("{t}l", "{t}to", right, left, 1h), "5");
  db.expect(cmd::lrange("{t}to", 0, -1), {"5"});
}

SLOTWISE_SCENARIO(sets_are_read_and_changed, everywhere) {
  const std::string bytes("\0\r\n\xff", 4);
  db.expect(cmd::sadd("{t}s", strings{"a", "", bytes, "a"}), 3);
  db.expect_members(cmd::smembers("{t}s"), {"a", "", bytes});
  db.expect(cmd::scard("{t}s"), 3);
  db.expect(cmd::sismember("{t}s", bytes), true);
  db.expect(cmd::smismember("{t}s", {"z", ""}), {false, true});
  db.expect(cmd::srem("{t}s", {"", "z"}), 1);
  db.expect(cmd::smove("{t}s", "{t}to", bytes), true);
  db.expect(cmd::srand_member("{t}s"), "a");
  db.expect(cmd::srand_member("{t}s", -2), {"a", "a"});
  db.expect(cmd::spop("{t}s"), "a");
  db.expect(cmd::spop("{t}s"), nullopt);
  db.expect(cmd::spop("{t}to", 5), {bytes});
}

SLOTWISE_SCENARIO(sets_are_combined, everywhere) {
  const strings both{"{t}a", "{t}b"};
  db.run(cmd::sadd("{t}a", {1, 2, 3}));
  db.run(cmd::sadd("{t}b", {2, 3, 4}));
  db.expect_members(cmd::sunion(both), {"1", "2", "3", "4"});
  db.expect_members(cmd::sinter(both), {"2", "3"});
  db.expect_members(cmd::sdiff(both), {"1"});
  db.expect(cmd::sinter_card(both), 2);
  db.expect(cmd::sinter_card(both, 1), 1);
  db.expect(cmd::sunion_store("{t}d", both), 4);
  db.expect(cmd::sdiff_store("{t}d", both), 1);
  db.expect(cmd::sinter_store("{t}d", both), 2);
  db.expect(cmd::smembers("{t}d").as<std::set<std::uint8_t>>(), {2, 3});
}

}  // namespace
}  // namespace slotwise::test
