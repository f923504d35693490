// Between stored values and the protocol: their types, their expiry, and replies that carry them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "server/commands/data_command.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::commands {

/// As TYPE gives it.
constexpr std::string_view name_of(storage::value_type type) noexcept {
  switch (type) {
    case storage::value_type::string: return "string";
    case storage::value_type::hash: return "hash";
    case storage::value_type::list: return "list";
    case storage::value_type::set: return "set";
    case storage::value_type::sorted_set: return "zset";
    case storage::value_type::stream: return "stream";
  }
  return "unknown";
}

/// Whether `stored` is absent or of `type`. If not, it writes the error.
inline bool check_type(data_call& call, const std::optional<storage::record>& stored,
                       storage::value_type type) {
  if (!stored || stored->info.type == type) return true;
  call.reply.error("WRONGTYPE Operation against a key holding the wrong kind of value");
  return false;
}

/// Whether a key that is given this expiry is deleted instead.
inline bool has_passed(const storage::transaction& data, storage::unix_ms time) noexcept {
  return time != storage::never && time <= data.now();
}

/// Rewrites the key's record, and none of its pages.
inline void change_expiry(storage::transaction& data, std::string_view key, storage::unix_ms time) {
  if (has_passed(data, time)) {
    data.erase(key);
  } else if (auto stored = data.read(key); stored && stored->info.expires_at != time) {
    stored->info.expires_at = time;
    data.put(key, stored->info, stored->value);
  }
}

/// A `values::string_value` or a `values::blob`.
template <class Text>
concept stored_text = requires(const Text& text, std::string& out) { text.append_to(out); };

void reply_with(reply_writer& reply, const stored_text auto& text) {
  if (text.load()) reply.string(text.size(), [&](std::string& out) { text.append_to(out); });
}

/// A first pass over the texts of a long reply. It asks for all their pages in one round, and
/// finds a reply too large before any of it is built.
class reply_plan {
public:
  explicit reply_plan(const data_call& call) noexcept : max_bytes_(call.max_reply_bytes) {}

  void add(const stored_text auto& text) {
    bytes_ += resp::string_bytes(text.size());
    if (fits()) text.load();
  }

  /// For what a reply holds beside stored texts.
  void add_bytes(std::size_t bytes) noexcept { bytes_ += bytes; }

  bool fits() const noexcept { return bytes_ <= max_bytes_; }

  /// False if the attempt is incomplete, or if it has written the error.
  bool check(data_call& call) const {
    if (fits()) return !call.data.incomplete();
    call.reply.error(
        "ERR the reply would be larger than 1 GiB or --client-memory: ask for less at a time");
    return false;
  }

private:
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
};

}  // namespace slotwise::commands
