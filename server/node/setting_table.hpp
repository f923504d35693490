// Every setting, once: for flags, variables, the config file, --help and CONFIG.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "server/node/settings.hpp"

namespace slotwise::server {

/// What is wrong, and the cure. It never quotes a value, which may be a misplaced password.
class setting_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct setting {
  std::string_view name;        ///< The flag without its dashes.
  std::string_view value_name;  ///< For --help. Empty for a switch.
  std::string_view help;
  void (*read)(settings& into, std::string_view value);  ///< Throws `setting_error`.
  std::string (*show)(const settings& from);             ///< Sizes are in bytes. No secret.

  bool is_switch() const noexcept { return value_name.empty(); }
  bool repeats() const noexcept { return name == "device"; }
};

std::span<const setting> setting_table() noexcept;

/// Null if there is none of exactly that name.
const setting* setting_named(std::string_view name) noexcept;

/// Whether other machines could reach a server that has these settings, and use it unasked.
bool is_exposed(const settings& config);

}  // namespace slotwise::server
