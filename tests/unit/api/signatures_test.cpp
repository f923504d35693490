// Calls that must compile, and mistakes that must not.
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <slotwise/async_client.hpp>
#include <slotwise/client.hpp>
#include <slotwise/each_node.hpp>
#include <slotwise/scan.hpp>
#include <slotwise/script.hpp>
#include <slotwise/subscriber.hpp>
#include <slotwise/wait.hpp>
#include <slotwise/watch.hpp>

namespace slotwise {
namespace {

struct any_handler {
  void operator()(const auto& /*outcome*/) const {}
};

template <class Range>
constexpr int calls_that_take_as_keys = int {
  requires(client & db, Range all) { db.del(all); }  // namespace
}  // namespace slotwise
+ int {
  requires(client & db, Range all) { db.mget(all); }
}
+ int {
  requires(async_client & db, Range all) { db.async_del(all, any_handler()); }
}
+ int {
  requires(async_client & db, Range all) { db.async_mget(all, any_handler()); }
}
+ int {
  requires(Range all) { cmd::del(all); }
}
+ int {
  requires(Range all) { cmd::exists(all); }
}
+ int {
  requires(Range all) { cmd::del_each(all); }
}
+ int{requires(Range all){cmd::fcall("f", all);
}  // namespace
};  // namespace slotwise

template <class Range>
constexpr int calls_that_take_as_pairs = int {
  requires(client & db, Range all) { db.mset(all); }
}
+ int {
  requires(async_client & db, Range all) { db.async_mset(all, any_handler()); }
}
+ int{requires(Range all){cmd::set_each(all);
}
}
;

static_assert(calls_that_take_as_keys<std::vector<std::string>> == 8);
static_assert(calls_that_take_as_keys<std::map<std::string, std::string>> == 0);
static_assert(calls_that_take_as_keys<std::vector<std::vector<std::string>>> == 0);
static_assert(calls_that_take_as_pairs<std::map<std::string, int>> == 3);
static_assert(calls_that_take_as_pairs<std::vector<std::string>> == 0);
static_assert(calls_that_take_as_pairs<std::map<std::string, std::vector<int>>> == 0);

template <class Blocking, class Async>
constexpr bool take_braced_lists = requires(Blocking& db, Async& other) {
  db.mget({"a", "b"});
  db.mset({{"a", 0}, {"b", "x"}});
  db.del({"a", "b"});
  other.async_mget({"a", "b"}, any_handler());
  other.async_mset({{"a", 0}, {"b", "x"}}, any_handler());
  other.async_del({"a", "b"}, any_handler());
};
static_assert(take_braced_lists<client, async_client>);

TEST(braced_pairs, take_zero_for_a_number) {
  const auto all = cmd::set_each({{"a", 0}});
  EXPECT_EQ(detail::access::requests_of(all).at(0).wire(),
            "*3\r\n$3\r\nSET\r\n$1\r\na\r\n$1\r\n0\r\n");
}

static_assert(!std::is_convertible_v<wait_forever_t, std::chrono::nanoseconds>);
static_assert(!std::is_convertible_v<wait_forever_t, time_span>);
static_assert(std::is_invocable_v<decltype(static_cast<result<message> (subscriber::*)(time_limit)>(
                                      &subscriber::receive)),
                                  subscriber&, wait_forever_t>);

// Only the functions in slotwise::cmd make these.
static_assert(!std::is_constructible_v<scan_query<std::string>, std::string_view>);
static_assert(!std::is_constructible_v<on_each_node<void>, command<void>, bool>);
static_assert(
    !std::is_constructible_v<awaited_writes<command<void>>, command<void>, detail::wait_terms>);
static_assert(!std::is_constructible_v<watched_reads<bool>, command<bool>>);
static_assert(
    !std::is_constructible_v<watch_loop<any_handler, bool>, mixed_batch<bool>, any_handler>);

TEST(batch, that_is_a_temporary_is_handed_on_by_value) {
  static_assert(std::is_same_v<decltype(batch<>().add(cmd::get("k"))), batch<>>);
  const auto& both = batch<>().add(cmd::get("a")).add(cmd::incr("b"));
  EXPECT_EQ(both.size(), 2U);
}

}  // namespace
}  // namespace slotwise
