// Stream ids in arguments and replies. Given a `reply`, a function that gives nothing has written
// the error.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/commands/reply_writer.hpp"
#include "server/values/stream_id.hpp"

namespace slotwise::commands::streams {

using values::id_range;
using values::stream_id;

inline constexpr std::string_view invalid_id_error =
    "ERR Invalid stream ID specified as stream command argument";

/// `MS-SEQUENCE`, or `MS` alone.
std::optional<stream_id> parse_id(std::string_view word, std::uint64_t default_sequence = 0);

std::optional<stream_id> id_argument(reply_writer& reply, std::string_view word);
std::optional<std::vector<stream_id>> id_arguments(reply_writer& reply,
                                                   std::span<const std::string_view> words);

/// Also takes `-` and `+`.
std::optional<stream_id> bound_argument(reply_writer& reply, std::string_view word,
                                        std::uint64_t default_sequence = 0);

/// Either bound may also be an id after `(`, which leaves it out.
std::optional<id_range> range_argument(reply_writer& reply, std::string_view first,
                                       std::string_view last);

void reply_with_id(reply_writer& reply, stream_id id);

}  // namespace slotwise::commands::streams
