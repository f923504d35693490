// The topology model, and the replies and redirects that it is read from.
#include <gtest/gtest.h>

#include <slotwise/proto/topology_factory.hpp>
#include <slotwise/proto/topology_reply.hpp>
#include <slotwise/resp/writer.hpp>

#include "fuzz/resp_text.hpp"

namespace slotwise::test {
namespace {

using list = std::vector<std::string>;

constexpr std::string_view asked = "10.9.9.9";

std::string number(std::int64_t value) { return ':' + std::to_string(value) + "\r\n"; }

std::string text(std::string_view value) {
  std::string out;
  resp::append_string(out, value);
  return out;
}

std::string array(const list& elements) {
  std::string out = '*' + std::to_string(elements.size()) + "\r\n";
  for (const std::string& element : elements) out += element;
  return out;
}

std::string node(std::string_view host, int port, const list& details = {}) {
  return array({text(host), number(port), text("id"), array(details)});
}

std::string range(int first, int last, list nodes) {
  nodes.insert(nodes.begin(), {number(first), number(last)});
  return array(nodes);
}

std::string member(std::string_view host, std::string_view role, std::string_view health) {
  return array({text("endpoint"), text(host), text("port"), number(1), text("tls-port"), number(2),
                text("role"), text(role), text("health"), text(health)});
}

std::string shard_entry(const list& bounds, const list& members) {
  return array({text("slots"), array(bounds), text("nodes"), array(members)});
}

/// Such as `0-9 20-29 a:1 b:1; 10-19 c:1;`, each shard's primary first.
std::string sketch(const topology& map) {
  std::string out;
  for (const shard& one : map.shards()) {
    if (!out.empty()) out += ' ';
    for (const auto [first, last] : one.slots) {
      out += std::to_string(to_index(first)) + '-' + std::to_string(to_index(last)) + ' ';
    }
    out += one.primary.endpoint.to_string();
    for (const node_info& replica : one.replicas) out += ' ' + replica.endpoint.to_string();
    out += ';';
  }
  return out;
}

std::string sketch(const proto::parsed_topology& parsed) {
  return parsed.map ? sketch(*parsed.map) : std::string(parsed.problem);
}

std::string from_slots(const list& ranges) {
  return sketch(proto::parse_cluster_slots(message(array(ranges)).view(), asked));
}

std::string from_shards(const list& shards, bool tls = false) {
  return sketch(proto::parse_cluster_shards(message(array(shards)).view(), asked, tls));
}

shard holding(const std::string& host, std::uint16_t first, std::uint16_t last) {
  return {.primary = {.endpoint = {host, 1}}, .slots = {{hash_slot{first}, hash_slot{last}}}};
}

TEST(topology, is_empty_at_first) {
  EXPECT_EQ(topology().owner(hash_slot{0}), nullptr);
  EXPECT_EQ(topology().covered_slots(), 0U);
  EXPECT_EQ(topology(), topology(std::vector<shard>()));
}

TEST(topology, leaves_gaps_unowned) {
  const topology map({holding("a", 0, 9), holding("b", 11, 16383)});
  EXPECT_EQ(map.owner(hash_slot{9})->primary.endpoint.host, "a");
  EXPECT_EQ(map.owner(hash_slot{10}), nullptr);
  EXPECT_EQ(map.owner(hash_slot{16383})->primary.endpoint.host, "b");
  EXPECT_EQ(map.owner(hash_slot{16384}), nullptr);
  EXPECT_EQ(map.covered_slots(), 16383U);
}

TEST(topology, gives_a_disputed_slot_to_the_later_claim_and_drops_empty_shards) {
  const topology map({holding("gone", 4, 5), holding("a", 0, 9), holding("b", 3, 6)});
  EXPECT_EQ(sketch(map), "0-2 7-9 a:1; 3-6 b:1;");
  EXPECT_EQ(map.node_count(), 2U);
}

TEST(topology, equals_another_description_of_the_same_cluster) {
  shard one = holding("a", 0, 9);
  one.replicas = {{.endpoint = {"x", 1}}, {.endpoint = {"y", 1}}};
  shard same = holding("a", 5, 9);
  same.slots.push_back({hash_slot{0}, hash_slot{4}});
  same.replicas = {one.replicas[1], one.replicas[0]};
  EXPECT_EQ(topology({one, holding("b", 10, 20)}), topology({holding("b", 10, 20), same}));

  same.replicas[0].zone = "az-b";
  EXPECT_NE(topology({one}), topology({same}));
  EXPECT_NE(topology({one}), proto::topology_factory::standalone(one));
}

TEST(cluster_slots, joins_the_ranges_of_one_primary) {
  EXPECT_EQ(from_slots({range(20, 29, {node("a", 1), node("r", 1)}), range(10, 19, {node("b", 1)}),
                        range(0, 9, {node("a", 1), node("r", 1)})}),
            "0-9 20-29 a:1 r:1; 10-19 b:1;");
}

TEST(cluster_slots, reads_the_id_host_name_and_zone_in_either_protocol) {
  const std::string details =
      text("hostname") + text("a.example") + text("availability-zone") + text("az-a");
  for (const std::string header : {"%2\r\n", "*4\r\n"}) {
    const message reply(
        array({range(0, 1, {array({text("::1"), number(7000), text("f00d"), header + details})})}));
    const node_info expected{{"f00d"}, {"::1", 7000}, "a.example", "az-a"};
    EXPECT_EQ(proto::parse_cluster_slots(reply.view(), asked).map->shards().at(0).primary,
              expected);
  }
}

TEST(cluster_slots, takes_a_missing_endpoint_for_the_host_that_answered) {
  EXPECT_EQ(from_slots({range(0, 1, {node("", 1), array({"_\r\n", number(2)})})}),
            "0-1 10.9.9.9:1 10.9.9.9:2;");
}

TEST(cluster_slots, reaches_an_unknown_endpoint_by_its_ip_or_leaves_it_out) {
  EXPECT_EQ(from_slots({range(0, 1, {node("?", 1, {text("ip"), text("10.0.0.1")}), node("?", 2)}),
                        range(2, 3, {node("?", 3), node("r", 1)})}),
            "0-1 10.0.0.1:1;");
}

TEST(cluster_slots, leaves_out_replicas_that_repeat_or_cannot_be_dialled) {
  EXPECT_EQ(
      from_slots({range(0, 1,
                        {node("a", 1), node("a", 1), node("r", 1), node("r", 1), node("p", 0),
                         node("p", 65536), node("x\ny", 1), node(std::string(256, 'h'), 1)})}),
      "0-1 a:1 r:1;");
}

TEST(cluster_slots, says_why_a_reply_is_no_map) {
  const list a = {node("a", 1)};
  EXPECT_EQ(sketch(proto::parse_cluster_slots(message("+OK\r\n").view(), asked)),
            "it is not an array");
  EXPECT_EQ(from_slots({range(0, 1, {})}), "a range names no node");
  EXPECT_EQ(from_slots({range(-1, 1, a)}), "a slot range is not valid");
  EXPECT_EQ(from_slots({range(2, 1, a)}), "a slot range is not valid");
  EXPECT_EQ(from_slots({range(0, 16384, a)}), "a slot range is not valid");
  EXPECT_EQ(from_slots({range(0, 1, {array({text("a"), text("1")})})}),
            "a node has no host and port");
  EXPECT_EQ(from_slots(list(16385, range(0, 0, a))), "it has more ranges than there are slots");
}

TEST(cluster_shards, uses_the_port_of_the_transport_and_only_replicas_that_are_online) {
  const list reply = {
      shard_entry({number(0), number(4), number(8), number(9)},
                  {member("r", "replica", "online"), member("a", "master", "online"),
                   member("l", "replica", "loading"), member("f", "replica", "fail")}),
      shard_entry({}, {member("idle", "master", "online")})};
  EXPECT_EQ(from_shards(reply), "0-4 8-9 a:1 r:1;");
  EXPECT_EQ(from_shards(reply, true), "0-4 8-9 a:2 r:2;");
}

TEST(cluster_shards, prefers_the_successor_to_a_failed_primary) {
  const list slots = {number(0), number(1)};
  const std::string failed = member("old", "master", "fail");
  const std::string successor = member("new", "primary", "online");
  EXPECT_EQ(from_shards({shard_entry(slots, {failed, successor})}), "0-1 new:1;");
  EXPECT_EQ(from_shards({shard_entry(slots, {successor, failed})}), "0-1 new:1;");
  EXPECT_EQ(from_shards({shard_entry(slots, {failed})}), "0-1 old:1;");
}

TEST(cluster_shards, says_why_a_reply_is_no_map) {
  const list a = {member("a", "master", "online")};
  EXPECT_EQ(from_shards({array({})}), "a shard lacks its slots or its nodes");
  EXPECT_EQ(from_shards({shard_entry({number(1)}, a)}), "a slot range is not valid");
  EXPECT_EQ(from_shards({shard_entry({number(1), number(16384)}, a)}), "a slot range is not valid");
}

TEST(redirect, gives_its_kind_slot_and_target) {
  const auto moved = proto::parse_redirect("MOVED 16383 db-2:7001", asked).value();
  EXPECT_FALSE(moved.ask);
  EXPECT_EQ(moved.slot, hash_slot{16383});
  EXPECT_EQ(moved.target, address("db-2", 7001));
  EXPECT_TRUE(proto::parse_redirect("ASK 0 db-2:7001", asked).value().ask);
}

TEST(redirect, reads_every_form_of_endpoint) {
  const auto target = [](const std::string& endpoint) {
    return proto::parse_redirect("MOVED 1 " + endpoint, asked).value().target;
  };
  EXPECT_EQ(target("fd00::7:7001"), address("fd00::7", 7001));
  EXPECT_EQ(target("[fd00::7]:7001"), address("fd00::7", 7001));
  EXPECT_EQ(target(":7001"), address("10.9.9.9", 7001));
  EXPECT_EQ(target("?:7001"), std::nullopt);
}

TEST(redirect, is_not_seen_in_other_errors) {
  for (const std::string_view other :
       {"ERR MOVED 1 a:1", "ASKING 1 a:1", "MOVED", "MOVED 1", "MOVED 16384 a:1", "MOVED -1 a:1",
        "MOVED 1 a", "MOVED 1 a:0", "MOVED 1 a:65536"}) {
    EXPECT_FALSE(proto::parse_redirect(other, asked)) << other;
  }
}

}  // namespace
}  // namespace slotwise::test
