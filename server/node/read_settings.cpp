// Lays the sources of settings over each other, and checks the outcome as a whole.
#include "server/node/read_settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "server/cluster/text_file.hpp"
#include "server/node/setting_sources.hpp"

namespace slotwise::server {
namespace {

/// Settings that say one thing in two ways share a subject, so that `--dir` beats a file's
/// `device`.
std::string_view subject_of(const setting& each) {
  if (each.name == "device") return "dir";
  const bool names_a_file = each.name.ends_with("password-file");
  return names_a_file ? each.name.substr(0, each.name.rfind('-')) : each.name;
}

/// Adds what no stronger source has `decided`. What it has is still checked.
void lay_under(settings& config, std::set<std::string_view>& decided, const assignments& given) {
  settings overruled;
  for (const assignment& each : given) {
    try {
      // An unset shell variable must not pass for a choice, least of all that of no password.
      if (each.value.empty()) throw setting_error("has no value");
      each.target->read(decided.contains(subject_of(*each.target)) ? overruled : config,
                        each.value);
    } catch (const setting_error& failure) {
      throw setting_error(each.origin + ' ' + failure.what());
    }
  }
  for (const assignment& each : given) decided.insert(subject_of(*each.target));
}

void read_password_file(settings& config, std::string_view name, const std::string& file) try {
  const auto password = read_password_line(file);
  if (!password) throw setting_error("must hold the password as its one line");
  setting_named(name)->read(config, *password);
} catch (const std::runtime_error& failure) {
  throw setting_error("password file " + proto::readable(file) + ": " + failure.what());
}

void forbid(bool mistake, const std::string& cause) {
  if (mistake) throw setting_error(cause);
}

void check_meta(settings& config) {
  forbid(config.uses_etcd() && !config.topology_file.empty(),
         "give either --topology or --meta, not both");
  forbid(config.uses_etcd() && proto::is_any_address(config.bind) &&
             config.announce_address.host.empty(),
         "with --meta, --bind " + config.bind +
             " needs --announce-address: the address at which others reach this node");
  if (!config.meta_password_file.empty()) {
    forbid(!config.meta_password.empty(),
           "give either --meta-password or --meta-password-file, not both");
    read_password_file(config, "meta-password", config.meta_password_file);
  }
  const std::string problem = etcd::problem_with(config.meta, config.meta_credentials());
  forbid(!problem.empty(), problem);
}

void check_together(settings& config) {
  forbid(config.dir.empty() && config.devices.empty(),
         "say where the store is: --dir DIR, or --device PATH (see --help)");
  forbid(!config.dir.empty() && !config.devices.empty(), "give either --dir or --device, not both");
  forbid(config.check && (config.format || config.salvage),
         "--check changes nothing, so it cannot go with --format or --salvage");
  if (config.check) return;

  forbid(config.metrics_port == config.port, "--metrics-port must differ from --port");
  forbid(config.tls_cert.empty() != config.tls_key.empty(),
         "TLS needs both --tls-cert and --tls-key");
  forbid(!config.tls_ca.empty() && config.tls_cert.empty(),
         "--tls-ca needs --tls-cert and --tls-key");
  forbid(!config.tls_peer_ca.empty() && config.tls_cert.empty(),
         "--tls-peer-ca needs --tls-cert and --tls-key");
  forbid(!config.password.empty() && !config.password_file.empty(),
         "give either --password or --password-file, not both");
  if (!config.password_file.empty()) read_password_file(config, "password", config.password_file);
  check_meta(config);
  forbid(is_exposed(config) && !config.allow_no_password,
         "--bind " + config.bind +
             " lets other machines in, and there is no password: give --password-file, or "
             "--allow-no-password if the network keeps strangers out");
}

}  // namespace

std::variant<settings, int> read_settings(std::span<const std::string_view> arguments,
                                          std::span<const std::string_view> environment,
                                          std::ostream& out, std::ostream& errors) try {
  const command_line line = from_arguments(arguments);
  if (!line.answer.empty()) {
    out << line.answer;
    return 0;
  }
  settings config;
  std::set<std::string_view> decided;
  lay_under(config, decided, line.given);
  lay_under(config, decided, from_environment(environment));
  if (!config.config_file.empty()) lay_under(config, decided, from_config_file(config.config_file));
  check_together(config);
  return config;
} catch (const setting_error& failure) {
  errors << "slotwise-server: " << failure.what() << '\n';
  return 2;
}

std::variant<settings, int> read_settings(int argc, const char* const* argv) {
  const std::vector<std::string_view> arguments(argv + std::min(argc, 1), argv + argc);
  std::vector<std::string_view> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return read_settings(arguments, environment, std::cout, std::cerr);
}

}  // namespace slotwise::server
