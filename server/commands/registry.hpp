// Every command that the server has, by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/proto/command_table.hpp>

#include "server/commands/data_command.hpp"
#include "server/commands/node_command.hpp"

namespace slotwise::commands {

/// A command, a subcommand or a container. At most one of `data` and `node` is set.
struct command {
  proto::command_info info;  ///< The name, arity, nature and key positions.
  std::size_t index = 0;     ///< Its place in `all_commands`, for counters.
  const data_command* data = nullptr;
  const node_command* node = nullptr;
  std::span<const command> subcommands;

  bool runs(node_flags when) const noexcept { return node != nullptr && (node->flags & when) != 0; }

  bool has_handler() const noexcept { return data != nullptr || node != nullptr; }

  /// What runs it inside a transaction or a script, or null.
  auto nested_handler() const noexcept -> void (*)(data_call&) {
    if (data != nullptr) return info.has(proto::flag::stateful) ? nullptr : data->run;
    return node != nullptr ? node->nested : nullptr;
  }

  /// Scripts have neither flag, unless they promise only to read.
  bool may_write() const noexcept {
    return info.has(proto::flag::write) ||
           (data != nullptr && !info.has(proto::flag::readonly | proto::flag::stateful));
  }

  bool takes(std::size_t words) const noexcept {
    return info.arity >= 0 ? words == static_cast<std::size_t>(info.arity)
                           : words >= static_cast<std::size_t>(-info.arity);
  }
  bool is_script() const noexcept { return info.name.starts_with("eval"); }
};

/// Each container is followed by its subcommands. Never changes.
std::span<const command> all_commands();

/// The command or container of this name in any case, or null. Also finds `config|get`.
const command* command_named(std::string_view name);

/// What `words` ask for, whatever their number: null if the command or its subcommand is unknown.
const command* command_for(std::span<const std::string_view> words);

/// The error for `words` if `command_for` gave null.
std::string unknown_command_error(std::span<const std::string_view> words);
std::string arity_error(const command& wanted);

}  // namespace slotwise::commands
