// Replies that are split, endless, enormous or not RESP at all.
#include "support/scripted_cluster.hpp"

#include <slotwise/local/files.hpp>

#include <unistd.h>

namespace slotwise::test {
namespace {

using request = scripted_node::request;

std::string repeated(std::string_view piece, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += piece;
  return all;
}

scripted_node::script trickle(const std::string& bytes, std::size_t step,
                              std::chrono::microseconds pause) {
  return [=](const request& asked) {
    for (std::size_t at = 0; at < bytes.size(); at += step) {
      if (!local::send_all(asked.socket, bytes.substr(at, step))) break;
      std::this_thread::sleep_for(pause);
    }
    return std::string();
  };
}

// Address space counts, not resident pages: memory that is reserved and not touched is a fault too.
std::size_t mapped_bytes() {
  return std::stoull(local::read_file("/proc/self/statm")) *
         static_cast<std::size_t>(::getpagesize());
}

class bad_reply : public both_clients<on_scripted_cluster> {
protected:
  // Runs a read that takes 1.5 s to arrive, under limits that are all shorter than that.
  void expect_patience_with(const std::string& bytes, const std::string& value) {
    settings.stall_after = 1s;
    settings.dead_after = 1s;
    settings.timeout = 1s;
    auto db = connect(settings);
    a.on("GET", trickle(bytes, bytes.size() / 150, 10ms));
    auto started = db.start(cmd::get(key_of_a).timeout(30s));
    EXPECT_FALSE(
        eventually([&] { return db.route(key_of_a)->state != node_state::healthy; }, 1500ms));
    EXPECT_TRUE(gave(started.get(), value));
    EXPECT_EQ(db.stats_of(a.address()).dials, 1U);
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(bad_reply);

TEST_P(bad_reply, split_at_every_byte_is_read_as_if_whole) {
  a.on("CLUSTER SLOTS", trickle(array_of({slots(0, 16383, {listed(a)})}), 1, 100us));
  a.on("HGETALL",
       trickle("|1\r\n+ttl\r\n:3\r\n%2\r\n+a\r\n$4\r\n1\r\n2\r\n+b\r\n,1.5\r\n", 1, 500us));
  EXPECT_TRUE(gave(connect(settings).exec(cmd::hget_all("k")), {{"a", "1\r\n2"}, {"b", "1.5"}}));
}

TEST_P(bad_reply, that_is_huge_and_slow_counts_as_progress) {
  const std::string value(6 << 20, 'x');
  expect_patience_with(bulk(value), value);
}

TEST_P(bad_reply, behind_a_flood_of_pushes_counts_as_progress) {
  expect_patience_with(repeated(">2\r\n+invalidate\r\n*1\r\n+k\r\n", 30'000) + bulk("v"), "v");
}

TEST_P(bad_reply, that_is_malformed_or_over_a_limit_ends_only_its_connection) {
  settings.max_reply_bytes = 1 << 20;
  for (const std::string& bytes :
       {std::string("?what\r\n"), std::string("$-7\r\n"), std::string("$1\r\nabc\r\n"),
        std::string(":12x\r\n"), std::string("$999999999999\r\n"), repeated("*1\r\n", 200),
        '+' + std::string(100 << 10, 'x'), bulk(std::string(2 << 20, 'x'))}) {
    SCOPED_TRACE(bytes.substr(0, 12));
    auto db = connect(settings);
    a.on_next(1, "SET", bytes);
    const auto outcome = db.set(key_of_a, "v");
    EXPECT_TRUE(failed(outcome, errc::protocol_error, delivery::unknown));
    EXPECT_TRUE(mentions(outcome, a.address().to_string()));
    EXPECT_TRUE(gave(db.get(key_of_b), "b"));
    EXPECT_TRUE(eventually([&] { return bool(gave(db.get(key_of_a), "a")); }));
    EXPECT_EQ(db.stats_of(b.address()).dials, 1U);
  }
}

TEST_P(bad_reply, that_nobody_asked_for_is_given_to_nobody) {
  auto db = connect(settings);
  a.on_next(1, "GET", bulk("asked") + bulk("unasked"));
  EXPECT_TRUE(gave(db.get(key_of_a), "asked"));
  EXPECT_TRUE(eventually([&] { return db.stats_of(a.address()).dials == 2; }));
  EXPECT_TRUE(gave(db.get(key_of_a), "a"));
}

TEST_P(bad_reply, costs_memory_for_the_bytes_received_and_not_for_those_claimed) {
  auto db = connect(settings);
  const auto reads = cmd::get_each(std::vector{key_of_a, key_of_b, key_of_c}).timeout(500ms);
  ASSERT_TRUE(all_succeeded(db.exec(batch(reads).timeout(30s))));
  const std::size_t before = mapped_bytes();
  a.on("GET", "$500000000\r\nabc");
  b.on("GET", "*2000000000\r\n:1\r\n");
  c.on("GET", "%1000000000\r\n+k\r\n");
  for (const auto& outcome : db.exec(reads)) EXPECT_TRUE(failed(outcome, errc::timeout));
  EXPECT_LT(mapped_bytes(), before + (std::size_t{400} << 20U));
}

TEST_P(bad_reply, from_another_kind_of_server_names_the_likely_cause) {
  a.on("HELLO", "HTTP/1.1 400 Bad Request\r\n\r\n");
  EXPECT_TRUE(failed(try_connect(settings), errc::protocol_error));
  EXPECT_TRUE(mentions(try_connect(settings), "HTTP"));
  a.on("HELLO", std::string("\x15\x03\x03\x00\x02\x02\x46", 7));
  EXPECT_TRUE(mentions(try_connect(settings), "TLS"));
}

TEST_P(bad_reply, to_the_question_for_the_map_is_an_error_that_names_the_node) {
  for (const char* bytes :
       {":1\r\n", "*1\r\n*1\r\n:0\r\n", "*1\r\n*3\r\n:0\r\n:99999\r\n*2\r\n+\r\n:0\r\n"}) {
    a.on("CLUSTER SLOTS", bytes);
    EXPECT_TRUE(mentions(try_connect(settings), a.address().to_string())) << bytes;
  }
}

}  // namespace
}  // namespace slotwise::test
