// `slotwise top` against real servers, into a file and on a terminal.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <future>

#include <slotwise/local/descriptor.hpp>
#include <slotwise/local/wait.hpp>

#include "programs.hpp"
#include "support/repeating.hpp"
#include "support/scripted_cluster.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

local::finished_process run_top(const std::string& url, const words& flags = {}) {
  auto ran = run_slotwise(followed_by({"top", url, "--interval", "100ms"}, flags));
  EXPECT_TRUE(exited_with(ran, 0));
  return ran;
}

TEST(top, shows_where_the_load_is_and_which_node_is_frozen) {
  for (const local::engine& engine : {test_engine(), our_engine()}) {
    SCOPED_TRACE(engine.name());
    local::cluster cluster({.node = {.engine = engine, .password = "secret"},
                            .shards = 2,
                            .replicas = 1,
                            .node_timeout = 1min,
                            .topology_file = true});
    const auto url = [&](const std::string& timeout) {
      return "valkey://:secret@" + cluster.primary(1).address().to_string() +
             "?zones=" + cluster.zone_map() + "&timeout=" + timeout;
    };
    local::server& busy = cluster.primary(1);
    const bool counts_slots =
        engine.is_slotwise() ||
        busy.try_call({"CONFIG", "SET", "cluster-slot-stats-enabled", "yes"}).text == "OK";
    const repeating load(1, [&](std::size_t) { busy.call({"INCR", "foo"}); });
    json seen;
    ASSERT_TRUE(local::eventually(
        [&] {
          seen = json::parse(run_top(url("30s"), {"--json"}).output);
          return seen["nodes"][2]["mean_seconds"] > 0 && seen["hot_slots"].empty() != counts_slots;
        },
        2min))
        << seen;
    EXPECT_EQ(seen["total"]["answering"], 4);
    EXPECT_EQ(seen["shards"][0]["commands_per_second"], 0);
    EXPECT_GT(seen["shards"][1]["commands_per_second"], 0);
    EXPECT_EQ(seen["zones"][1]["zone"], "az-b");
    EXPECT_GT(seen["zones"][1]["commands_per_second"], 0);
    EXPECT_EQ(seen["nodes"][2]["address"], busy.address().to_string());
    EXPECT_EQ(seen["nodes"][2]["keys"], 1);
    EXPECT_GT(seen["nodes"][2]["used_bytes"], 0);
    EXPECT_GT(seen["nodes"][2]["ping_seconds"], 0);
    EXPECT_TRUE(seen["nodes"][3]["lag_bytes"].is_number());
    if (counts_slots) {
      EXPECT_EQ(seen["hot_slots"][0]["slot"], to_index(slot_of("foo")));
      const auto was_asked = [&] {
        return contains(cluster.replica(1).call({"INFO", "commandstats"}).text, "slot-stats");
      };
      EXPECT_FALSE(was_asked()) << "the replica has served no read";
      cluster.replica(1).call({"READONLY"});
      cluster.replica(1).try_call({"GET", "foo"});
      run_top(url("30s"));
      EXPECT_TRUE(was_asked());
    }

    local::server& frozen = cluster.primary(0);
    frozen.freeze();
    const std::string text = run_top(url("4s")).output;
    EXPECT_TRUE(
        contains(text, "Shard 0: primary " + frozen.address().to_string() + " does not answer"));
    EXPECT_TRUE(contains(text, busy.address().to_string() + "  primary  az-b"));
    EXPECT_FALSE(contains(text, "\x1b"));
  }
}

TEST(top, does_not_call_a_node_silent_for_being_late_with_its_slots) {
  scripted_node node("a");
  node.on("CLUSTER SLOTS", array_of({slots(0, 16383, {listed(node)})}));
  std::promise<void> test_over;
  node.on("CLUSTER SLOT-STATS", [over = test_over.get_future().share()](const auto& /*asked*/) {
    over.wait();
    return std::string();
  });
  node.on_next(1, "CLUSTER SLOT-STATS", array_of({}));
  const json seen =
      json::parse(run_top(node.address().to_string() + "?timeout=4s", {"--json"}).output);
  EXPECT_EQ(seen["total"]["answering"], 1) << seen;
  EXPECT_TRUE(contains(seen["gaps"].dump(), "CLUSTER SLOT-STATS failed on"));
  EXPECT_TRUE(seen["gaps"].at(0).at("cause").is_string());
  EXPECT_GT(seen.at("unix_seconds"), 1e9);
}

class top_on_one_server : public ::testing::Test {
protected:
  local::server node{{.engine = test_engine()}};
  const std::string url = node.address().to_string() + "?timeout=30s&zones=127.0.0.1=%3Cb%3E%C3%BC";
};

TEST_F(top_on_one_server, shows_no_value_of_a_slow_command_and_its_key_only_if_asked) {
  node.call({"CONFIG", "SET", "slowlog-log-slower-than", "0"});
  node.call({"SLOWLOG", "RESET"});
  node.call({"SET", "token\x1b[2J\xff", "hunter2"});
  node.call({"CONFIG", "SET", "slowlog-log-slower-than", "-1"});

  const std::string as_json = run_top(url, {"--json"}).output;
  const auto report = json_lines(as_json).at(0);
  EXPECT_EQ(report.at("slow_commands").at(0).at("address"), report.at("nodes").at(0).at("address"));

  const std::string plain = run_top(url).output + as_json;
  EXPECT_TRUE(contains(plain, "\nSET "));
  EXPECT_FALSE(contains(plain, "token"));
  const std::string with_keys = run_top(url, {"--keys"}).output;
  EXPECT_TRUE(contains(with_keys, R"("token\x1b[2J\xff")"));
  EXPECT_FALSE(contains(plain + with_keys, "hunter2"));
}

TEST_F(top_on_one_server, prints_as_many_reports_as_are_asked_for_or_until_it_is_stopped) {
  EXPECT_EQ(json_lines(run_top(url, {"--json", "--count", "2"}).output).size(), 2U);
  background_program endless({"slotwise", "top", url, "--interval", "100ms", "--count", "0"});
  endless.wait_for_output("commands/s");
  endless.signal(SIGINT);
  EXPECT_TRUE(exited_with(endless.finish(), 0));
}

TEST_F(top_on_one_server, prints_plain_text_from_the_background_of_a_terminal) {
  const auto terminal = local::find_program("script");
  if (!terminal) return go_without("needs script, of bsdutils");
  // `timeout` makes a process group of its own, unless the shell gives its place to it.
  const auto ran =
      background_program(
          {*terminal, "-qec", R"(timeout -s KILL 120 "$TOP" top "$URL" --interval 100ms; exit $?)",
           "/dev/null"},
          {"SHELL=/bin/sh", "TERM=xterm", "TOP=" + (bin_directory() / "slotwise").string(),
           "URL=" + url})
          .finish();
  EXPECT_TRUE(exited_with(ran, 0));
  EXPECT_TRUE(contains(ran.output, "commands/s"));
  EXPECT_FALSE(contains(ran.output, "\x1b[?1049h"));
}

/// A terminal, from the side of its user.
class pseudo_terminal {
public:
  pseudo_terminal() {
    if (!master_ || ::unlockpt(master_.get()) != 0) throw std::runtime_error("no terminal");
    path_ = ::ptsname(master_.get());
    slave_ = local::descriptor(::open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  }

  local::process run(words command) const {
    command.front() = bin_directory() / command.front();
    return local::process(
        {.arguments = command, .environment = {"TERM=xterm"}, .input = path_, .output = path_});
  }

  void resize(unsigned short rows, unsigned short columns) const {
    const winsize size{.ws_row = rows, .ws_col = columns};
    ::ioctl(master_.get(), TIOCSWINSZ, &size);
  }

  bool type(std::string_view keys) const {
    return ::write(master_.get(), keys.data(), keys.size()) > 0;
  }

  bool echoes() const {
    termios modes{};
    return ::tcgetattr(slave_.get(), &modes) == 0 && (modes.c_lflag & ECHO) != 0;
  }

  /// Waits for `text`, and forgets all up to its end.
  ::testing::AssertionResult shows(std::string_view text) {
    const bool came = local::eventually([&] {
      std::array<char, 4096> bytes{};
      const auto size = ::read(master_.get(), bytes.data(), bytes.size());
      if (size > 0) shown_.append(bytes.data(), static_cast<std::size_t>(size));
      return contains(shown_, text);
    });
    if (!came) return contains(shown_, text);
    shown_.erase(0, shown_.find(text) + text.size());
    return ::testing::AssertionSuccess();
  }

private:
  local::descriptor master_{::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  local::descriptor slave_;
  std::string path_;
  std::string shown_;
};

TEST_F(top_on_one_server, fits_a_small_window_scrolls_and_gives_the_terminal_back) {
  for (const bool by_key : {true, false}) {
    pseudo_terminal terminal;
    terminal.resize(30, 120);
    local::process top = terminal.run({"slotwise", "top", url, "--interval", "100ms"});
    ASSERT_TRUE(terminal.shows("primary  <b>ü"));
    EXPECT_FALSE(terminal.echoes());

    terminal.resize(4, 40);
    ASSERT_TRUE(terminal.shows("lines 1-3 of"));
    ASSERT_TRUE(terminal.type("j"));
    ASSERT_TRUE(terminal.shows("lines 2-4 of"));
    terminal.resize(4, 5);
    ASSERT_TRUE(terminal.shows("shard\x1b[m"));

    if (by_key) {
      ASSERT_TRUE(terminal.type("q"));
    } else {
      top.signal(SIGTERM);
    }
    EXPECT_TRUE(terminal.shows("\x1b[?7h\x1b[?25h\x1b[?1049l"));
    EXPECT_EQ(top.wait(1min), 0);
    EXPECT_TRUE(terminal.echoes());
  }
}

}  // namespace
}  // namespace slotwise::test
