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

constexpr int how_many(auto... compile) { return (int{compile} + ...); }

template <class Range>
constexpr int calls_that_take_as_keys = how_many(
    requires(client& db, Range all) { db.del(all); },
    requires(client& db, Range all) { db.mget(all); },
    requires(async_client& db, Range all) { db.async_del(all, any_handler()); },
    requires(async_client& db, Range all) { db.async_mget(all, any_handler()); },
    requires(Range all) { cmd::del(all); }, requires(Range all) { cmd::exists(all); },
    requires(Range all) { cmd::del_each(all); }, requires(Range all) { cmd::fcall("f", all); });

template <class Range>
constexpr int calls_that_take_as_pairs = how_many(
    requires(client& db, Range all) { db.mset(all); },
    requires(async_client& db, Range all) { db.async_mset(all, any_handler()); },
    requires(Range all) { cmd::set_each(all); });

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

// To the language, a literal zero is a null pointer, from which a std::string_view can be made.
template <auto Key>
constexpr int calls_that_take_as_key = how_many(
    requires(client& db) { db.get(Key); }, requires(client& db) { db.set(Key, 1); },
    requires(async_client& db) { db.route(Key); }, requires { cmd::hget(Key, 1); },
    requires { cmd::rename("k", Key); }, requires { cmd::hscan(Key); },
    requires { cmd::db_size().route_by(Key); }, requires { reply().find(Key); },
    requires { stream_entry().find(Key); }, requires { topic::channel(Key); },
    requires { slot_of(Key); }, requires { hash_tag(Key); }, requires { topology().slot_of(Key); },
    requires { cmd::scan().match(Key); }, requires { cmd::scan().type(Key); });
constexpr char some_key[] = "k";
static_assert(calls_that_take_as_key<+some_key> == 15);
static_assert(calls_that_take_as_key<nullptr> == 0);

template <class Client, class Request>
constexpr int mistakes_that_compile = how_many(
    requires { Client::connect(0); }, requires(Client& db) { db.get(0); },
    requires(Client& db) { db.del(0); }, requires(Client& db) { db.get({"a", "b"}); },
    requires(Client& db) { db.get({0, 1}); },
    requires(Request& behind_call) { behind_call.add(nullptr); });
static_assert(mistakes_that_compile<client, detail::request> == 0);

// As a list, this would be a string that runs on to the next zero, and a key named after the size.
template <class Size>
constexpr int calls_that_take_pointer_and_size = how_many(
    requires(client& db, const char* at, Size size) { db.get({at, size}); },
    requires(client& db, const char* at, Size size) { db.del({at, size}); },
    requires(client& db, const char* at, Size size) { db.mget({at, size}); },
    requires(const char* at, Size size) { cmd::unlink({at, size}); },
    requires(const char* at, Size size) { cmd::mget({at, size}); },
    requires(const char* at, Size size) { cmd::blpop({at, size}, wait_forever); },
    requires(const char* at, Size size) { cmd::zunion_store("d", {at, size}); },
    requires(const char* at, Size size) { cmd::fcall("f", {at, size}); });
static_assert(calls_that_take_pointer_and_size<std::size_t> == 0);
static_assert(calls_that_take_pointer_and_size<int> == 0);
static_assert(calls_that_take_pointer_and_size<std::string> == 7);

template <class Key>
constexpr int calls_that_take_keys_of = how_many(
    requires(Key key) { cmd::pfcount(key); },
    requires(std::vector<Key> keys) { cmd::sunion(keys); },
    requires(std::vector<Key> keys) { cmd::del(keys); },
    requires(client& db, std::vector<Key> keys) { db.mget(keys); });
static_assert(calls_that_take_keys_of<int> == 0);
static_assert(calls_that_take_keys_of<std::string> == 4);

TEST(key, is_any_kind_of_string) {
  const auto wire = [](const auto& command) {
    return std::string(detail::access::request_of(command).wire());
  };
  const std::string key = "ab";
  const std::string expected = wire(cmd::call("GET", "ab"));
  EXPECT_EQ(wire(cmd::get(key)), expected);
  EXPECT_EQ(wire(cmd::get(key.c_str())), expected);
  EXPECT_EQ(wire(cmd::get(std::string_view(key))), expected);
  EXPECT_EQ(wire(cmd::del({key, "cd"})), wire(cmd::call("DEL", "ab", "cd")));
  EXPECT_EQ(wire(cmd::get({})), wire(cmd::get("")));
}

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

// Only a client makes these.
static_assert(!std::is_constructible_v<stats_source, std::shared_ptr<const core::stats_registry>>);
static_assert(!std::is_constructible_v<topology, std::vector<shard>, bool>);

TEST(batch, that_is_a_temporary_is_handed_on_by_value) {
  static_assert(std::is_same_v<decltype(batch<>().add(cmd::get("k"))), batch<>>);
  const auto& both = batch<>().add(cmd::get("a")).add(cmd::incr("b"));
  EXPECT_EQ(both.size(), 2U);
}

}  // namespace
}  // namespace slotwise
