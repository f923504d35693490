// Reads the options of the scans.
#include "server/commands/scan_options.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"

namespace slotwise::commands {
namespace {

constexpr auto type_names =
    std::to_array<std::string_view>({"string", "list", "set", "zset", "hash", "stream"});

}  // namespace

std::optional<std::uint64_t> cursor_argument(reply_writer& reply, std::string_view word) {
  const auto cursor = parse_unsigned(word);
  return cursor ? cursor : refuse(reply, "ERR invalid cursor");
}

std::optional<scan_options> parse_scan_options(reply_writer& reply,
                                               std::span<const std::string_view> words,
                                               scan_of subject) {
  scan_options options;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const bool more = at + 1 < words.size();
    if (is_keyword(word, "count") && more) {
      const auto count = integer_argument(reply, words[++at]);
      if (!count) return std::nullopt;
      if (*count < 1) return refuse(reply, errors::syntax);
      options.count = static_cast<std::uint64_t>(*count);
    } else if (is_keyword(word, "match") && more) {
      options.pattern = glob(words[++at]);
    } else if (is_keyword(word, "type") && more && subject == scan_of::keys) {
      const std::string_view name = words[++at];
      const auto* type = std::ranges::find_if(
          type_names, [name](std::string_view each) { return is_keyword(name, each); });
      if (type == type_names.end()) {
        return refuse(reply, "ERR unknown type name '" + std::string(quotable(name)) + "'");
      }
      options.type = *type;
    } else if (is_keyword(word, "novalues")) {
      if (subject != scan_of::hash) {
        return refuse(reply, "ERR NOVALUES option can only be used in HSCAN");
      }
      options.with_values = false;
    } else if (is_keyword(word, "noscores")) {
      if (subject != scan_of::sorted_set) {
        return refuse(reply, "ERR NOSCORES option can only be used in ZSCAN");
      }
      options.with_values = false;
    } else {
      return refuse(reply, errors::syntax);
    }
  }
  return options;
}

void start_scan_reply(reply_writer& reply, std::uint64_t cursor) {
  reply.array(2);
  reply.string(std::to_string(cursor));
}

}  // namespace slotwise::commands
