// Plays every scenario on a real cluster, and lists the data commands that none of them sent.
#include "integration/typed/scenario.hpp"
#include "support/on_cluster.hpp"

#include <algorithm>
#include <tuple>

namespace slotwise::test {
namespace {

using performance = std::tuple<std::size_t, client_kind, unsigned>;

std::vector<std::size_t> scenarios_for_a_cluster() {
  std::vector<std::size_t> numbers;
  for (std::size_t n = 0; n < all_scenarios().size(); ++n) {
    if (!all_scenarios()[n].needs.standalone_only) numbers.push_back(n);
  }
  return numbers;
}

std::string name_of(const ::testing::TestParamInfo<performance>& test) {
  const auto [number, kind, protocol] = test.param;
  return all_scenarios()[number].name + ('_' + ::testing::PrintToString(kind)) + "_resp" +
         std::to_string(protocol);
}

class typed : public on_cluster, public ::testing::WithParamInterface<performance> {};

INSTANTIATE_TEST_SUITE_P(, typed,
                         ::testing::Combine(::testing::ValuesIn(scenarios_for_a_cluster()),
                                            ::testing::Values(client_kind::blocking,
                                                              client_kind::async),
                                            ::testing::Values(2U, 3U)),
                         name_of);

TEST_P(typed, scenario) {
  const auto [number, kind, protocol] = GetParam();
  const scenario& story = all_scenarios()[number];
  if (!story.needs.includes(test_engine())) {
    GTEST_SKIP() << test_engine().name() << " lacks these commands";
  }
  settings.protocol = protocol;
  stage db(test_client::connect(kind, settings).value(), primary(cluster().shard_of("{t}")));
  story.play(db);
  EXPECT_EQ(db.client().stats().moved, 0U) << "a command was sent to the wrong shard";
}

// Commands that another does in full, and that other, which must then have a builder.
const string_map older_forms = {
    {"brpoplpush", "blmove"},
    {"expire", "pexpire"},
    {"expireat", "pexpireat"},
    {"expiretime", "pexpiretime"},
    {"georadius", "geosearchstore"},
    {"georadius_ro", "geosearch"},
    {"georadiusbymember", "geosearchstore"},
    {"georadiusbymember_ro", "geosearch"},
    {"hexpire", "hpexpire"},
    {"hexpireat", "hpexpireat"},
    {"hexpiretime", "hpexpiretime"},
    {"hmset", "hset"},
    {"httl", "hpttl"},
    {"psetex", "set"},
    {"rpoplpush", "lmove"},
    {"setex", "set"},
    {"setnx", "set"},
    {"substr", "getrange"},
    {"ttl", "pttl"},
    {"zrangebylex", "zrange"},
    {"zrangebyscore", "zrange"},
    {"zrevrange", "zrange"},
    {"zrevrangebylex", "zrange"},
    {"zrevrangebyscore", "zrange"},
};

// `docs` is a reply to COMMAND DOCS. A group that is new to us counts as one of data.
void add_data_commands(const reply& docs, strings& names) {
  static const string_set other_groups = {"cluster",   "connection", "pubsub",
                                          "scripting", "server",     "transactions"};
  for (std::size_t at = 0; at < docs.elements().size(); at += 2) {
    const std::string& name = docs.elements()[at].text();
    const reply& about = docs.elements()[at + 1];
    const reply* const flags = about.find("doc_flags");
    const bool internal =
        flags != nullptr && std::ranges::count(flags->elements(), "syscmd", &reply::text) > 0;
    if (const reply* const subcommands = about.find("subcommands")) {
      add_data_commands(*subcommands, names);
    } else if (!other_groups.contains(about.find("group")->text()) && !internal &&
               !name.ends_with("|help")) {
      names.push_back(name);
    }
  }
}

using builders = on_server;

TEST_F(builders, exist_for_every_data_command_of_valkey) {
  if (!test_engine().is_valkey(9, 1)) GTEST_SKIP() << "the builders follow Valkey 9.1";
  strings names;
  for (const unsigned protocol : {2U, 3U}) {
    settings.protocol = protocol;
    stage db(test_client::connect(client_kind::blocking, settings).value(), server());
    for (const scenario& story : all_scenarios()) {
      SCOPED_TRACE(story.name);
      server().call({"FLUSHALL"});
      story.play(db);
    }
    if (names.empty()) add_data_commands(db.client().call("COMMAND", "DOCS").value(), names);
  }

  ASSERT_GT(names.size(), 150U);
  std::string missing;
  for (const std::string& name : names) {
    const auto older = older_forms.find(name);
    if (calls_of(server(), older != older_forms.end() ? older->second : name) == 0) {
      missing += ' ' + name;
    }
  }
  EXPECT_EQ(missing, "") << "no scenario ran a builder for these";
}

}  // namespace
}  // namespace slotwise::test
