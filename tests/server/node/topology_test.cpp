// The topology file, and a node's place in it.
#include <gmock/gmock.h>

#include <slotwise/local/files.hpp>

#include "server/cluster/membership.hpp"

namespace slotwise::server {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string id_a(40, 'a');

std::string shard_text(const std::string& slots, const std::string& node) {
  return R"({"slots": )" + slots + R"(, "nodes": [{)" + node + "}]}";
}

std::string cluster_text(const std::string& shards, int epoch = 1) {
  return R"({"version": 1, "epoch": )" + std::to_string(epoch) + R"(, "shards": [)" + shards + "]}";
}

const std::string at_a = R"("address": "10.0.0.1:7000")";
const std::string at_b = R"("address": "[fd00::2]:7000", "hostname": "b.example", "zone": "az-b")";

std::string two_shards(int split, int epoch = 1) {
  return cluster_text(shard_text("[[0, " + std::to_string(split) + "]]", at_a) + ',' +
                          shard_text("[[" + std::to_string(split + 1) + ", 16000]]", at_b),
                      epoch);
}

node_identity node_at(const std::string& host, std::uint16_t port = 7000) {
  node_identity self;
  self.endpoint = {host, port};
  return self;
}

TEST(topology_file, what_is_written_is_read_back) {
  const cluster_description cluster = parse_description(two_shards(99, 7));
  EXPECT_EQ(to_number(cluster.epoch), 7U);
  const node_description& second = cluster.shards.at(1).primary();
  EXPECT_EQ(second.endpoint, address("fd00::2", 7000));
  EXPECT_EQ(second.hostname, "b.example");
  EXPECT_EQ(second.zone, "az-b");
  EXPECT_EQ(parse_description(to_json(cluster)), cluster);
}

TEST(topology_file, the_manuals_example_is_valid) {
  const std::string manual = local::read_file(SLOTWISE_DOCS "/server.md");
  const auto start = manual.find("```json") + 7;
  const auto cluster = parse_description(manual.substr(start, manual.find("```", start) - start));
  EXPECT_EQ(cluster_view(cluster, node_at("10.0.0.1")).covered_slots(), slot_count);
}

TEST(topology_file, a_missing_id_depends_only_on_the_address) {
  const auto id_of = [](const std::string& place) {
    const std::string text = cluster_text(shard_text("[]", R"("address": ")" + place + '"'));
    return parse_description(text).shards[0].primary().id.text;
  };
  EXPECT_TRUE(is_id(id_of("10.0.0.1:7000")));
  EXPECT_EQ(id_of("10.0.0.1:7000"), parse_description(two_shards(5)).shards[0].primary().id.text);
  EXPECT_NE(id_of("10.0.0.1:7000"), id_of("10.0.0.1:7001"));
  EXPECT_EQ(id_of("[fd00::1]:7000"), id_of("[FD00:0::1]:7000"));
}

TEST(topology_file, slots_may_be_spelt_in_any_order_and_form) {
  const auto slots = [](const std::string& list) {
    return parse_description(cluster_text(shard_text(list, at_a))).shards[0].slots;
  };
  const std::vector<slot_range> expected = {{hash_slot{0}, hash_slot{10}},
                                            {hash_slot{12}, hash_slot{12}}};
  EXPECT_EQ(slots("[[0, 10], [12, 12]]"), expected);
  EXPECT_EQ(slots(R"([12, "6-10", "5", /* the first */ [0.0, 4.0]])"), expected);
}

TEST(topology_file, a_mistake_is_named_with_its_place) {
  const auto one = [](const std::string& slots, const std::string& node) {
    return cluster_text(shard_text(slots, node));
  };
  const auto two = [](const std::string& first, const std::string& second) {
    return cluster_text(shard_text("[[0, 9]]", first) + ',' + shard_text("[[10, 19]]", second));
  };
  const std::string with_id = R"(, "id": ")" + id_a + '"';
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "not JSON"},
      {"{\n\"shards\": [,]}", "line 2, column 12"},
      {R"({"epoch": 1e999})", "not JSON"},
      {std::string(100'000, '['), "nested"},
      {"[]", "the top level: must be an object"},
      {"{}", R"("shards" is missing)"},
      {R"({"shards": []})", "shards: list at least one"},
      {R"({"version": 2, "regions": []})", "version: this program reads only version 1"},
      {R"({"epoch": -1, "shards": []})", "epoch: must be a whole number"},
      {R"({"epoch": 1, "epoch": 2})", R"("epoch" appears twice)"},
      {one("[[0, 16384]]", at_a), "shards[0].slots[0][1]: must be a whole number from 0 to 16383"},
      {one(R"(["0-16384"])", at_a), "shards[0].slots[0]: the last slot is 16383"},
      {one("[[0, 1.5]]", at_a), "must be a whole number"},
      {one("[[5, 4]]", at_a), "ends before it starts"},
      {one("[[1, 2, 3]]", at_a), "write a range as"},
      {one("[0, 5460]", at_a), "could mean a range or two slots"},
      {one("[]", at_a + R"(, "zoen": "a")"), R"(shards[0].nodes[0]: unknown field "zoen")"},
      {one("[]", at_a + R"(, "zone": "a\r\nb")"), "nodes[0].zone: must be"},
      {one("[]", at_a + R"(, "hostname": "a b")"), "nodes[0].hostname: must be a host name"},
      {one("[]", at_a + R"(, "id": "a")"), "nodes[0].id: must be 40"},
      {one("[]", at_a + R"(, "role": "master")"), R"(role: must be "primary" or "replica")"},
      {one("[]", at_a + R"(, "role": "replica")"), "exactly one primary, and this has 0"},
      {one("[]", at_a + "}, {" + at_b), "exactly one primary, and this has 2"},
      {one("[]", R"("address": "10.0.0.1")"), "address: write HOST:PORT"},
      {one("[]", R"("address": 7000)"), "address: must be a string"},
      {one("[]", R"("address": "0.0.0.0:7000")"), "clients cannot dial"},
      {two(at_a, at_a), "the address 10.0.0.1:7000 is also that of shards[0].nodes[0]"},
      {two(at_a + with_id, at_b + with_id), "shards[1].nodes[0]: the id " + id_a + " is also"},
      {cluster_text(shard_text("[[0, 9]]", at_a) + ',' + shard_text("[[9, 19]]", at_b)),
       "shards[1].slots: slot 9 is already in shards[0]"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_description(mistake.first); },
                ThrowsMessage<topology_error>(HasSubstr(mistake.second)));
  }
}

TEST(topology_file, a_mistake_is_named_with_its_line_and_column) {
  const std::string start =
      "{\"shards\": [ // \"one\" [\n  " + shard_text("[[0, 9]]", at_a) + ",\n  ";
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {shard_text("[[10, 99999]]", at_b), "line 3, column 19: shards[1].slots[0][1]: must be"},
      {shard_text("[[9, 10]]", at_b), "line 3, column 4: shards[1].slots: slot 9 is already"},
      {shard_text("[]", at_a), "line 3, column 27: shards[1].nodes[0]: the address"},
      {shard_text("[]", R"("zone": "zürich", "port": 1)"),
       "line 3, column 46: shards[1].nodes[0]: unknown"},
      {shard_text("[1e999]", at_b), "line 3, column 14: this is not JSON"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_description(start + mistake.first + "]}"); },
                ThrowsMessage<topology_error>(::testing::StartsWith(mistake.second)));
  }
}

class a_member : public ::testing::Test {
protected:
  std::unique_ptr<membership> join(const node_identity& self, const std::string& text) {
    local::write_file(file, text);
    return std::make_unique<membership>(self, file);
  }

  void expect_refusal(const node_identity& self, const std::string& text,
                      const std::string& cause) {
    EXPECT_THAT([&] { join(self, text); },
                ThrowsMessage<topology_error>(AllOf(HasSubstr(file), HasSubstr(cause))));
  }

  local::temporary_directory scratch;
  std::string file = scratch.path() / "topology.json";
};

TEST_F(a_member, finds_itself_by_address_host_name_or_id) {
  EXPECT_TRUE(join(node_at("10.0.0.1"), two_shards(99))->owns(hash_slot{99}));
  EXPECT_TRUE(join(node_at("fd00:0::2"), two_shards(99))->owns(hash_slot{100}));
  EXPECT_TRUE(join(node_at("B.example"), two_shards(99))->owns(hash_slot{100}));

  node_identity anywhere = node_at("");
  anywhere.other_hosts = {"127.0.0.1", "fd00::2"};
  EXPECT_TRUE(join(anywhere, two_shards(99))->owns(hash_slot{100}));
  anywhere.other_hosts.emplace_back("10.0.0.1");
  expect_refusal(anywhere, two_shards(99), "could be shards[0].nodes[0] or shards[1].nodes[0]");

  node_identity named = node_at("127.0.0.1", 1);
  named.id.text = id_a;
  const std::string text = cluster_text(shard_text("[7]", at_a + R"(, "id": ")" + id_a + '"'));
  EXPECT_TRUE(join(named, text)->owns(hash_slot{7}));
  expect_refusal(named, two_shards(99), "none has the id " + id_a);
  expect_refusal(node_at("10.0.0.1", 7001), two_shards(99), "none has the address 10.0.0.1:7001");
}

TEST_F(a_member, may_add_its_zone_to_the_file_but_not_contradict_it) {
  node_identity self = node_at("10.0.0.1");
  self.zone = "az-x";
  EXPECT_EQ(join(self, two_shards(99))->view()->myself().zone, "az-x");
  self.endpoint.host = "fd00::2";
  expect_refusal(self, two_shards(99), "zone is az-b, but this node runs with --zone az-x");
}

TEST_F(a_member, that_is_a_replica_holds_its_shards_slots_and_owns_none) {
  const std::string nodes = at_a + R"(}, {"role": "replica", )" + at_b;
  const auto member = join(node_at("fd00::2"), cluster_text(shard_text("[7]", nodes)));
  EXPECT_EQ(member->place(), node_place::replica);
  EXPECT_TRUE(member->holds(hash_slot{7}) && !member->holds(hash_slot{8}));
  EXPECT_FALSE(member->owns(hash_slot{7}));
  EXPECT_EQ(member->view()->redirection(hash_slot{7}), "MOVED 7 10.0.0.1:7000");

  EXPECT_THAT(member->view()->slots_reply(true, ""), HasSubstr("fd00::2"));
  member->show_health({{member->self().id.text, node_health::loading}});
  EXPECT_THAT(member->view()->slots_reply(true, ""), Not(HasSubstr("fd00::2")));
  EXPECT_EQ(member->place(), node_place::replica);
}

TEST(a_published_cluster, of_2000_nodes_may_leave_this_one_out) {
  membership member(node_at("10.0.0.1"), "", true);
  member.adopt_store_id(id_a);
  EXPECT_EQ(member.place(), node_place::unknown);
  cluster_description cluster;
  for (std::uint16_t n = 0; n < 2000; ++n) {
    const auto slot = static_cast<hash_slot>(n / 4);
    if (n % 4 == 0) cluster.shards.push_back({.slots = {{slot, slot}}});
    cluster.shards.back().nodes.push_back({{.id = {std::to_string(n)}, .endpoint = {"h", n}},
                                           n % 4 == 3 ? node_role::primary : node_role::replica});
  }
  member.publish(cluster);
  EXPECT_EQ(member.place(), node_place::spare);
  EXPECT_EQ(member.self().id.text, id_a);
  EXPECT_FALSE(member.holds(hash_slot{499}) || member.holds(hash_slot{500}));
  EXPECT_EQ(member.view()->redirection(hash_slot{499}), "MOVED 499 h:1999");

  cluster.shards.back().nodes.back().id.text = id_a;
  member.publish(cluster);
  EXPECT_TRUE(member.owns(hash_slot{499}) && !member.holds_all());
}

TEST_F(a_member, reads_a_file_the_same_however_it_was_typed_or_saved) {
  const std::string plain = to_json(parse_description(two_shards(9)));
  const auto respelt = [&](char old, const std::string& other) {
    std::string text = "\uFEFF";
    for (const char c : "//note\n" + plain) text += c == old ? other : std::string(1, c);
    return text;
  };
  for (const std::string& text : {respelt('\n', "\r\n"), respelt('\n', "\r"), respelt(' ', "\t"),
                                  respelt(' ', ""), respelt(' ', "\u00a0")}) {
    EXPECT_EQ(to_json(join(node_at("10.0.0.1"), text)->view()->description()), plain) << text;
  }
  expect_refusal(node_at("10.0.0.1"), "\uFEFF{\r\n \"epoch\": true}", "line 2, column 2: epoch:");
}

TEST_F(a_member, keeps_its_view_unless_the_new_file_is_good_and_no_older) {
  const auto member = join(node_at("10.0.0.1"), two_shards(99, 5));
  EXPECT_EQ(member->view()->redirection(hash_slot{100}), "MOVED 100 fd00::2:7000");
  EXPECT_EQ(member->view()->redirection(hash_slot{16001}), "CLUSTERDOWN Hash slot not served");

  for (const std::string& bad : {two_shards(200, 4), two_shards(200, 6).substr(0, 50),
                                 cluster_text(shard_text("[[0, 200]]", at_b), 6)}) {
    local::write_file(file, bad);
    EXPECT_THROW(member->reload(), topology_error);
    EXPECT_TRUE(member->owns(hash_slot{99}) && !member->owns(hash_slot{100}));
  }
  EXPECT_TRUE(member->reloads().last_refused);

  local::write_file(file, two_shards(200, 5));
  member->reload();
  EXPECT_TRUE(member->owns(hash_slot{200}));
  const reload_history history = member->reloads();
  EXPECT_TRUE(history.accepted == 1 && history.refused == 3 && !history.last_refused);
}

}  // namespace
}  // namespace slotwise::server
