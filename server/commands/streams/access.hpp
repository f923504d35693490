// What the stream commands share: finding a stream, a group or a consumer, and giving entries.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/stored_values.hpp"
#include "server/commands/streams/ids.hpp"
#include "server/values/stream_value.hpp"

namespace slotwise::commands::streams {

using values::pending_entry;
using values::stream_consumer;
using values::stream_entry;
using values::stream_group;
using values::stream_value;

/// For `reply_plan`: more than the ids, numbers and labels of one element of a reply take.
inline constexpr std::size_t row_bytes = 128;

void with_stream(data_call& call, std::string_view key, const auto& use) {
  with_value<stream_value>(call, key, use);
}

std::string no_key_or_group_error(std::string_view key, std::string_view group);

/// Also gives it the group, for a command whose first arguments are the key and that.
void with_group(data_call& call, const auto& use) {
  with_stream(call, call.words[1], [&](stream_value& stream) {
    auto group = stream.groups().find(call.words[2]);
    if (!group) return call.reply.error(no_key_or_group_error(call.words[1], call.words[2]));
    use(stream, *group);
  });
}

/// The group that a subcommand names after its key. If there is none, it writes the error.
std::optional<stream_group> group_of_subcommand(data_call& call, const stream_value& stream);

/// Notes that a consumer, which may be new, has asked for entries, and whether it got some. Gives
/// its number.
std::uint64_t note_visit(stream_value& stream, const stream_group& group, std::string_view name,
                         storage::unix_ms now, bool active);

/// Never negative, whatever the clock did.
std::int64_t ms_since(storage::unix_ms time, storage::unix_ms now) noexcept;

/// A `COUNT` of which 0 or less means all.
constexpr std::uint64_t count_or_all(std::int64_t count) noexcept {
  return count > 0 ? static_cast<std::uint64_t>(count) : values::all_entries;
}

void plan_entries(reply_plan& plan, std::span<const stream_entry> entries);

/// An entry without texts stands for one that has been deleted.
void reply_with_entry(reply_writer& reply, const stream_value& stream, const stream_entry& entry);
void reply_with_entries(reply_writer& reply, const stream_value& stream,
                        std::span<const stream_entry> entries);

}  // namespace slotwise::commands::streams
