// `slotwise backup` and `restore`: what is refused, and what is never lost in silence.
#include <csignal>
#include <ctime>

#include <slotwise/local/wait.hpp>

#include "transfers.hpp"

namespace slotwise::test {
namespace {

class backing_up : public with_transfers {
protected:
  void start(const words& source_config = {}) {
    source.emplace(engine_named("valkey", source_config));
    target.emplace(engine_named("redis7"));
    source->call({"SET", "plain", "1", "PXAT", "4000000000000"});
    client db = connect(url_of(*source));
    fill(db, "RPUSH", "long", 2000, {"#" + std::string(100, 'x')});
  }

  words backup_command() const {
    return {"backup", "--from", patient(url_of(*source)), "--to", backup_file};
  }
  transfer_run restore(const words& flags = {}) const {
    return transfer({"restore", "--from", backup_file, "--to", patient(url_of(*target))}, flags);
  }

  std::optional<local::server> source;
  std::optional<local::server> target;
};

TEST_F(backing_up, a_damaged_or_cut_short_backup_is_refused_before_anything_is_written) {
  start();
  ASSERT_TRUE(exited_with(transfer(backup_command()), 0));
  const std::string sound = local::read_file(backup_file);
  const auto flipped = [&](std::size_t at) {
    std::string bytes = sound;
    bytes.at(at) = static_cast<char>(bytes[at] ^ 2);
    return bytes;
  };
  const std::size_t summary = sound.rfind("{\"engine\"") - 32;
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "cut short"},
           {sound.substr(0, summary), "cut short"},
           {sound.substr(0, sound.size() - 1), "cut short"},
           {sound + '\0', "more after its summary"},
           {flipped(0), "not a slotwise backup"},
           {flipped(16), "its format is 3"},
           {flipped(24), "damaged at byte 32"},
           {flipped(45), "damaged at byte 32"},
           {flipped(sound.size() / 2), "checksum is wrong"},
           {flipped(sound.size() - 5), "checksum is wrong"}}) {
    local::write_file(backup_file, bytes);
    const transfer_run refused = restore();
    EXPECT_TRUE(exited_with(refused, 1));
    EXPECT_TRUE(contains(refused.errors, cause));
    EXPECT_EQ(json::parse(refused.output).at("error").at("code"), "failed");
  }
  EXPECT_EQ(target->call({"DBSIZE"}).integer, 0);

  local::write_file(backup_file, sound);
  EXPECT_TRUE(exited_with(restore(), 0));
  EXPECT_EQ(target->call({"DEBUG", "DIGEST"}).text, source->call({"DEBUG", "DIGEST"}).text);
  EXPECT_EQ(target->call({"PEXPIRETIME", "plain"}).integer, 4'000'000'000'000);

  target->call({"LSET", "long", "1000", "theirs"});
  EXPECT_EQ(restore().listed(), (listed_keys{{"long", "conflict"}}));
  EXPECT_EQ(restore({"--verify"}).listed(), (listed_keys{{"long", "different"}}));
}

TEST_F(backing_up, an_earlier_backup_outlives_one_that_is_killed) {
  start();
  local::write_file(backup_file, "earlier");
  EXPECT_TRUE(contains(transfer(backup_command()).errors, "--replace overwrites it"));

  background_program slow(
      followed_by(followed_by({"slotwise"}, backup_command()), {"--replace", "--rate", "1KiB"}));
  const std::string draft = backup_file + ".partial";
  ASSERT_TRUE(local::eventually([&] { return local::read_file(draft).size() > 100; },
                                std::chrono::minutes(1)));
  slow.signal(SIGKILL);
  slow.finish();
  EXPECT_EQ(local::read_file(backup_file), "earlier");
  EXPECT_TRUE(contains(transfer({"restore", "--from", draft, "--dry-run"}).errors, "cut short"));

  EXPECT_TRUE(exited_with(transfer(backup_command(), {"--replace"}), 0));
  const transfer_run checked = transfer({"restore", "--from", backup_file, "--dry-run"});
  EXPECT_TRUE(exited_with(checked, 0));
  EXPECT_EQ(checked.totals()["passed"], true);
  const json summary = json_lines(checked.output).at(0).at("backup");
  EXPECT_EQ(summary.at("types"), json::parse(R"({"list": 1, "string": 1})"));
  for (const char* time : {"started_unix_seconds", "finished_unix_seconds"}) {
    EXPECT_NEAR(summary.at(time).get<double>(), static_cast<double>(std::time(nullptr)), 86'400);
  }
}

TEST_F(backing_up, a_key_that_cannot_be_read_fails_the_backup_and_its_restore) {
  start({"rename-command LRANGE \"\""});
  const transfer_run made = transfer(backup_command());
  EXPECT_TRUE(exited_with(made, 1));
  EXPECT_EQ(made.listed(), (listed_keys{{"long", "failed"}}));

  const transfer_run restored = restore();
  EXPECT_TRUE(exited_with(restored, 1));
  EXPECT_EQ(restored.warnings(), "incomplete backup\n");
  EXPECT_EQ(target->call({"GET", "plain"}).text, "1");

  local::write_file(backup_file, "earlier");
  const auto again = run_slotwise(followed_by(backup_command(), {"--replace"}));
  EXPECT_TRUE(exited_with(again, 1));
  EXPECT_TRUE(contains(again.errors, backup_file + ".incomplete"));
  EXPECT_EQ(local::read_file(backup_file), "earlier");
  EXPECT_TRUE(std::filesystem::exists(backup_file + ".incomplete"));
}

}  // namespace
}  // namespace slotwise::test
