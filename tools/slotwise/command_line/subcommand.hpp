// Declaring a subcommand and its flags. CLI11 is slow to compile, so only the files that read the
// command line include it, and they are few enough to be one unit of a unity build.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>

#include "command_line.hpp"
#include "usage/flag_values.hpp"

namespace slotwise::program {

/// At least 1 KiB, as in `50MiB` or `50MiB/s`. To `import`, a bare number is keys, so it never
/// passes for bytes.
inline std::optional<std::uint64_t> parse_byte_rate(std::string_view text) {
  if (text.ends_with("/s")) text.remove_suffix(2);
  if (text.find_first_not_of("0123456789. ") == std::string_view::npos) return std::nullopt;
  const auto bytes = proto::parse_quantity(text, proto::size_units());
  if (!bytes || !(*bytes >= 1024 && *bytes < proto::quantity_limit)) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

/// A subcommand that leaves its arguments in `chosen` if it is the one on the command line.
template <class Arguments>
class subcommand {
public:
  subcommand(CLI::App& parent, invocation& chosen, const std::string& name,
             const std::string& summary, const std::string& examples)
      : app_(parent.add_subcommand(name, summary)) {
    app_->footer("Examples:\n" + examples);
    app_->add_flag("--json", arguments_->json, "Print JSON");
    app_->callback([&chosen, arguments = arguments_] { chosen = *arguments; });
  }

  template <class Text>
  CLI::Option* add(const std::string& name, Text& value, const std::string& help) {
    return app_->add_option(name, value, help)->capture_default_str();
  }

  template <class Number>
  CLI::Option* add_number(const std::string& name, Number& value, int least, int most,
                          const std::string& help) {
    const auto read = [=, &value](const std::string& text) {
      value = number_between<Number>(least, most, name, text);
    };
    return add_parsed(name, read, help)->type_name("N")->default_str(fmt::format("{}", value));
  }

  CLI::Option* add_duration(const std::string& name, std::chrono::nanoseconds& value,
                            std::chrono::nanoseconds least, std::chrono::nanoseconds most,
                            const std::string& help) {
    const auto read = [=, &value](const std::string& text) {
      value = time_between(least, most, name.substr(0, name.find(',')), text);
    };
    std::string initial = format_duration(value);
    std::erase(initial, ' ');
    return add_parsed(name, read, help)->type_name("TIME")->default_str(initial);
  }

  /// `read` throws a `usage_error` if it cannot use the text.
  CLI::Option* add_parsed(const std::string& name,
                          const std::function<void(const std::string&)>& read,
                          const std::string& help) {
    return app_->add_option_function<std::string>(name, read, help);
  }

  CLI::Option* add_flag(const std::string& name, bool& value, const std::string& help) {
    return app_->add_flag(name, value, help);
  }

  void add_url() {
    add("URL", arguments_->url, "A connection string, or - for $SLOTWISE_URL")->required();
  }

  void add_cluster() {
    if constexpr (requires { arguments_->dry_run; }) {
      add_flag("--dry-run", arguments_->dry_run, "Show the plan, and change nothing");
    }
    const auto text = [&](const char* name, const char* type, std::string& value,
                          const char* help) {
      add(name, value, help)->type_name(type)->group("The cluster");
    };
    cluster_flags& flags = arguments_->cluster;
    text("--meta", "URLS", flags.meta, "Its etcd, as its nodes were given it");
    text("--dir", "DIR", flags.directory, "Or the directory that `cluster up` was given");
    text("--meta-user", "NAME", flags.user, "The user to log in to etcd as");
    text("--meta-password-file", "FILE", flags.password_file, "That user's password, as one line");
    text("--meta-ca", "FILE", flags.ca_file, "The CA of etcd's certificates (the system's)");
    text("--meta-cert", "FILE", flags.cert_file, "A certificate to show to etcd");
    text("--meta-key", "FILE", flags.key_file, "That certificate's private key");
  }

  void add_nodes(const std::string& help) {
    add("NODE", arguments_->nodes, "HOST:PORT, or the start of an id. " + help)->default_str("");
  }

  void add_node_url() {
    add("--url", arguments_->url,
        "A connection string with the nodes' password and TLS options, or - for $SLOTWISE_URL");
  }

  void add_rate() {
    const auto read = [&value = arguments_->bytes_per_second](std::string_view text) {
      const auto bytes = parse_byte_rate(text);
      if (!bytes) {
        throw usage_error("--rate takes a size of at least 1KiB, with its unit, such as 50MiB");
      }
      value = *bytes;
    };
    add_parsed("--rate", read, "The most that each shard sends in a second (no limit)")
        ->type_name("SIZE");
  }

  Arguments* operator->() const noexcept { return arguments_.get(); }

private:
  CLI::App* app_;
  std::shared_ptr<Arguments> arguments_ = std::make_shared<Arguments>();
};

/// `data` is the command of `cli`, or the keys of `route`, which CLI11 never sees.
void define_cli(CLI::App& parent, invocation& chosen, const std::vector<std::string>& data);
void define_route(CLI::App& parent, invocation& chosen, const std::vector<std::string>& data);
void define_topology(CLI::App& parent, invocation& chosen);
void define_cluster(CLI::App& parent, invocation& chosen);
void define_transfers(CLI::App& parent, invocation& chosen);
void define_drill(CLI::App& parent, invocation& chosen);
void define_plan(CLI::App& parent, invocation& chosen);
void define_top(CLI::App& parent, invocation& chosen);
void define_doctor(CLI::App& parent, invocation& chosen);

}  // namespace slotwise::program
