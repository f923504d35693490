// Queueing a transaction's commands.
#include "server/commands/command_queue.hpp"

#include <algorithm>

namespace slotwise::commands {

std::string command_queue::add(const command& what, std::span<const std::string_view> words,
                               std::optional<hash_slot> slot) {
  if (aborted_) return {};
  if (slot && *slot != slot_.value_or(*slot)) crosses_slots_ = true;
  if (slot) slot_ = slot;
  if (what.data != nullptr && on_all_keys_ != nullptr) {
    return "ERR '" + std::string(on_all_keys_->info.name) +
           "' visits every worker, so it cannot run before a transaction's commands on keys: "
           "send it before MULTI, or queue it after them";
  }

  std::size_t size = 0;
  for (const std::string_view word : words) size += word.size();
  const std::size_t cost = sizeof(queued_command) + words.size_bytes() + size;
  if (cost > max_bytes - bytes_) return "ERR the transaction is larger than 1 GiB: split it";
  bytes_ += cost;

  queued_command& queued = commands_.emplace_back();
  queued.what = &what;
  queued.bytes = std::make_unique_for_overwrite<char[]>(size);
  queued.words.reserve(words.size());
  char* out = queued.bytes.get();
  for (const std::string_view word : words) {
    queued.words.emplace_back(out, word.size());
    out = std::ranges::copy(word, out).out;
  }
  writes_ |= what.may_write();
  defers_ |= queued.deferred();
  if (queued.deferred() && what.info.has(proto::flag::write | proto::flag::readonly)) {
    on_all_keys_ = &what;
  }
  return {};
}

void command_queue::abort() noexcept {
  aborted_ = true;
  commands_ = std::vector<queued_command>();
  bytes_ = 0;
  writes_ = false;
}

std::string exec_refusal(std::string_view error) {
  if (error.starts_with("MOVED ") || error.starts_with("CLUSTERDOWN ")) return std::string(error);
  if (error.starts_with("ERR ")) error.remove_prefix(4);
  return "EXECABORT Transaction discarded because of: " + std::string(error);
}

}  // namespace slotwise::commands
