// The command line. CLI11 is slow to compile, so no other file includes it.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <slotwise/proto/text.hpp>

#include "server/node/node_state.hpp"
#include "server/node/setting_sources.hpp"

namespace slotwise::server {
namespace {

constexpr const char* help_footer =
    R"(Defaults are in parentheses. Each flag is also a line of the config file (max-clients = 500) and
a variable (SLOTWISE_SERVER_MAX_CLIENTS=500). A flag beats a variable, which beats the file.

Examples:
  slotwise-server --port 7000 --dir ./data
  slotwise-server --bind 0.0.0.0 --password-file /etc/slotwise/password --device /dev/nvme1n1 \
      --cache 4GiB --zone az-a --topology /etc/slotwise/topology.json --metrics-port 9121
  slotwise-server --check --dir ./data)";

std::string flag_of(const setting& each) { return "--" + std::string(each.name); }

/// Quotes no more than a flag's name: the rest may be part of a password.
[[noreturn]] void refuse_argument(std::string_view argument) {
  if (!argument.starts_with("--")) {
    throw setting_error(
        "an argument belongs to no flag: write --NAME VALUE, quote a value with spaces, and give a "
        "config file with --config");
  }
  const std::string_view flag = argument.substr(0, argument.find_first_of("= "));
  throw setting_error("unknown flag " + proto::printable(flag, 64) + ": " +
                      advice_on_unknown(flag.substr(2)));
}

}  // namespace

command_line from_arguments(std::span<const std::string_view> arguments) {
  CLI::App app("A Valkey-compatible cluster node that keeps its values on SSD.", "slotwise-server");
  app.footer(help_footer)->allow_extras()->get_formatter()->column_width(34);
  app.set_version_flag("--version", "slotwise-server " + std::string(server_version()));
  for (const setting& each : setting_table()) {
    const std::string help(each.help);
    CLI::Option* option = each.is_switch() ? app.add_flag(flag_of(each), help)
                                           : app.add_option(flag_of(each), CLI::callback_t(), help);
    option->type_name(std::string(each.value_name))->take_all();
  }

  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.answer = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.answer = std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError& failure) {
    throw setting_error(proto::printable(failure.what()));
  }

  command_line line;
  for (const setting& each : setting_table()) {
    for (const std::string& value : app.get_option(flag_of(each))->results()) {
      if (value.starts_with("--") && setting_named(value.substr(2)) != nullptr) {
        throw setting_error(flag_of(each) + " needs a value, but another flag follows it");
      }
      line.given.push_back({&each, value, flag_of(each)});
    }
  }
  if (const auto extras = app.remaining(); !extras.empty()) refuse_argument(extras.front());
  return line;
}

}  // namespace slotwise::server
