// The systemd unit and the sample config.
#include <sstream>

#include "programs.hpp"

namespace slotwise::test {
namespace {

const std::filesystem::path deploy_files = SLOTWISE_SOURCE "/tools/deploy";

TEST(sample_config, starts_a_server_and_suggests_only_settings_that_exist) {
  // The fixture's flags for the ports and the directory beat the file.
  local::server node({.engine = our_engine(), .flags = {"--config", deploy_files / "server.conf"}});
  EXPECT_EQ(node.call({"SET", "a", "1"}).text, "OK");
  EXPECT_TRUE(node.info("config_file").ends_with("deploy/server.conf"));

  const std::string help = background_program({"slotwise-server", "--help"}).finish().output;
  std::istringstream lines(local::read_file(deploy_files / "server.conf"));
  int suggestions = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#') || line.starts_with("# ")) continue;
    EXPECT_TRUE(contains(help, "--" + line.substr(1, line.find(' '))));
    ++suggestions;
  }
  EXPECT_GT(suggestions, 0);
  EXPECT_EQ(node.stop(), 0);
}

TEST(systemd_unit, draws_no_complaint_from_systemd) {
  if (!local::find_program("systemd-analyze")) GTEST_SKIP() << "this system has no systemd";
  // systemd looks for the program only where it would be installed.
  std::string unit = local::read_file(deploy_files / "slotwise-server@.service");
  const std::string start = "\nExecStart=";
  ASSERT_TRUE(contains(unit, start + "slotwise-server "));
  const local::temporary_directory scratch;
  std::filesystem::create_symlink(our_engine().program, scratch.path() / "slotwise-server");
  unit.insert(unit.find(start) + start.size(), scratch.path().string() + '/');
  const auto file = scratch.path() / "slotwise-server@.service";
  local::write_file(file, unit);
  using std::filesystem::perms;
  std::filesystem::permissions(file, perms::owner_read | perms::group_read | perms::others_read);

  const auto checked = local::run({.arguments = {"systemd-analyze", "verify", file}});
  EXPECT_TRUE(exited_with(checked, 0));
  // It also judges this system's own units, which ours depends on.
  EXPECT_FALSE(contains(checked.output + checked.errors, "slotwise"));
}

}  // namespace
}  // namespace slotwise::test
