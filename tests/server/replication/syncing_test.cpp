// How a replica comes to hold what its primary holds, and goes on doing so.
#include <atomic>

#include <slotwise/local/certificate_authority.hpp>
#include "server/commands/every_type.hpp"
#include "server/replication/file_shard.hpp"
#include "support/repeating.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

using syncing = file_shard;

/// Strings and hashes, small and paged, with and without expiry times.
command_words random_write(std::mt19937& random) {
  const auto below = [&](std::size_t end) { return random() % end; };
  const auto number = [&](std::size_t end) { return std::to_string(below(end)); };
  const auto value = [&](std::size_t most) { return value_of(below(1000), 1 + below(most)); };
  const std::string small = key_of(below(1500));
  const std::string large = "large:" + number(8);
  const std::string hash = "hash:" + number(8);
  switch (below(16)) {
    case 0: return {"DEL", small};
    case 1: return {"SET", small, value(200), "EX", std::to_string(3600 + below(1000))};
    case 2: return {"EXPIRE", std::array{small, large, hash}.at(below(3)), "7200"};
    case 3: return {"PERSIST", std::array{small, large, hash}.at(below(3))};
    case 4: return {"SETRANGE", large, number(300 * kib), value(20 * kib)};
    case 5: return {"INCR", "counter:" + number(20)};
    case 6: return {"HDEL", hash, number(400)};
    case 7: return {"HSET", hash, number(400), value(4 * kib)};
    case 8:
    case 9: return {"HSET", hash, number(400), value(300), number(400), value(300)};
    case 10:
      return below(30) == 0 ? command_words{"DEL", large} : command_words{"APPEND", small, "+"};
    default: return {"SET", small, value(500)};
  }
}

void write_randomly(raw_client& client, std::mt19937& random, std::size_t count) {
  std::vector<command_words> writes(count);
  std::ranges::generate(writes, [&] { return random_write(random); });
  for (const std::string& reply : client.pipeline(writes)) {
    ASSERT_FALSE(reply.starts_with('-')) << reply;
  }
}

TEST_F(syncing, in_full_under_writes_gives_exact_copies_whatever_the_workers) {
  std::mt19937 random = seeded_random();
  raw_client writer = start(0, {0}, {.flags = {"--workers", "3"}}).connect();
  write_randomly(writer, random, 4000);
  reload(0, {0, 1, 2});
  repeating load(1, [&](std::size_t) { write_randomly(writer, random, 20); });
  start(1, {0, 1, 2}, {.flags = {"--workers", "1"}});
  start(2, {0, 1, 2}, {.flags = {"--workers", "4"}});
  ASSERT_TRUE(shows(1, "slave_in_sync", "1"));
  ASSERT_TRUE(shows(2, "slave_in_sync", "1"));
  load.stop();
  write_randomly(writer, random, 500);

  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_TRUE(becomes_a_copy(2));
  EXPECT_GT(contents_of(2).size(), 500U);
  EXPECT_EQ(node(0).number("sync_full"), 2U);
}

TEST_F(syncing, carries_paged_values_of_every_type_in_full_and_then_change_by_change) {
  every_type model("{values}", 1);
  raw_client writer = start(0, {0}).connect();
  ASSERT_TRUE(leads(0));
  writer.pipeline(model.write_until_paged());
  ASSERT_EQ(model.difference(writer), "");
  reload(0, {0, 1});
  start(1, {0, 1});
  ASSERT_TRUE(catches_up(1));
  raw_client reader = reader_of(1);
  EXPECT_EQ(model.difference(reader), "");

  // They shrink, and grow again.
  writer.pipeline(model.write(400));
  ASSERT_TRUE(catches_up(1));
  EXPECT_EQ(model.difference(reader), "");
}

TEST_F(syncing, in_full_takes_far_less_memory_than_the_data) {
  constexpr std::size_t data_bytes = 112 * mib;
  // The sanitizer would otherwise keep all that is freed.
  const local::server_options small{
      .flags = {"--workers", "1", "--cache", "1MiB", "--repl-backlog", "1MiB"},
      .environment = {"ASAN_OPTIONS=quarantine_size_mb=1"}};
  raw_client writer = start(0, {0}, small).connect();
  for (std::size_t n = 0; n < data_bytes / mib; ++n) {
    ASSERT_EQ(writer.call({"SET", key_of(n), value_of(n, mib)}), ok_reply);
  }
  start(1, {0, 1}, small);
  const std::array before = {node(0).number("used_memory_peak"),
                             node(1).number("used_memory_peak")};
  reload(0, {0, 1});
  ASSERT_TRUE(catches_up(1));
  EXPECT_EQ(node(1).number("keys"), data_bytes / mib);
  for (const std::size_t number : {0U, 1U}) {
    const std::size_t growth = node(number).number("used_memory_peak") - before.at(number);
    std::cout << "node " << number << " grew by " << growth / mib << " MiB\n";
    EXPECT_LT(growth, data_bytes / 2);
  }
}

TEST_F(syncing, in_full_finishes_once_although_writes_outrun_it) {
  start(0, {0}, {.flags = {"--repl-backlog", "1MiB"}}).fill(6000, 4 * kib);
  start(1, {0, 1}).call({"FAULT", "DISK-LATENCY", "20", "FOR", "600000"});
  raw_client writer = node(0).connect();
  std::atomic<std::size_t> written = 0;
  repeating load(1, [&](std::size_t) {
    const std::size_t n = written++;
    EXPECT_EQ(writer.call({"SET", key_of(n % 100), value_of(n, 64 * kib)}), ok_reply);
  });
  reload(0, {0, 1});
  ASSERT_TRUE(shows(1, "master_sync_in_progress", "1"));
  const std::size_t at_start = written;
  ASSERT_TRUE(shows(1, "master_sync_in_progress", "0"));
  EXPECT_EQ(node(0).number("sync_full"), 1U);
  load.stop();
  EXPECT_GT((written - at_start) * 64 * kib, mib) << "more than the backlog holds";
  EXPECT_TRUE(becomes_a_copy(1));
}

TEST_F(syncing, resumes_after_a_break_and_after_a_clean_restart_of_either_end) {
  std::mt19937 random = seeded_random();
  local::relay& path = put_behind_relay(0);
  start_all(2);
  const auto write_and_compare = [&](const auto& mend) {
    const std::size_t resumed = node(0).number("sync_partial_ok");
    raw_client writer = node(0).connect();
    write_randomly(writer, random, 300);
    mend();
    EXPECT_TRUE(becomes_a_copy(1));
    EXPECT_EQ(node(0).number("sync_partial_ok"), resumed + 1);
  };

  path.set_black_hole(true);
  write_and_compare([&] {
    path.reset_connections();
    path.set_black_hole(false);
  });
  ASSERT_EQ(node(1).stop(), 0);
  write_and_compare([&] { node(1).restart(); });
  EXPECT_EQ(node(0).number("sync_full"), 1U);

  ASSERT_EQ(node(0).stop(), 0);
  node(0).restart({"--workers", "1", "--topology", file_of(0)});
  EXPECT_TRUE(catches_up(1));
  node(0).fill(50, 10);
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_EQ(node(0).number("sync_full"), 0U);
}

TEST_F(syncing, with_a_frozen_replica_stalls_no_write_and_begins_afresh_beyond_the_backlog) {
  start_all(2, {.flags = {"--repl-backlog", "1MiB"}});
  node(1).freeze();
  node(0).fill(300, 64 * kib);
  EXPECT_LT(node(0).number("repl_backlog_histlen"), 4 * mib);
  node(1).thaw();
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_EQ(node(0).number("sync_full"), 2U);
}

TEST_F(syncing, carries_flushall_and_eviction) {
  start(0, {0, 1}, {.flags = {"--workers", "1", "--capacity", "32MiB", "--when-full", "evict"}});
  start(1, {0, 1}, {.flags = {"--workers", "3"}});
  ASSERT_TRUE(catches_up(1));
  node(0).fill(100, 10);
  node(0).call({"FLUSHALL"});
  node(0).call({"SET", "later", "1"});
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_EQ(node(1).number("keys"), 1U);

  node(0).fill(280, 128 * kib);
  node(0).call({"CONFIG", "SET", "when-full", "reject"});
  EXPECT_TRUE(local::eventually([&] { return static_cast<bool>(becomes_a_copy(1)); }));
  EXPECT_GT(node(0).number("evicted_keys"), 0U);
  EXPECT_EQ(node(1).number("evicted_keys"), 0U);
  EXPECT_EQ(node(0).number("sync_full"), 1U);
}

std::string find_libfaketime() {
  for (const auto& entry : std::filesystem::directory_iterator("/usr/lib")) {
    const auto library = entry.path() / "faketime/libfaketimeMT.so.1";
    if (std::error_code denied; exists(library, denied)) return library;
  }
  return {};
}

TEST_F(syncing, leaves_expiry_to_the_primary_when_a_replicas_clock_is_ahead) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "libfaketime and AddressSanitizer cannot both stand in for the C library";
#endif
  const std::string library = find_libfaketime();
  if (library.empty()) return go_without("libfaketime is not installed");
  start(0, {0, 1});
  start(
      1, {0, 1},
      {.environment = {"LD_PRELOAD=" + library, "FAKETIME=+1d", "FAKETIME_DONT_FAKE_MONOTONIC=1"}});
  ASSERT_GT(node(1).number("server_time_usec"), node(0).number("server_time_usec") + 23h / 1us);
  ASSERT_TRUE(catches_up(1));
  node(0).call({"SET", "lasting", "kept", "EX", "3600"});
  node(0).call({"HSET", "hash", "first", std::string(64 * kib, 'x')});
  node(0).call({"EXPIRE", "hash", "3600"});
  node(0).call({"SET", "brief", "1", "PX", "300"});
  ASSERT_TRUE(catches_up(1));
  EXPECT_EQ(reader_of(1).call({"GET", "lasting"}), null_reply);

  // By then its sweep has passed the others too.
  EXPECT_TRUE(shows(1, "expired_keys", "1"));
  EXPECT_EQ(node(1).number("keys"), 2U);
  node(0).call({"PERSIST", "lasting"});
  node(0).call({"HSET", "hash", "second", "2"});
  node(0).call({"PERSIST", "hash"});
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_EQ(contents_of(1).size(), 2U);
}

class secure_syncing : public file_shard {
protected:
  local::server_options secured(local::certificate_authority& by, bool mutual) {
    return {.password = "sesame", .tls = tls_by(by, mutual)};
  }

  void expect_a_write_to_arrive() {
    ASSERT_TRUE(catches_up(1));
    node(0).call({"SET", "a", std::string(mib, 'x')});
    EXPECT_EQ(node(0).call({"WAIT", "1", "0"}).integer, 1);
    node(1).call({"READONLY"});
    EXPECT_EQ(node(1).call({"STRLEN", "a"}).integer, mib);
  }

  local::certificate_authority authority;
};

TEST_F(secure_syncing, needs_the_primarys_password_and_never_logs_it) {
  start(0, {0}, {.password = "sesame"});
  ASSERT_TRUE(leads(0));
  reload(0, {0, 1});
  start(1, {0, 1}, {.password = "barley"});
  EXPECT_TRUE(node(1).logs("it wants another password"));
  EXPECT_TRUE(local::eventually([&] { return node(0).number("acl_access_denied_auth") > 0; }));
  EXPECT_EQ(node(0).number("sync_full"), 0U);
  node(1).call({"CONFIG", "SET", "password", "sesame"});
  expect_a_write_to_arrive();
  for (const char* secret : {"sesame", "barley"}) {
    EXPECT_FALSE(has(node(0).log() + node(1).log(), secret));
  }
}

TEST_F(secure_syncing, works_over_tls) {
  local::server_options options = secured(authority, false);
  options.flags = {"--tls-peer-ca", authority.file()};
  start_all(2, options);
  expect_a_write_to_arrive();
}

TEST_F(secure_syncing, works_over_mutual_tls_but_not_with_another_authority) {
  start(0, {0}, secured(authority, true));
  ASSERT_TRUE(leads(0));
  reload(0, {0, 1, 2});
  start(1, {0, 1, 2}, secured(authority, true));
  local::certificate_authority other;
  start(2, {0, 1, 2}, secured(other, true));
  expect_a_write_to_arrive();
  EXPECT_TRUE(node(2).logs("certificate"));
  EXPECT_EQ(node(0).number("sync_full"), 1U);
  EXPECT_EQ(node(2).number("keys"), 0U);
}

}  // namespace
}  // namespace slotwise::test
