// The program's help, and what it says to a wrong command line.
#include "programs.hpp"

namespace slotwise::test {
namespace {

TEST(usage, every_subcommand_has_help_with_an_example) {
  for (words command : std::vector<words>{{"cli"},
                                          {"topology"},
                                          {"route"},
                                          {"drill"},
                                          {"plan"},
                                          {"top"},
                                          {"doctor"},
                                          {"import"},
                                          {"backup"},
                                          {"restore"},
                                          {"cluster"},
                                          {"cluster", "up"},
                                          {"cluster", "down"},
                                          {"cluster", "create"},
                                          {"cluster", "status"},
                                          {"cluster", "add-node"},
                                          {"cluster", "remove-node"},
                                          {"cluster", "failover"},
                                          {"cluster", "rebalance"},
                                          {"cluster", "cancel"}}) {
    std::string name = "slotwise";
    for (const std::string& word : command) name += " " + word;
    command.emplace_back("--help");
    const auto help = run_slotwise(command);
    EXPECT_TRUE(exited_with(help, 0));
    EXPECT_TRUE(contains(help.output, "Usage: " + name));
    EXPECT_TRUE(contains(help.output, "Examples:\n  " + name));
  }
}

class wrong_usage : public ::testing::Test {
protected:
  const local::reserved_port closed;
  const std::string node = closed.address().to_string();
  const local::temporary_directory directory;
};

TEST_F(wrong_usage, exits_with_2_and_names_the_cause) {
  const std::string dir = directory.path();
  const std::string port = std::to_string(closed.number());
  const std::vector<std::pair<words, std::string>> mistakes = {
      {{}, "subcommands cli"},
      {{"cluster", "sideways"}, "subcommands up, down"},
      {{"cli"}, "URL is required"},
      {{"cli", node, "--jsno", "PING"}, "no flag --jsno"},
      {{"cli", node + "?timout=1s", "PING"}, "timeout"},
      {{"cli", node, "--node", "nowhere", "PING"}, "HOST:PORT"},
      {{"route", node}, "KEY is required"},
      {{"top", node, "--interval", "1ms"}, "--interval"},
      {{"doctor", node, "--ignore", "space,weather"}, "hot-slot"},
      {{"import", "--from", node}, "--to is required"},
      {{"import", "--from", node, "--to", node, "--repair"}, "--verify"},
      {{"import", "--from", node, "--to", node, "--rate", "fast"}, "a number of keys"},
      {{"import", "--from", node, "--to", node, "--rate", "2000.5"}, "a number of keys"},
      {{"restore", "--from", dir}, "--to is required"},
      {{"topology", node, "extra"}, "more arguments"},
      {{"drill", node, "--for", "5"}, "with its unit"},
      {{"drill", node, "--rate", "0"}, "--rate"},
      {{"drill", node, "--shard", "-1"}, "--shard"},
      {{"drill", node, "--objective", "nan"}, "--objective"},
      {{"drill", node, "--fault", "flood"}, "stall, pause"},
      {{"drill", node, "--fault", "freeze"}, "try --scenario frozen-node"},
      {{"drill", node, "--delay", "1s"}, "--fault delay"},
      {{"drill", node, "--zone", "az-a"}, "--zone does not go with slow-shard"},
      {{"drill", node, "--no-load", "--compare"}, "--compare does not go with --no-load"},
      {{"drill", node, "--scenario", dir}, "Is a directory"},
      {{"drill", node, "--scenario", "flood"}, "slow-shard"},
      {{"cluster", "up", "--dir", dir}, "--port is required"},
      {{"cluster", "up", "--dir", dir, "--port", "65500"}, "--port"},
      {{"cluster", "up", "--dir", dir, "--port", port, "--shards", "17"}, "at most 48 nodes"},
      {{"cluster", "up", "--dir", dir, "--port", port, "--node-timeout", "1s"}, "from 2s to 60s"},
      {{"cluster", "up", "--dir", dir, "--port", port, "--lease", "1s"}, "from 2s to 60s"},
      {{"cluster", "up", "--dir", dir, "--port", port, "--lease", "5"}, "--lease takes a time"},
      {{"cluster", "status"}, "either --meta"},
      {{"cluster", "status", "--meta", node, "--dir", dir}, "either --meta"},
      {{"cluster", "status", "--meta", "ftp://" + node}, "--meta"},
      {{"cluster", "status", "--meta", "http://" + node, "--meta-password-file", dir + "/none"},
       "--meta-password-file"},
      {{"cluster", "create", "--dir", dir, "--lease", "1s"}, "--lease"},
      {{"cluster", "add-node", "--dir", dir}, "name the nodes"},
      {{"cluster", "add-node", "--dir", dir, "--shard", "0", "--new-shard"}, "not both"},
      {{"cluster", "remove-node", "--dir", dir}, "name the nodes"},
      {{"cluster", "failover", "--dir", dir}, "name the --shard"},
      {{"cluster", "rebalance", "--dir", dir, "--by", "luck"}, "network"},
      {{"cluster", "rebalance", "--dir", dir, "--rate", "50"}, "with its unit"},
      {{"cluster", "rebalance", "--dir", dir, "--rate", "20000"}, "with its unit"},
      {{"cluster", "remove-node", "--dir", dir, "--rate", "20000/s"}, "with its unit"},
      {{"cluster", "up", "--dir", dir, "--port", port, "--engine", "other"}, "slotwise or valkey"}};
  for (const auto& [arguments, cause] : mistakes) {
    const auto refused = run_slotwise(arguments);
    EXPECT_TRUE(exited_with(refused, 2));
    EXPECT_TRUE(contains(refused.errors, cause));
    EXPECT_EQ(refused.output, "");
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

TEST_F(wrong_usage, is_one_error_line_with_json) {
  for (const words& arguments : {words{"topology", "--json"}, words{"route", node, "--json"},
                                 words{"plan", "--keys", "many", "--json"}}) {
    const auto refused = run_slotwise(arguments);
    EXPECT_TRUE(exited_with(refused, 2));
    const json failure = json::parse(refused.output).at("error");
    EXPECT_EQ(failure.at("code"), "usage");
    EXPECT_TRUE(failure.at("delivery").is_null());
    EXPECT_TRUE(contains(refused.errors, failure.at("message").get<std::string>()));
  }
  EXPECT_EQ(run_slotwise({"cli", node, "--jsno", "ECHO", "--json"}).output, "") << "it is data";
}

TEST_F(wrong_usage, never_repeats_a_password) {
  const std::string url = "valkey://app:hunter2@" + node;
  const std::vector<words> mistakes = {
      {url},
      {"cluster", url},
      {"cluster", "status", "--meta", "http://app:hunter2@" + node},
      {"cluster", "rebalance", "--by", url},
      {"topology", node, url},
      {"topology", node, "--url=" + url},
      {"topology", node, "-a", "hunter2"},
      {"topology", node, "-ahunter2"},
      {"topology", node, "--json=" + url},
      {"topology", url + "?timeout=soon", "--json"},
      {"topology", "valkey://:hunter2/x#1@" + node},
      {"topology", node + ",password=hunter2"},
      {"doctor", "--ignore", url + "," + node},
      {"cli", node, "--node", url, "PING"},
      {"import", "--from", url, "--to", url, "--state", url},
      {"backup", "--from", url, "--to", url},
      {"restore", "--from", url, "--to", url},
      {"plan", "--data=1GiB", "--prices", url},
      {"drill", "--shard", url},
      {"drill", node, "--shard", url},
      {"drill", node, "--fault=" + url},
      {"drill", node, "--scenario", url},
      {"drill", node, "--for", url}};
  for (const words& arguments : mistakes) {
    const auto refused = run_slotwise(arguments);
    EXPECT_TRUE(exited_with(refused, 2));
    EXPECT_FALSE(contains(refused.output + refused.errors, "hunter2"));
  }
}

}  // namespace
}  // namespace slotwise::test
