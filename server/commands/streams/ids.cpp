// Takes all the spellings of an id that Valkey does.
#include "server/commands/streams/ids.hpp"

#include <string>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"

namespace slotwise::commands::streams {
namespace {

constexpr std::size_t max_id_bytes = 127;

std::optional<stream_id> edge_argument(reply_writer& reply, std::string_view word, bool is_first) {
  const std::uint64_t default_sequence = is_first ? 0 : stream_id::max_part;
  if (!word.starts_with('(')) return bound_argument(reply, word, default_sequence);
  const auto outside = parse_id(word.substr(1), default_sequence);
  if (!outside) return refuse(reply, invalid_id_error);
  if (const auto inside = is_first ? outside->next() : outside->previous()) return inside;
  return refuse(reply, is_first ? "ERR invalid start ID for the interval"
                                : "ERR invalid end ID for the interval");
}

}  // namespace

std::optional<stream_id> parse_id(std::string_view word, std::uint64_t default_sequence) {
  if (word.size() > max_id_bytes) return std::nullopt;
  const std::size_t dash = word.find('-');
  const auto ms = parse_unsigned(word.substr(0, dash));
  const auto sequence = dash == std::string_view::npos ? std::optional(default_sequence)
                                                       : parse_unsigned(word.substr(dash + 1));
  if (!ms || !sequence) return std::nullopt;
  return stream_id{*ms, *sequence};
}

std::optional<stream_id> id_argument(reply_writer& reply, std::string_view word) {
  if (const auto id = parse_id(word)) return id;
  return refuse(reply, invalid_id_error);
}

std::optional<std::vector<stream_id>> id_arguments(reply_writer& reply,
                                                   std::span<const std::string_view> words) {
  std::vector<stream_id> ids;
  for (const std::string_view word : words) {
    const auto id = id_argument(reply, word);
    if (!id) return std::nullopt;
    ids.push_back(*id);
  }
  return ids;
}

std::optional<stream_id> bound_argument(reply_writer& reply, std::string_view word,
                                        std::uint64_t default_sequence) {
  if (word == "-") return stream_id{};
  if (word == "+") return stream_id::highest();
  if (const auto id = parse_id(word, default_sequence)) return id;
  return refuse(reply, invalid_id_error);
}

std::optional<id_range> range_argument(reply_writer& reply, std::string_view first,
                                       std::string_view last) {
  const auto from = edge_argument(reply, first, true);
  if (!from) return std::nullopt;
  const auto to = edge_argument(reply, last, false);
  if (!to) return std::nullopt;
  return id_range{*from, *to};
}

void reply_with_id(reply_writer& reply, stream_id id) {
  reply.string(std::to_string(id.ms) + '-' + std::to_string(id.sequence));
}

}  // namespace slotwise::commands::streams
