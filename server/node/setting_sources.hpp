// The three places that settings come from. Each function throws `setting_error`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/node/setting_table.hpp"

namespace slotwise::server {

struct assignment {
  const setting* target;
  std::string value;
  std::string origin;  ///< For messages: `--port`, `SLOTWISE_SERVER_PORT`, `a.conf:3:8: port`.
};

using assignments = std::vector<assignment>;

struct command_line {
  assignments given;
  std::string answer;  ///< The help or the version, if it was asked for.
};

command_line from_arguments(std::span<const std::string_view> arguments);
assignments from_environment(std::span<const std::string_view> environment);
assignments from_config_file(const std::string& path);

/// The setting that `name` is in any case and with `_` for `-`, or null.
const setting* setting_spelt(std::string_view name);

/// The cure for a name that is no setting's: the nearest that is, or else where to look.
std::string advice_on_unknown(std::string_view name);

}  // namespace slotwise::server
