// Commands on the keys of one slot. Their arity and key positions are in proto's command table.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "server/commands/blocking.hpp"
#include "server/commands/reply_writer.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::commands {

class call_scope;

/// Arity, key sizes and the slot have been checked. A handler may run several times for one
/// command (see `storage::transaction`), so it changes nothing but `data` and `reply`.
struct data_call {
  std::span<const std::string_view> words;  ///< The command's name comes first.
  storage::transaction& data;
  reply_writer& reply;
  std::size_t max_reply_bytes = storage::max_transaction_bytes;  ///< Of one that has many values.
  blocking* wait = nullptr;  ///< Null where nothing blocks, as in a transaction or a script.
  call_scope* scope = nullptr;

  /// For a command that found nothing, has changed nothing that it may not change again, and has
  /// written the reply for a timeout. It runs anew when one of `keys` is written. Where nothing
  /// blocks, that reply stands.
  void block_on(std::span<const std::string_view> keys, std::chrono::milliseconds timeout,
                std::string memo = {}) const {
    if (wait == nullptr || data.incomplete()) return;
    wait->keys = keys;
    wait->timeout = timeout;
    wait->memo = std::move(memo);
  }

  /// Whether this is such a run, so that `wait->memo` is what it left. A key of another type is
  /// then, as a rule, a reason to block again and no error.
  bool woken() const noexcept { return wait != nullptr && wait->woken; }
};

struct data_command {
  std::string_view name;  ///< In lower case.
  void (*run)(data_call&);
  bool reads_values;  ///< As a rule; so its keys are worth prefetching in a pipeline.
};

// The families. Each is also listed in registry.cpp.
std::span<const data_command> bitmap_commands() noexcept;
std::span<const data_command> dump_commands() noexcept;
std::span<const data_command> eval_commands() noexcept;  // In server/scripts/.
std::span<const data_command> exec_and_watch_commands() noexcept;
std::span<const data_command> expiry_commands() noexcept;
std::span<const data_command> geo_commands() noexcept;
std::span<const data_command> geo_search_commands() noexcept;
std::span<const data_command> hash_commands() noexcept;
std::span<const data_command> hyperloglog_commands() noexcept;
std::span<const data_command> key_commands() noexcept;
std::span<const data_command> list_commands() noexcept;
std::span<const data_command> list_pop_commands() noexcept;
std::span<const data_command> set_algebra_commands() noexcept;
std::span<const data_command> set_commands() noexcept;
std::span<const data_command> sorted_set_algebra_commands() noexcept;
std::span<const data_command> sorted_set_commands() noexcept;
std::span<const data_command> sorted_set_range_commands() noexcept;
std::span<const data_command> stream_commands() noexcept;
std::span<const data_command> string_commands() noexcept;

}  // namespace slotwise::commands
