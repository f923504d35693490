// `slotwise cli` against real servers.
#include <fcntl.h>
#include <sys/stat.h>

#include "programs.hpp"

namespace slotwise::test {
namespace {

class cli : public on_suite_cluster {
protected:
  /// Runs the lines with --json, and expects `status`.
  static std::vector<json> answers(const std::string& input, int status = 0) {
    const auto ran = run_slotwise({"cli", url(), "--json"}, input);
    EXPECT_TRUE(exited_with(ran, status));
    return json_lines(ran.output);
  }
};

TEST_F(cli, a_command_on_the_command_line_is_sent_as_it_is) {
  const auto pushed =
      run_slotwise({"cli", url(), "RPUSH", "list", "-inf", "[1,2]", "", "--", "--json"});
  EXPECT_EQ(pushed.output, "(integer) 5\n");
  const auto read = run_slotwise({"cli", "--json", url(), "--", "LRANGE", "list", "0", "-1"});
  EXPECT_EQ(read.output, R"({"value":["-inf","[1,2]","","--","--json"]})"
                         "\n");
  EXPECT_TRUE(exited_with(read, 0));
}

TEST_F(cli, each_kind_of_reply_has_its_json_form) {
  const auto lines = answers(
      "SET text \"caf\\xc3\\xa9\\x00\"\r\nGET text\r\n\r\nGET absent\nINCR counter\n"
      "SET bytes \"\\xff\\x00\"\nGET bytes\nHSET hash a 1\nHGETALL hash\n"
      "HSET odd base64 AA==\nHGETALL odd\nZINCRBY scores 1.5 a\nZINCRBY scores inf a");
  EXPECT_EQ(json(lines), json::parse(R"([
      {"value": "OK"}, {"value": "caf\u00e9\u0000"}, {"value": null}, {"value": 1},
      {"value": "OK"}, {"value": {"base64": "/wA="}}, {"value": 1}, {"value": {"a": "1"}},
      {"value": 1}, {"value": ["base64", "AA=="]}, {"value": 1.5}, {"value": "inf"}])"));
}

TEST_F(cli, text_output_is_numbered_and_escaped) {
  const auto ran = run_slotwise({"cli", url()},
                                "SET shown \"\\x1b[2J\"\nGET shown\nMGET shown absent\n"
                                "EVAL \"return {1, {'a', 'b'}, {}}\" 0\n");
  EXPECT_EQ(ran.output,
            "OK\n\\x1b[2J\n1) \"\\x1b[2J\"\n2) (nil)\n"
            "1) (integer) 1\n2) 1) \"a\"\n   2) \"b\"\n3) (empty)\n");
}

TEST_F(cli, a_failed_line_gets_an_error_and_the_rest_still_run) {
  const auto lines = answers("SET word a\nINCR word\nGET \"word\nMULTI\nMSET a 1 b\nGET word\n", 1);
  ASSERT_EQ(lines.size(), 6U);
  EXPECT_EQ(lines[1]["error"]["code"], "server_error");
  EXPECT_EQ(lines[1]["error"]["delivery"], "rejected");
  EXPECT_TRUE(contains(lines[1]["error"]["message"].get<std::string>(), "not an integer"));
  EXPECT_EQ(lines[2]["error"]["code"], "invalid_command");
  EXPECT_EQ(lines[3]["error"]["delivery"], "not_sent");
  EXPECT_TRUE(lines[4].contains("error"));
  EXPECT_EQ(lines[5]["value"], "a");
}

TEST_F(cli, each_answer_is_flushed_before_the_next_line_is_read) {
  const local::temporary_directory scratch;
  const auto pipe = scratch.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  local::descriptor input(::open(pipe.c_str(), O_RDWR | O_CLOEXEC));
  background_program session({"slotwise", "cli", url(), "--json"}, {}, pipe);
  ASSERT_EQ(::write(input.get(), "PING\n", 5), 5);
  session.wait_for_output("{\"value\":\"PONG\"}\n");
  input = {};
  EXPECT_TRUE(exited_with(session.finish(), 0));
}

TEST_F(cli, mget_mset_and_del_span_slots) {
  const std::string a = key_in(0);
  const std::string b = key_in(1);
  const std::string list = key_in(2);
  const std::string all = a + " " + key_in(2, 1) + " " + b + " " + list;
  const auto lines = answers("mset " + a + " 1 " + b + " 2\nLPUSH " + list + " x\nMGET " + all +
                             "\nDEL " + all + "\n");
  EXPECT_EQ(json(lines), json::parse(R"([{"value": "OK"}, {"value": 1},
                                         {"value": ["1", null, "2", null]}, {"value": 3}])"));
}

TEST_F(cli, a_dead_shard_costs_only_its_own_keys) {
  local::cluster broken({.node = {.engine = test_engine()}});
  broken.primary(1).kill();
  const std::string alive = key_in(0);
  const std::string dead = key_in(1);
  const std::string input = "MSET " + alive + " 1 " + dead + " 2\nMGET " + alive + " " + dead +
                            "\nDEL " + dead + " " + alive + "\n";
  const auto ran = run_slotwise({"cli", broken.url() + "?timeout=3s", "--json"}, input);
  EXPECT_TRUE(exited_with(ran, 1));
  const auto lines = json_lines(ran.output);
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[0]["error"]["delivery"], "unknown");
  EXPECT_EQ(lines[0]["error"]["results"][0], "OK");
  EXPECT_EQ(lines[0]["error"]["results"][1]["error"]["delivery"], "not_sent");
  EXPECT_EQ(lines[1]["value"][0], "1");
  EXPECT_TRUE(contains(lines[1]["value"][1]["error"]["message"].get<std::string>(),
                       broken.primary(1).address().to_string()));
  EXPECT_EQ(lines[2]["error"]["results"][1], 1);
}

TEST_F(cli, a_command_can_be_sent_to_one_node) {
  const local::server& node = cluster().replica(2);
  const auto ran =
      run_slotwise({"cli", "--node", node.address().to_string(), url(), "CLUSTER", "MYID"});
  EXPECT_EQ(ran.output, node.id() + "\n");
}

TEST_F(cli, the_url_and_its_password_can_come_from_the_environment) {
  const local::server guarded({.engine = test_engine(), .password = "hunter2"});
  const auto with_password = [&](const std::string& password) {
    return run_slotwise(
        {"cli", "-", "--json", "MGET", "a", "b"}, "",
        {"SLOTWISE_URL=valkey://:" + password + "@" + guarded.address().to_string()});
  };
  EXPECT_EQ(with_password("hunter2").output, "{\"value\":[null,null]}\n");

  const auto refused = with_password("hunter3");
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_EQ(json::parse(refused.output)["error"]["code"], "auth_failed");
  EXPECT_FALSE(contains(refused.output + refused.errors, "hunter"));
}

TEST_F(cli, an_unreachable_seed_is_named) {
  const local::reserved_port closed;
  const auto ran = run_slotwise({"cli", closed.address().to_string(), "PING"});
  EXPECT_TRUE(exited_with(ran, 1));
  EXPECT_TRUE(contains(ran.errors, closed.address().to_string()));
}

}  // namespace
}  // namespace slotwise::test
