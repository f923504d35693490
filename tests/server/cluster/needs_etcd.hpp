// The fixture of a test that runs a real etcd.
#pragma once

#include "support/test_engine.hpp"

#include <slotwise/local/etcd.hpp>
#include <slotwise/local/wait.hpp>

#include <gmock/gmock.h>

namespace slotwise::test {

using namespace std::chrono_literals;
using local::eventually;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class needs_etcd : public ::testing::Test {
protected:
  void SetUp() override {
    if (!local::find_etcd() || !local::find_program("etcdctl")) {
      go_without("needs etcd-server and etcd-client");
    }
  }
};

/// Runs etcd's own client, which shares nothing with ours, and gives what it prints.
inline std::string etcdctl(const std::string& urls, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"etcdctl", "--endpoints=" + urls, "--command-timeout=30s",
                                       "--dial-timeout=30s"});
  const auto done = local::run({.arguments = arguments, .environment = {"ETCDCTL_API=3"}});
  EXPECT_EQ(done.status, 0) << done.errors;
  return done.output;
}

/// Makes etcd demand a login. The user `cache` may use the keys under /slotwise/, and no others.
inline void require_login(const std::string& urls, const std::string& password,
                          const std::vector<std::string>& flags = {}) {
  for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
           {"user", "add", "root:unused"},
           {"user", "grant-role", "root", "root"},
           {"user", "add", "cache:" + password},
           {"role", "add", "cache"},
           {"role", "grant-permission", "cache", "--prefix", "readwrite", "/slotwise/"},
           {"user", "grant-role", "cache", "cache"},
           {"auth", "enable"}}) {
    command.insert(command.end(), flags.begin(), flags.end());
    etcdctl(urls, command);
  }
}

}  // namespace slotwise::test
