// The errors here are Valkey's.
#include "server/commands/streams/access.hpp"

#include <algorithm>

#include "server/commands/arguments.hpp"

namespace slotwise::commands::streams {

std::string no_key_or_group_error(std::string_view key, std::string_view group) {
  return "NOGROUP No such key '" + std::string(quotable(key)) + "' or consumer group '" +
         std::string(quotable(group)) + "'";
}

std::optional<stream_group> group_of_subcommand(data_call& call, const stream_value& stream) {
  if (auto group = stream.groups().find(call.words[3])) return group;
  return refuse(call.reply, "NOGROUP No such consumer group '" +
                                std::string(quotable(call.words[3])) + "' for key name '" +
                                std::string(quotable(call.words[2])) + "'");
}

std::uint64_t note_visit(stream_value& stream, const stream_group& group, std::string_view name,
                         storage::unix_ms now, bool active) {
  auto consumer = stream.groups().find_consumer(group, name);
  if (!consumer) consumer = stream.groups().add_consumer(group, name, now);
  if (active || consumer->seen_at != now) {
    consumer->seen_at = now;
    if (active) consumer->active_at = now;
    stream.groups().put(*consumer);
  }
  return consumer->number;
}

std::int64_t ms_since(storage::unix_ms time, storage::unix_ms now) noexcept {
  return now - std::clamp<storage::unix_ms>(time, 0, now);
}

void plan_entries(reply_plan& plan, std::span<const stream_entry> entries) {
  for (const stream_entry& entry : entries) {
    plan.add_bytes(row_bytes + entry.text_count * resp::string_bytes(0));
    plan.add(entry.packed);
  }
}

void reply_with_entry(reply_writer& reply, const stream_value& stream, const stream_entry& entry) {
  reply.array(2);
  reply_with_id(reply, entry.id);
  if (entry.text_count == 0) return reply.null_array();
  reply.array(entry.text_count);
  std::string joined;
  for (const std::string_view text : stream.texts_of(entry, joined)) reply.string(text);
}

void reply_with_entries(reply_writer& reply, const stream_value& stream,
                        std::span<const stream_entry> entries) {
  reply.array(entries.size());
  for (const stream_entry& entry : entries) reply_with_entry(reply, stream, entry);
}

}  // namespace slotwise::commands::streams
