// The commands between MULTI and EXEC.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/slot.hpp>

#include "server/commands/registry.hpp"

namespace slotwise::commands {

struct queued_command {
  const command* what = nullptr;
  std::vector<std::string_view> words;
  std::unique_ptr<char[]> bytes;

  /// It has no nested form, and so runs once the others have committed.
  bool deferred() const noexcept { return what->nested_handler() == nullptr; }
};

/// Belongs to its client's thread, except while EXEC is on the slot's worker.
class command_queue {
public:
  static constexpr std::size_t max_bytes = std::size_t{1} << 30U;

  /// Copies the words. Gives the error if it cannot take the command, and otherwise an empty text.
  std::string add(const command& what, std::span<const std::string_view> words,
                  std::optional<hash_slot> slot);

  /// A command was refused, so none will run, and later ones need not be kept.
  void abort() noexcept;
  bool aborted() const noexcept { return aborted_; }

  std::span<const queued_command> commands() const noexcept { return commands_; }
  std::size_t bytes() const noexcept { return bytes_; }
  bool writes() const noexcept { return writes_; }
  bool defers() const noexcept { return defers_; }
  bool crosses_slots() const noexcept { return crosses_slots_; }

  /// Unset if no command names a key, or if EXEC will fail wherever it runs.
  std::optional<hash_slot> slot() const noexcept {
    return aborted_ || crosses_slots_ ? std::nullopt : slot_;
  }

  /// Where in EXEC's reply those of the deferred commands belong. Set by each attempt.
  std::vector<std::size_t> gaps;

private:
  std::vector<queued_command> commands_;
  std::size_t bytes_ = 0;
  std::optional<hash_slot> slot_;
  const command* on_all_keys_ = nullptr;  // Such as FLUSHALL.
  bool writes_ = false;
  bool defers_ = false;
  bool crosses_slots_ = false;
  bool aborted_ = false;
};

/// What EXEC answers if it is refused with `error`. Clients go by the codes of redirections.
std::string exec_refusal(std::string_view error);

}  // namespace slotwise::commands
