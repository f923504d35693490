// A fixture that lends each test a real cluster which speaks only TLS and wants a password.
#pragma once

#include <slotwise/local/certificate_authority.hpp>
#include "support/on_cluster.hpp"

namespace slotwise::test {

/// Each test finds nodes that are announced by IP, have a certificate for it, want none from the
/// client, and know the user `app` with the password `first-secret`. `settings` fit all that.
/// slotwise-server has only the default user, so there they log in as that.
class on_secure_cluster : public needs_engine {
protected:
  void SetUp() override;

  static local::certificate_authority& authority();
  static local::cluster& cluster();

  static void on_every_node(const std::vector<std::string>& command);
  static void serve_with(const local::identity& certified);
  static void drop_connections() { on_every_node({"CLIENT", "KILL", "TYPE", "normal"}); }

  /// Reads keys of every shard.
  static verdict reaches_every_node(test_client& db);
  static bool recovers(test_client& db) {
    return eventually([&] { return bool(reaches_every_node(db)); });
  }

  options settings;

private:
  /// The files that the nodes were started with.
  static const local::identity& served();
};

}  // namespace slotwise::test
