// The typed commands on strings, their bits, and HyperLogLogs.
#include "integration/typed/scenario.hpp"

namespace slotwise::test {
namespace {

SLOTWISE_SCENARIO(strings_are_read_and_changed, everywhere) {
  db.expect(cmd::get("k"), nullopt);
  db.expect(cmd::get_set("k", "hello"), nullopt);
  db.expect(cmd::append("k", " world"), 11);
  db.expect(cmd::set_range("k", 6, "there!"), 12);
  db.expect(cmd::get_range("k", 6, -2), "there");
  db.expect(cmd::strlen("k"), 12);
  db.expect(cmd::get_set("k", "new"), "hello there!");
  db.expect(cmd::get_ex("k", 1h), "new");
  db.expect(cmd::get_ex("k", expiry::unchanged()), "new");
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("k"))));
  db.expect(cmd::get_ex("k", expiry::never()), "new");
  db.expect(cmd::ttl("k"), {.exists = true});
  db.expect(cmd::get_ex("k", std::chrono::system_clock::now() + 1h), "new");
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("k"))));
  db.expect(cmd::get_del("k"), "new");
  db.expect(cmd::get_del("k"), nullopt);
}

SLOTWISE_SCENARIO(strings_are_set_with_conditions_and_expiry, everywhere) {
  db.expect(cmd::set("k", "1", set_options().if_present()), false);
  db.expect(cmd::set("k", "2", set_options().if_absent().ttl(1h)), true);
  db.expect(cmd::set("k", "3", set_options().if_absent()), false);
  db.expect(cmd::set("k", "4", set_options().if_present().keep_ttl()), true);
  db.expect(cmd::get_set("k", "5", set_options().if_absent()), "4");
  db.expect(cmd::get("k"), "4");
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("k"))));

  const auto in_an_hour = std::chrono::system_clock::now() + 1h;
  db.expect(cmd::set("at", "v", set_options().expire_at(in_an_hour)), true);
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("at"))));
  db.run(cmd::set("for", "v", 1h));
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("for"))));
}

SLOTWISE_SCENARIO(strings_are_compared_and_swapped, {{9, 1}, since::never, true}) {
  db.expect(cmd::mset_ex({{"{t}a", 1}, {"{t}b", "2"}}, set_options().if_absent().ttl(1h)), true);
  db.expect(cmd::mset_ex({{"{t}a", 3}, {"{t}c", 3}}, set_options().if_absent()), false);
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("{t}b"))));
  db.expect(cmd::set("{t}a", "", set_options().if_equal("2")), false);
  db.expect(cmd::set("{t}a", "", set_options().if_equal("1")), true);
  db.expect(cmd::set("{t}a", "last", set_options().if_equal("")), true);
  db.expect(cmd::del_if_eq("{t}a", "1"), false);
  db.expect(cmd::del_if_eq("{t}a", "last"), true);
}

SLOTWISE_SCENARIO(strings_count, everywhere) {
  db.expect(cmd::incr("n"), 1);
  db.expect(cmd::incr_by("n", INT64_MAX - 1), INT64_MAX);
  EXPECT_TRUE(failed(db.attempt(cmd::incr("n")), errc::server_error, delivery::rejected));
  db.expect(cmd::decr_by("n", INT64_MAX), 0);
  db.expect(cmd::decr("n"), -1);
  db.expect(cmd::incr_by_float("n", 0.25), -0.75);
}

SLOTWISE_SCENARIO(strings_of_one_slot_go_together, everywhere) {
  db.run(cmd::mset(string_map{{"{t}a", "ohmytext"}}));
  db.expect(cmd::mset_nx({{"{t}a", "2"}, {"{t}b", "2"}}), false);
  db.expect(cmd::mset_nx({{"{t}c", "mynewtext"}}), true);
  db.expect(cmd::mget({"{t}a", "{t}b", "{t}c"}), {"ohmytext", nullopt, "mynewtext"});
  db.expect(cmd::lcs("{t}a", "{t}c"), "mytext");
  db.expect(cmd::lcs_len("{t}a", "{t}c"), 6);
  db.expect(cmd::lcs_runs("{t}a", "{t}c"), {{4, 5, 4}, {2, 0, 2}});
  db.expect(cmd::lcs_runs("{t}a", "{t}c", 3), {{4, 5, 4}});
}

SLOTWISE_SCENARIO(bits_are_set_counted_and_combined, everywhere) {
  db.expect(cmd::set_bit("{t}a", 9, true), false);
  db.expect(cmd::set_bit("{t}a", 9, true), true);
  db.expect(cmd::get_bit("{t}a", 9), true);
  db.expect(cmd::get_bit("{t}a", 8), false);
  db.run(cmd::set("{t}b", "\xff\xf0"));
  db.expect(cmd::bit_count("{t}b"), 12);
  db.expect(cmd::bit_count("{t}b", 1, -1), 4);
  db.expect(cmd::bit_count("{t}b", 1, -1, bit_unit::bits), 11);
  db.expect(cmd::bit_pos("{t}b", false), 12);
  db.expect(cmd::bit_pos("{t}b", true, 1), 8);
  db.expect(cmd::bit_pos("{t}b", false, 0, 0), -1);
  db.expect(cmd::bit_pos("{t}b", true, 3, 5, bit_unit::bits), 3);

  db.expect(cmd::bit_and("{t}and", {"{t}a", "{t}b"}), 2);
  db.expect(cmd::bit_or("{t}or", {"{t}a", "{t}b"}), 2);
  db.expect(cmd::bit_xor("{t}xor", {"{t}a", "{t}b"}), 2);
  db.expect(cmd::bit_not("{t}not", "{t}a"), 2);
  db.expect(cmd::mget({"{t}and", "{t}or", "{t}xor", "{t}not"}),
            {std::string("\0\x40", 2), "\xff\xf0", "\xff\xb0", "\xff\xbf"});
}

SLOTWISE_SCENARIO(bit_fields_overflow_as_each_step_says, everywhere) {
  const auto field = bit_field::unsigned_at(4, 8);
  db.expect(cmd::bitfield("k", bitfield_steps()
                                   .set(field, 250)
                                   .incr_by(field, 10, bit_overflow::fail)
                                   .incr_by(field, 10, bit_overflow::saturate)
                                   .incr_by(field, 255)),
            {0, nullopt, 255, 254});
  db.expect(cmd::bitfield("k", bitfield_steps().get(field).get(bit_field::signed_at(4, 8))),
            {254, -2});
}

SLOTWISE_SCENARIO(hyperloglogs_count_different_elements, everywhere) {
  db.expect(cmd::pfadd("{t}a", {1, 2, 3}), true);
  db.expect(cmd::pfadd("{t}a", "2"), false);
  db.expect(cmd::pfadd("{t}b", {3, 4}), true);
  db.expect(cmd::pfcount({"{t}a", "{t}b"}), 4);
  db.run(cmd::pfmerge("{t}b", "{t}a"));
  db.expect(cmd::pfcount("{t}b"), 4);
  db.expect(cmd::pfcount("{t}a"), 3);
}

}  // namespace
}  // namespace slotwise::test
