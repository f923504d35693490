// Starts the TLS cluster on first use, and undoes what the test before did to it.
#include "on_secure_cluster.hpp"

namespace slotwise::test {

const local::identity& on_secure_cluster::served() {
  static const local::identity files = authority().issue("IP:127.0.0.1");
  return files;
}

local::certificate_authority& on_secure_cluster::authority() {
  static local::certificate_authority shared;
  return shared;
}

local::cluster& on_secure_cluster::cluster() {
  static local::cluster shared(
      {.node = {.engine = test_engine(),
                .password = "admin-secret",
                .tls = local::server_tls{served().certificate, served().key, authority().file()}},
       .node_timeout = 5min,
       .topology_file = true});
  return shared;
}

void on_secure_cluster::SetUp() {
  needs_engine::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  serve_with(authority().issue("IP:127.0.0.1"));
  on_every_node({"FLUSHALL"});
  settings = patient_options(cluster().url());
  settings.tls.ca = authority().file();
  if (test_engine().is_slotwise()) {
    settings.auth = credentials("default", "admin-secret");
    return;
  }
  on_every_node({"CONFIG", "SET", "tls-auth-clients", "no", "tls-ca-cert-file", authority().file(),
                 "cluster-announce-hostname", ""});
  on_every_node({"ACL", "SETUSER", "app", "reset", "on", ">first-secret", "~*", "+@all"});
  settings.auth = credentials("app", "first-secret");
}

void on_secure_cluster::on_every_node(const std::vector<std::string>& command) {
  for (local::server* node : cluster().nodes()) node->call(command);
}

void on_secure_cluster::serve_with(const local::identity& certified) {
  if (test_engine().is_slotwise()) {
    local::write_file(served().certificate, local::read_file(certified.certificate));
    local::write_file(served().key, local::read_file(certified.key));
    for (local::server* node : cluster().nodes()) node->restart();
    return cluster().wait_until_ready();
  }
  on_every_node(
      {"CONFIG", "SET", "tls-cert-file", certified.certificate, "tls-key-file", certified.key});
}

verdict on_secure_cluster::reaches_every_node(test_client& db) {
  return all_succeeded(db.exec(cmd::get_each(numbered_keys(30))));
}

}  // namespace slotwise::test
