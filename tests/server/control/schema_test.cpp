// The records' JSON, which a cluster's etcd keeps from one release to the next.
#include "server/control/schema.hpp"

#include <gtest/gtest.h>

namespace slotwise::control {
namespace {

constexpr slot_range first_ten{hash_slot{0}, hash_slot{9}};

/// Says nothing of a field that has its default in `record`.
template <class Record>
void expect_stored_as(const Record& record, const std::string& text) {
  EXPECT_EQ(decode<Record>(text), record) << text;
  EXPECT_EQ(decode<Record>(encode(record)), record) << encode(record);
}

TEST(schema, a_shard_is_stored_in_this_form) {
  const std::string a(40, 'a');
  const std::string b(40, 'b');
  const shard_record shard{.in_term = term{7},
                           .slots = {first_ten},
                           .primary = a,
                           .primary_run = run_id{~std::uint64_t{0}},
                           .replicas = {{b, node_health::loading, position{term{1}, 2}}}};
  const std::string text =
      R"({"failover":0,"primary":")" + a + R"(","primary_health":"online",)" +
      R"("primary_run":18446744073709551615,"replicas":[{"came_with":{"offset":2,"term":1},)" +
      R"("health":"loading","id":")" + b + R"("}],"slots":[[0,9]],"term":7,"version":1})";
  EXPECT_EQ(encode(shard), text);
  EXPECT_EQ(decode<shard_record>(text), shard);
}

TEST(schema, the_settings_are_stored_in_this_form) {
  EXPECT_EQ(encode(cluster_settings{.replicas = 1}),
            R"({"lease_seconds":3,"replace_after_seconds":60,"replicas":1,"version":1})");
}

TEST(schema, a_failover_a_handover_and_a_move_are_stored_in_this_form) {
  const std::string id(40, 'a');
  const shard_record shard{
      .in_term = term{7},
      .primary = id,
      .primary_health = node_health::failed,
      .primary_was_spare = true,
      .failover = 9,
      .handover = handover_record{"r1", id, milliseconds(500), "late"},
      .move = move_record{
          move_id{3}, "r2", {first_ten}, id, term{7}, term{2}, 64, milliseconds(1000), "stalled"}};
  const std::string to = R"("to": ")" + id + R"(", )";
  expect_stored_as(shard, R"({"version": 1, "term": 7, "primary": ")" + id + R"(",
      "primary_health": "failed", "primary_was_spare": true, "failover": 9,
      "handover": {)" + to + R"("request": "r1", "pause_limit_ms": 500, "problem": "late"},
      "move": {)" + to + R"("id": 3, "request": "r2", "slots": [[0, 9]],
               "from_term": 7, "to_term": 2, "bytes_per_second": 64, "pause_limit_ms": 1000,
               "problem": "stalled"}})");
}

TEST(schema, what_concerns_one_node_is_stored_in_this_form) {
  expect_stored_as(
      node_record{{"10.0.0.1", 7000}, "a.example", "az-a"},
      R"({"version": 1, "address": "10.0.0.1:7000", "hostname": "a.example", "zone": "az-a"})");
  expect_stored_as(liveness_record{run_id{5}}, R"({"version": 1, "run": 5})");
  expect_stored_as(election_record{"n"}, R"({"version": 1, "node": "n"})");
  expect_stored_as(standing_record{standing::retired}, R"({"version": 1, "is": "retired"})");
  expect_stored_as(
      pledge_record{"s", term{7}, {"n"}, true},
      R"({"version": 1, "shard": "s", "term": 7, "bound_to": ["n"], "resigned": true})");

  const report_record report{.run = run_id{5},
                             .loaded = true,
                             .failed = true,
                             .stopping = true,
                             .has_keys = true,
                             .copy = copy_state::ragged,
                             .at = position{term{6}, 2},
                             .shard = "s",
                             .in_term = term{7},
                             .as_of = etcd::revision{8},
                             .hears_primary = true,
                             .in_sync = true,
                             .failover = 9,
                             .promise_over = true,
                             .witnessed = true,
                             .copied_bytes = 10,
                             .total_bytes = 11};
  expect_stored_as(report, R"({"version": 1, "run": 5, "loaded": true, "failed": true,
      "stopping": true, "has_keys": true, "copy": "ragged", "at": {"term": 6, "offset": 2},
      "shard": "s", "term": 7, "as_of": 8, "hears_primary": true, "in_sync": true, "failover": 9,
      "promise_over": true, "witnessed": true, "copied_bytes": 10, "total_bytes": 11})");
}

TEST(schema, a_request_is_stored_in_this_form) {
  const request_record request{.kind = request_kind::remove_shard,
                               .settings = {.replicas = 1},
                               .shards = {shard_plan{"p", {first_ten}, "a", {"b"}}},
                               .shard = "s",
                               .node = "n",
                               .slots = {first_ten},
                               .bytes_per_second = 64,
                               .force = true,
                               .retire = true,
                               .cancel = true,
                               .state = request_state::cancelled,
                               .failures = 2,
                               .note = "why"};
  expect_stored_as(request, R"({"version": 1, "kind": "remove_shard", "settings": {"replicas": 1},
      "shards": [{"id": "p", "slots": [[0, 9]], "primary": "a", "replicas": ["b"]}],
      "shard": "s", "node": "n", "slots": [[0, 9]], "bytes_per_second": 64, "force": true,
      "retire": true, "cancel": true, "state": "cancelled", "failures": 2, "note": "why"})");
}

TEST(schema, unknown_fields_are_ignored_and_missing_ones_have_their_defaults) {
  EXPECT_EQ(decode<cluster_settings>(R"({"version":1,"replicas":1,"colour":[]})"),
            cluster_settings{.replicas = 1});
}

TEST(schema, what_is_damaged_or_newer_is_not_read) {
  for (const char* text :
       {"", "[]", "7", "{", "{}", R"({"version":2})", R"({"version":"1"})",
        R"({"version":1,"kind":"explode"})", R"({"version":1,"force":1})",
        R"({"version":1,"failures":-1})", R"({"version":1,"failures":4294967296})",
        R"({"version":1,"slots":[[2,1]]})", R"({"version":1,"slots":[[0,16384]]})",
        R"({"version":1,"slots":[0,1]})", R"({"version":1,"shards":[null]})",
        R"({"version":1,"settings":{"lease_seconds":1e30}})"}) {
    EXPECT_FALSE(decode<request_record>(text)) << text;
  }
  EXPECT_FALSE(decode<request_record>(std::string(100'000, '[')));
  EXPECT_FALSE(decode<cluster_settings>(R"({"version":1,"lease_seconds":0})"));
  EXPECT_FALSE(decode<node_record>(R"({"version":1,"address":"h:1","zone":"a\nb"})"));
  const std::string id = server::derived_id("a");
  EXPECT_FALSE(decode<shard_record>(
      encode(shard_record{.in_term = term{1}, .primary = id, .replicas = {{id}}})));
}

}  // namespace
}  // namespace slotwise::control
