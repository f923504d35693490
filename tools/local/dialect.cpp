// Puts a server's options into the words of each engine.
#include "dialect.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace slotwise::local {
namespace {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

// Hexadecimal escapes keep any text one word of one line in a config file.
std::string config_word(const std::string& text) {
  std::ostringstream word;
  word << '"' << std::hex << std::setfill('0');
  for (const unsigned char c : text) {
    if (c < ' ' || c == '"' || c == '\\') {
      word << "\\x" << std::setw(2) << int{c};
    } else {
      word << c;
    }
  }
  return word.str() + '"';
}

// The caller's lines come last, where they override ours.
fs::path write_config(const server_options& options, std::string text) {
  for (const std::string& line : options.config) text += line + '\n';
  fs::path file = options.directory / "server.conf";
  write_file(file, text);
  return file;
}

words prepare_valkey(const server_options& options, const side_ports& ports) {
  std::ostringstream out;
  out << "bind 127.0.0.1\n"
      << "port " << (ports.plain != 0 ? ports.plain : options.port) << '\n'
      << "save \"\"\n"
      << "enable-debug-command local\n"
      << "repl-diskless-sync-delay 0\n";
  if (ports.bus != 0) out << "cluster-enabled yes\ncluster-port " << ports.bus << '\n';
  if (!options.zone.empty() && options.engine.announces_zones()) {
    out << "availability-zone " << config_word(options.zone) << '\n';
  }
  if (!options.password.empty()) {
    out << "requirepass " << config_word(options.password) << '\n'
        << "masterauth " << config_word(options.password) << '\n';
  }
  if (const auto& tls = options.tls) {
    out << "tls-port " << options.port << '\n'
        << "tls-cert-file " << config_word(fs::absolute(tls->certificate)) << '\n'
        << "tls-key-file " << config_word(fs::absolute(tls->key)) << '\n'
        << "tls-ca-cert-file " << config_word(fs::absolute(tls->authority)) << '\n'
        << "tls-auth-clients " << (tls->require_client_certificate ? "yes" : "no") << '\n'
        << "tls-cluster yes\ntls-replication yes\n";
  }
  return {write_config(options, out.str())};
}

words prepare_kvrocks(const server_options& options, const side_ports& /*ports*/) {
  std::ostringstream out;
  out << "bind 127.0.0.1\nport " << options.port << "\ndir data\nlog-dir stdout\n";
  if (!options.password.empty()) out << "requirepass " << config_word(options.password) << '\n';
  return {"-c", write_config(options, out.str())};
}

words prepare_slotwise(const server_options& options, const side_ports& ports) {
  const auto given = [&](const std::string& flag) {
    return std::ranges::any_of(options.flags, [&](const std::string& word) {
      return word == flag || word.starts_with(flag + '=');
    });
  };
  words arguments;
  const auto add = [&](const std::string& flag, const std::string& value) {
    if (!given(flag)) arguments.insert(arguments.end(), {flag, value});
  };
  add("--port", std::to_string(options.port));
  if (options.host != server_options().host) add("--bind", options.host);
  add("--metrics-port", std::to_string(ports.metrics));
  if (!given("--device")) add("--dir", options.directory / "data");
  if (!options.zone.empty()) add("--zone", options.zone);
  if (!options.password.empty()) {
    write_file(options.directory / "password", options.password);
    add("--password-file", options.directory / "password");
  }
  if (const auto& tls = options.tls) {
    add("--tls-cert", fs::absolute(tls->certificate));
    add("--tls-key", fs::absolute(tls->key));
    if (tls->require_client_certificate) add("--tls-ca", fs::absolute(tls->authority));
  }
  if (!options.config.empty()) add("--config", write_config(options, {}));
  return arguments;
}

}  // namespace

const dialect& dialect_of(engine_family family) noexcept {
  static constexpr dialect of_valkey{
      .has_bus = true, .has_plain_port = true, .prepare = prepare_valkey};
  static constexpr dialect of_slotwise{.has_metrics = true, .prepare = prepare_slotwise};
  static constexpr dialect of_kvrocks{.prepare = prepare_kvrocks};
  switch (family) {
    case engine_family::slotwise: return of_slotwise;
    case engine_family::kvrocks: return of_kvrocks;
    default: return of_valkey;
  }
}

}  // namespace slotwise::local
