// Passwords, ACL users and the credentials provider, on a real TLS cluster.
#include "on_secure_cluster.hpp"

#include <atomic>
#include <mutex>

namespace slotwise::test {
namespace {

// A secret store that the test changes, and that a provider may outlive the test with.
class vault {
public:
  void put(result<credentials> secret) {
    const std::lock_guard lock(mutex_);
    secret_ = std::move(secret);
  }
  result<credentials> fetch() {
    const std::lock_guard lock(mutex_);
    return secret_;
  }

private:
  std::mutex mutex_;
  result<credentials> secret_ = credentials("app", "first-secret");
};

class authentication : public both_clients<on_secure_cluster> {
protected:
  void use_vault() {
    settings.auth.reset();
    settings.credentials_provider = [store = secrets] { return store->fetch(); };
  }

  void keep_log() {
    settings.on_log = [this](const log_event& event) {
      const std::lock_guard lock(mutex_);
      log_ += event.message + '\n';
    };
  }
  std::string log() {
    const std::lock_guard lock(mutex_);
    return log_;
  }

  static std::vector<std::string> ask_every_node(test_client& db, const command<reply>& question) {
    std::vector<std::string> answers;
    for (auto* node : cluster().nodes()) {
      const reply answer = db.exec(command(question).on(node->address())).value();
      answers.push_back(answer.text().empty() ? std::to_string(answer.integer()) : answer.text());
    }
    return answers;
  }
  static auto connection_ids(test_client& db) {
    return ask_every_node(db, cmd::call("CLIENT", "ID"));
  }
  static bool is_everywhere(test_client& db, const std::string& user) {
    return ask_every_node(db, cmd::call("ACL", "WHOAMI")) == std::vector(3, user);
  }

  void expect_switch_to_second_user(test_client& db, bool on_request) {
    on_every_node({"ACL", "SETUSER", "second", "on", ">second-secret", "~*", "+@all"});
    const auto ids = connection_ids(db);
    secrets->put(credentials("second", "second-secret"));
    if (on_request) db.reauthenticate();
    EXPECT_TRUE(eventually([&] { return is_everywhere(db, "second"); }));
    EXPECT_EQ(connection_ids(db), ids);
  }

  std::shared_ptr<vault> secrets = std::make_shared<vault>();

private:
  std::mutex mutex_;
  std::string log_;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(authentication);

TEST_P(authentication, works_for_the_default_user_and_an_acl_user_in_both_protocols) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  for (const unsigned protocol : {2U, 3U}) {
    settings.protocol = protocol;
    for (const auto& who : {credentials("", "admin-secret"), credentials("app", "first-secret")}) {
      settings.auth = who;
      auto db = connect(settings);
      EXPECT_TRUE(is_everywhere(db, who.user.empty() ? "default" : who.user));
    }
  }
}

TEST_P(authentication, with_a_wrong_password_says_so_and_does_not_repeat_it) {
  keep_log();
  settings.auth = credentials("app", "wrong-secret");
  for (const unsigned protocol : {2U, 3U}) {
    settings.protocol = protocol;
    const auto outcome = try_connect(settings);
    EXPECT_TRUE(failed(outcome, errc::auth_failed, delivery::not_sent));
    EXPECT_TRUE(mentions(outcome, "WRONGPASS"));
    EXPECT_FALSE(mentions(outcome, "wrong-secret"));
  }
  EXPECT_FALSE(mentions(log(), "wrong-secret"));
}

TEST_P(authentication, that_is_missing_says_so) {
  settings.auth.reset();
  for (const unsigned protocol : {2U, 3U}) {
    settings.protocol = protocol;
    EXPECT_TRUE(failed(try_connect(settings), errc::auth_failed));
  }
}

TEST_P(authentication, never_repeats_a_password_that_the_server_echoes) {
  SLOTWISE_SKIP_ON_OUR_SERVER("rename-command");
  // A server quotes the arguments of a command that it does not know.
  const local::server old({.engine = test_engine(),
                           .config = {"rename-command HELLO \"\"", "rename-command AUTH \"\""}});
  keep_log();
  settings.tls = {};
  settings.seeds = {old.address()};
  const auto outcome = try_connect(settings);
  EXPECT_TRUE(failed(outcome, errc::auth_failed));
  EXPECT_FALSE(mentions(outcome, "first-secret"));
  EXPECT_FALSE(mentions(log(), "first-secret"));
}

TEST_P(authentication, leaves_a_forbidden_command_to_fail_alone) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  on_every_node({"ACL", "SETUSER", "app", "-set"});
  auto db = connect(settings);
  EXPECT_TRUE(mentions(db.set("k", "v"), "NOPERM"));
  EXPECT_TRUE(reaches_every_node(db));
}

TEST_P(authentication, after_a_rotation_fails_as_such_until_the_provider_has_the_new_password) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  use_vault();
  auto db = connect(settings);
  ASSERT_TRUE(reaches_every_node(db));
  on_every_node({"ACL", "SETUSER", "app", "resetpass", ">next-secret"});
  drop_connections();
  EXPECT_TRUE(failed(db.get("k"), errc::auth_failed));
  secrets->put(credentials("app", "next-secret"));
  EXPECT_TRUE(recovers(db));
}

TEST_P(authentication, reports_a_provider_that_fails_or_throws) {
  use_vault();
  secrets->put(error(errc::unavailable, "the vault is sealed"));
  EXPECT_TRUE(failed(try_connect(settings), errc::auth_failed));
  EXPECT_TRUE(mentions(try_connect(settings), "the vault is sealed"));
  settings.credentials_provider = []() -> result<credentials> {
    throw std::runtime_error("a bug");
  };
  EXPECT_TRUE(failed(try_connect(settings), errc::auth_failed));
}

TEST_P(authentication, by_a_provider_that_blocks_holds_up_no_other_node) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  struct gate {
    std::atomic<bool> shut = false;
    std::atomic<bool> reached = false;
  };
  const auto door = std::make_shared<gate>();
  settings.auth.reset();
  settings.credentials_provider = [door] {
    door->reached = door->shut.load();
    door->shut.wait(true);
    return credentials("app", "first-secret");
  };
  auto db = connect(settings);
  ASSERT_TRUE(reaches_every_node(db));
  door->shut = true;
  cluster().primary(0).call({"CLIENT", "KILL", "USER", "app"});
  EXPECT_TRUE(eventually([&] { return door->reached.load(); }));
  auto waiting = db.start(cmd::call("PING").on(cluster().primary(0).address()));
  EXPECT_TRUE(succeeded(db.exec(cmd::call("PING").on(cluster().primary(1).address()))));
  door->shut = false;
  door->shut.notify_all();
  EXPECT_TRUE(succeeded(waiting.get()));
}

TEST_P(authentication, asks_the_provider_again_although_earlier_calls_never_returned) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  struct outage {
    std::atomic<int> calls = 0;
    std::atomic<bool> over = false;
  };
  const auto vault_down = std::make_shared<outage>();
  settings.auth.reset();
  settings.lazy_connect = true;
  settings.connect_timeout = 500ms;
  settings.refresh_min_interval = 10ms;
  settings.credentials_provider = [vault_down] {
    if (++vault_down->calls <= 4) vault_down->over.wait(false);
    return credentials("app", "first-secret");
  };
  auto db = connect(settings);
  EXPECT_TRUE(eventually([&] { return db.get("k").has_value(); }));
  vault_down->over = true;
  vault_down->over.notify_all();
}

TEST_P(authentication, is_renewed_on_live_connections_when_asked) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  use_vault();
  auto db = connect(settings);
  expect_switch_to_second_user(db, /*on_request=*/true);
}

TEST_P(authentication, is_renewed_on_a_connection_that_was_still_being_made) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  local::relay path(cluster().primary(0).address());
  divert(settings, cluster().primary(0).address(), path);
  settings.seeds = {cluster().primary(1).address()};
  settings.stall_after = 100ms;
  path.set_black_hole(true);
  use_vault();
  auto db = connect(settings);
  ASSERT_TRUE(eventually([&] { return path.connections_accepted() == 1; }));

  on_every_node({"ACL", "SETUSER", "second", "on", ">second-secret", "~*", "+@all"});
  secrets->put(credentials("second", "second-secret"));
  db.reauthenticate();
  ASSERT_TRUE(eventually([&] {
    const auto who = cmd::call<std::string>("ACL", "WHOAMI").on(cluster().primary(1).address());
    return bool(gave(db.exec(who), "second"));
  }));
  path.set_black_hole(false);
  ASSERT_TRUE(recovers(db));
  EXPECT_TRUE(is_everywhere(db, "second"));
}

TEST_P(authentication, is_renewed_on_live_connections_when_a_token_runs_out) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  use_vault();
  credentials token("app", "first-secret");
  token.renew_after = 100ms;
  secrets->put(token);
  auto db = connect(settings);
  expect_switch_to_second_user(db, /*on_request=*/false);
}

TEST_P(authentication, that_cannot_be_renewed_is_logged_and_leaves_connections_as_they_were) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  use_vault();
  keep_log();
  auto db = connect(settings);
  const auto ids = connection_ids(db);
  secrets->put(credentials("app", "wrong-secret"));
  db.reauthenticate();
  EXPECT_TRUE(eventually([&] { return bool(mentions(log(), "WRONGPASS")); }));
  EXPECT_FALSE(mentions(log(), "wrong-secret"));
  EXPECT_EQ(connection_ids(db), ids);
}

}  // namespace
}  // namespace slotwise::test
