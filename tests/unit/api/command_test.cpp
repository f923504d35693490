// Building commands: their bytes, their slot and flags, and what keeps one from being sent.
#include <gtest/gtest.h>

#include <limits>
#include <ranges>
#include <sstream>

#include <slotwise/commands.hpp>

#include "fuzz/resp_text.hpp"

namespace slotwise {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
namespace flag = proto::flag;
using keys = std::vector<std::string>;

template <class T>
detail::request request_of(const command<T>& built) {
  return detail::access::request_of(built);
}

std::string words_of(const detail::request& request) {
  return test::outline(test::message(std::string(request.wire())).view());
}

template <class T>
std::string words_of(const command<T>& built) {
  return words_of(request_of(built));
}

template <class T>
detail::request::rarities rarities_of(const command<T>& built) {
  const detail::request request = request_of(built);
  return request.rare() != nullptr ? *request.rare() : detail::request::rarities();
}

TEST(command, keeps_any_bytes_as_one_argument) {
  EXPECT_EQ(request_of(cmd::set("a b", "\r\n\0"s)).wire(),
            "*3\r\n$3\r\nSET\r\n$3\r\na b\r\n$3\r\n\r\n\0\r\n"s);
}

TEST(command, flattens_numbers_pairs_and_ranges) {
  const std::map<std::string, double> scores = {{"a", 0.1}, {"b", -2}};
  EXPECT_EQ(words_of(cmd::call("X", -7, ~std::uint64_t{0}, scores, keys(), keys{"", "z"})),
            "*[$X $-7 $18446744073709551615 $a $0.1 $b $-2 $ $z]");
}

TEST(command, gives_only_extreme_numbers_an_exponent) {
  const auto expect_spelt = [](auto value, const std::string& digits) {
    EXPECT_EQ(words_of(cmd::call("X", value)), "*[$X $" + digits + "]");
    EXPECT_EQ(word(value).view(), digits);
  };
  expect_spelt(100'000.0, "100000");
  expect_spelt(-3e6F, "-3000000");
  expect_spelt(1e18, "1000000000000000000");
  expect_spelt(1e19, "1e+19");
  expect_spelt(0.0001, "0.0001");
  expect_spelt(1e-6F, "0.000001");
  expect_spelt(-1.2345678901234567e-6, "-0.0000012345678901234567");
  expect_spelt(1e-7, "1e-07");
  expect_spelt(0.0, "0");
  expect_spelt(-std::numeric_limits<double>::infinity(), "-inf");
}

TEST(command, takes_one_word_a_braced_list_or_any_range) {
  const std::string expected = "*[$SADD $k $1 $3]";
  const int numbers[] = {1, 2, 3};
  auto odd = numbers | std::views::filter([](int n) { return n % 2 == 1; });
  const auto spelled = [](int n) { return std::to_string(n); };
  EXPECT_EQ(words_of(cmd::sadd("k", {"1", 3})), expected);
  EXPECT_EQ(words_of(cmd::sadd("k", odd)), expected);
  EXPECT_EQ(words_of(cmd::sadd("k", odd | std::views::transform(spelled))), expected);
  EXPECT_EQ(words_of(cmd::sadd("k", numbers)), "*[$SADD $k $1 $2 $3]");
  EXPECT_EQ(words_of(cmd::sadd("k", "a\0b"s)), words_of(cmd::call("SADD", "k", "a\0b"s)));
}

TEST(command, counts_a_range_that_can_be_read_only_once) {
  std::istringstream text("{t}a {t}b");
  EXPECT_EQ(words_of(cmd::zdiff(std::views::istream<std::string>(text))),
            "*[$ZDIFF $2 ${t}a ${t}b]");
}

// A string_view can be made of two pointers, too.
TEST(command, takes_two_literals_in_braces_for_two_words) {
  EXPECT_EQ(words_of(cmd::del({"a", "b"})), "*[$DEL $a $b]");
  EXPECT_EQ(words_of(cmd::hdel("k", {"a", "b"})), "*[$HDEL $k $a $b]");
  EXPECT_EQ(words_of(cmd::hset("k", {{"a", "b"}})), "*[$HSET $k $a $b]");
}

TEST(command, has_the_right_header_for_any_number_of_words) {
  for (const std::size_t count : {8, 9, 98, 99, 1000}) {
    const test::message wire(std::string(request_of(cmd::del(keys(count, "k"))).wire()));
    EXPECT_EQ(wire.view().size(), count + 1);
    EXPECT_EQ(wire.view()[0].text(), "DEL");
  }
}

TEST(command, survives_copies_and_moves_whether_small_or_large) {
  for (std::size_t size = 0; size < 300; ++size) {
    const std::string value(size, 'v');
    auto original = cmd::set("k", value);
    auto copy = cmd::set("other", std::string(300 - size, 'o'));
    copy = original;
    const auto moved = std::move(original);
    ASSERT_EQ(words_of(copy), "*[$SET $k $" + value + ']');
    ASSERT_EQ(words_of(moved), words_of(copy));
  }
}

TEST(command, takes_its_slot_from_its_first_key) {
  EXPECT_EQ(cmd::get("user:1").slot(), slot_of("user:1"));
  EXPECT_EQ(cmd::call("object", "encoding", "user:1").slot(), slot_of("user:1"));
  EXPECT_EQ(cmd::call("EVAL", "return 1", 1, "user:1").slot(), slot_of("user:1"));
  EXPECT_EQ(cmd::call("EVAL", "return 1", 0, "user:1").slot(), std::nullopt);
  EXPECT_EQ(cmd::call("ECHO", "user:1").slot(), std::nullopt);
  EXPECT_EQ(cmd::mget(keys()).slot(), std::nullopt);
}

TEST(command, that_is_unknown_is_a_write_on_its_first_argument) {
  const auto unknown = cmd::call("VENDOR.FETCH", "user:1", "path");
  EXPECT_EQ(unknown.slot(), slot_of("user:1"));
  EXPECT_TRUE(request_of(unknown).is(flag::write));
  EXPECT_FALSE(request_of(unknown).is(flag::readonly | flag::harmless));
}

TEST(command, goes_by_the_last_key_that_it_was_given) {
  EXPECT_EQ(cmd::call("PING").route_by("foo").route_by("bar").slot(), slot_of("bar"));
}

TEST(command, may_be_sent_twice_only_if_it_reads_or_is_marked) {
  EXPECT_TRUE(request_of(cmd::get("k")).is(flag::readonly));
  EXPECT_FALSE(request_of(cmd::get_ex("k", 1s)).is(flag::readonly | flag::harmless));
  EXPECT_FALSE(request_of(cmd::incr("k")).is(flag::readonly | flag::harmless));
  EXPECT_TRUE(request_of(cmd::set("k", "v").idempotent()).is(flag::harmless));
}

TEST(command, notes_keys_in_different_slots) {
  EXPECT_TRUE(rarities_of(cmd::rename("foo", "bar")).cross_slot);
  EXPECT_FALSE(rarities_of(cmd::rename("{t}foo", "{t}bar")).cross_slot);
  EXPECT_FALSE(rarities_of(cmd::call("MSET", "{t}a", "foo", "{t}b", "bar")).cross_slot);
}

TEST(command, that_cannot_be_sent_says_why_and_quotes_no_argument) {
  EXPECT_EQ(rarities_of(cmd::call(keys())).problem, "the command is empty");
  EXPECT_EQ(rarities_of(cmd::call("auth", "hunter2")).problem,
            "AUTH cannot be sent on connections that all callers share: put the credentials in the "
            "options");
  EXPECT_TRUE(rarities_of(cmd::call("client", "reply", "off")).problem.starts_with("CLIENT REPLY"));
  for (const char* name : {"MULTI", "WATCH", "SUBSCRIBE", "SELECT", "MONITOR", "RESET"}) {
    EXPECT_TRUE(rarities_of(cmd::call(name, "x")).problem.starts_with(name)) << name;
  }
}

TEST(command, knows_how_long_it_may_block) {
  EXPECT_EQ(rarities_of(cmd::call("BLPOP", "jobs", 0.25)).blocks_for, 250ms);
  EXPECT_EQ(rarities_of(cmd::blmpop("jobs", list_end::left, 1500ms)).blocks_for, 1500ms);
  EXPECT_EQ(rarities_of(cmd::xread("jobs", stream_id(), xread_options().block(1h))).blocks_for, 1h);
  EXPECT_EQ(rarities_of(cmd::call("LPOP", "jobs")).blocks_for, std::nullopt);
}

TEST(command, pinned_to_a_node_leaves_its_copies_unpinned) {
  const auto original = cmd::call("BLPOP", "jobs", 1);
  auto pinned = original;
  pinned.on({"db", 7000});
  EXPECT_EQ(rarities_of(pinned).node, address("db", 7000));
  EXPECT_EQ(rarities_of(pinned).blocks_for, 1s);
  EXPECT_EQ(rarities_of(original).node, std::nullopt);
}

TEST(command, keeps_its_overrides_under_another_type) {
  const auto request =
      request_of(cmd::get("k").timeout(5ms).read(read_policy::nearest).as<std::int64_t>());
  EXPECT_EQ(request.overrides.timeout, 5ms);
  EXPECT_EQ(request.overrides.read, read_policy::nearest);
}

TEST(set_options, let_the_later_of_two_rivals_count) {
  const auto options = set_options().if_present().keep_ttl().if_absent().ttl(2s);
  EXPECT_EQ(words_of(cmd::set("k", "v", options)), "*[$SET $k $v $NX $PX $2000]");
  EXPECT_EQ(words_of(cmd::set("k", "v", set_options().ttl(2s).keep_ttl())),
            "*[$SET $k $v $KEEPTTL]");
}

TEST(bitfield, is_a_read_until_a_step_writes) {
  const auto field = bit_field::signed_at(0, 8);
  EXPECT_TRUE(request_of(cmd::bitfield("k", bitfield_steps().get(field))).is(flag::readonly));
  EXPECT_TRUE(request_of(cmd::bitfield("k", bitfield_steps().set(field, 1))).is(flag::write));
}

TEST(stream_id, is_read_strictly_and_counts_on_without_wrapping) {
  EXPECT_EQ(stream_id::parse(stream_id::max().to_string()), stream_id::max());
  for (const char* text : {"", "5", "5-", "-5", "5-5-5", "5--5", "18446744073709551616-0"}) {
    EXPECT_EQ(stream_id::parse(text), std::nullopt) << text;
  }
  EXPECT_EQ(stream_id(1, UINT64_MAX).next(), stream_id(2, 0));
  EXPECT_EQ(stream_id::max().next(), stream_id::max());
}

TEST(batch, has_a_command_with_its_own_slot_for_each_pair) {
  const auto all = cmd::set_each(std::map<std::string, int>{{"bar", 1}, {"foo", 2}});
  const auto& requests = detail::access::requests_of(all);
  ASSERT_EQ(requests.size(), 2U);
  EXPECT_EQ(words_of(requests[1]), "*[$SET $foo $2]");
  EXPECT_EQ(requests[0].slot(), slot_of("bar"));
  EXPECT_EQ(requests[1].slot(), slot_of("foo"));
}

static_assert(!detail::number<unsigned char>, "bytes must not pass for a list of numbers");

TEST(routing_hints, give_a_module_its_own_connection_and_a_cursor_the_primary) {
  using namespace std::chrono_literals;
  const auto popping = cmd::call("QUEUE.POP", "jobs").blocks_for(5s);
  EXPECT_EQ(detail::access::request_of(popping).rare()->blocks_for, 5s);
  const auto page = cmd::call("SCAN", 0).route_by("k");
  EXPECT_EQ(detail::access::request_of(page).overrides.read, read_policy::primary);
}

TEST(command, a_timeout_of_any_unit_saturates_instead_of_overflowing) {
  const auto kept = [](auto limit) {
    return request_of(cmd::get("key").timeout(limit)).overrides.timeout;
  };
  EXPECT_EQ(kept(250ms), 250ms);
  EXPECT_EQ(kept(1.5s), 1500ms);
  EXPECT_EQ(kept(std::chrono::seconds::max()), std::chrono::nanoseconds::max());
  EXPECT_EQ(kept(std::chrono::hours::min()), 0ns);
  EXPECT_EQ(kept(std::chrono::nanoseconds::min()), 0ns);
}

// A literal zero converts to a null pointer, and that to a string_view.
TEST(command, takes_a_number_wherever_it_takes_a_value) {
  static_assert(!std::is_convertible_v<std::nullptr_t, word>);
  EXPECT_EQ(words_of(cmd::set("k", 0)), "*[$SET $k $0]");
  EXPECT_EQ(words_of(cmd::set("k", 1.5, 1s)), "*[$SET $k $1.5 $PX $1000]");
  EXPECT_EQ(words_of(cmd::set("k", 1, set_options().if_equal(0))), "*[$SET $k $1 $IFEQ $0]");
  EXPECT_EQ(words_of(cmd::get_set("k", 0)), "*[$GETSET $k $0]");
  EXPECT_EQ(words_of(cmd::append("k", 0)), "*[$APPEND $k $0]");
  EXPECT_EQ(words_of(cmd::set_range("k", 2, 0)), "*[$SETRANGE $k $2 $0]");
  EXPECT_EQ(words_of(cmd::del_if_eq("k", 0)), "*[$DELIFEQ $k $0]");
  EXPECT_EQ(words_of(cmd::publish("c", 0)), "*[$PUBLISH $c $0]");
  EXPECT_EQ(words_of(cmd::spublish("c", 0)), "*[$SPUBLISH $c $0]");
  EXPECT_EQ(words_of(cmd::hdel("k", 0)), "*[$HDEL $k $0]");
  EXPECT_EQ(words_of(cmd::zcount("k", by_lex().above(0))), "*[$ZLEXCOUNT $k $(0 $+]");
}

TEST(command, a_time_of_any_unit_saturates_instead_of_overflowing) {
  using std::chrono::seconds;
  const std::string most = std::to_string(time_span::max().milliseconds());
  EXPECT_EQ(words_of(cmd::expire("k", seconds::max())), "*[$PEXPIRE $k $" + most + ']');
  EXPECT_EQ(words_of(cmd::expire("k", seconds::min())), "*[$PEXPIRE $k $-" + most + ']');
  EXPECT_EQ(words_of(cmd::expire("k", 1us)), "*[$PEXPIRE $k $1]");
  EXPECT_EQ(words_of(cmd::set("k", "v", seconds::max())), "*[$SET $k $v $PX $" + most + ']');
  EXPECT_EQ(words_of(cmd::get_ex("k", seconds::max())), "*[$GETEX $k $PX $" + most + ']');
  EXPECT_EQ(words_of(cmd::expire_at("k", expiry_time::time_point::max())),
            "*[$PEXPIREAT $k $" + most + ']');
  EXPECT_EQ(words_of(cmd::expire_at("k", std::chrono::sys_seconds(10'000'000'000s))),
            "*[$PEXPIREAT $k $10000000000000]");
  EXPECT_EQ(request_of(cmd::get("k").cached(seconds::max())).overrides.cache_ms, UINT32_MAX);
}

TEST(command, waits_without_a_limit_only_if_told_to) {
  EXPECT_EQ(words_of(cmd::blpop("k", wait_forever)), "*[$BLPOP $k $0]");
  EXPECT_EQ(words_of(cmd::blpop("k", std::chrono::seconds::max())), "*[$BLPOP $k $0]");
  for (const auto overdue : {0ms, -5ms}) {
    EXPECT_EQ(words_of(cmd::blpop("k", overdue)), "*[$BLPOP $k $0.001]");
    EXPECT_EQ(rarities_of(cmd::blpop("k", overdue)).blocks_for, 1ms);
    EXPECT_EQ(rarities_of(cmd::call("QUEUE.POP", "k").blocks_for(overdue)).blocks_for, 1ms);
    EXPECT_EQ(rarities_of(cmd::xread("k", stream_id(), xread_options().block(overdue))).blocks_for,
              1ms);
  }
  EXPECT_EQ(request_of(cmd::get("k").timeout(wait_forever)).overrides.timeout,
            std::chrono::nanoseconds::max());
}

}  // namespace
}  // namespace slotwise
